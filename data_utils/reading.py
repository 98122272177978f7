"""The one way in for tagged data, in any format."""

from chaintag.data_utils.assembling import assemble, standardize
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.formats.columns import read_columns
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.sources import corpus_files, fingerprint, read_text, split_lines
import os

__all__ = ["ReadOptions", "fingerprint", "read_corpus"]


def read_corpus(source, options=ReadOptions()):
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | os.PathLike):
        parts = [
            read_columns(split_lines(read_text(path, options.encoding), str(path)), str(path), options)
            for path in corpus_files(source)
        ]
    else:
        parts = [RawCorpus("the given sentences")]
        for tokens, tags in source:
            parts[0].add_sentence(tokens, tags, 0)
    return assemble(parts, standardize(parts, options))
