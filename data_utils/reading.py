"""The one way in for tagged data: finds each file's format from its content, and reads it."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from chaintag.data_utils.assembling import assemble, gather_notes, standardize
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.formats import memory
from chaintag.data_utils.formats.annotations import require_few_faults, tag_texts
from chaintag.data_utils.formats.annotators import one_version_each
from chaintag.data_utils.formats.catalogue import read_file
from chaintag.data_utils.formats.containers import Unpacker
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.sentence_breaks import settle_sentence_ends
from chaintag.data_utils.model_labels import model_labelled
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.sources import PathName, display_name, fingerprint, list_corpus
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import FileError

__all__ = ["ReadOptions", "fingerprint", "read_corpus", "read_with_parts"]


def read_corpus(
    source: Any,
    options: ReadOptions | None = None,
    without: Iterable[PathName] = (),
    tokenized_by: TokenizerConfig | None = None,
) -> Corpus:
    """Read a file, a folder, `-` for stdin, or `(tokens, tags)` pairs. A `Corpus` passes through.

    A folder is read without the files and folders in `without`. Text with spans is tokenized by
    `tokenized_by`, such as a model's tokenizer, or else by the one that the options name.
    What the reader chose or left out is in the result's `notes`, for the caller to show.
    """
    if isinstance(source, Corpus):
        return source
    return read_with_parts(source, options or ReadOptions(), without, tokenized_by)[0]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes no cycles, and Python's search for them would walk the growing corpus again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_with_parts(
    source: Any,
    options: ReadOptions,
    without: Iterable[PathName] = (),
    tokenized_by: TokenizerConfig | None = None,
) -> tuple[Corpus, list[RawCorpus]]:
    """The corpus, and each file's tokens with their lines and with tags in the file's own scheme."""
    if isinstance(source, str | os.PathLike):
        name = display_name(Path(source))
        paths, left_out = list_corpus(source, without)
        unpacker = Unpacker(options, left_out)
        parts = [read_file(file, options) for path in paths for file in unpacker.files(path)]
    else:
        name, parts, left_out = memory.NAME, [memory.read_pairs(source)], {}
    for part in parts:
        tag_texts(part, options, tokenized_by or TokenizerConfig(options.tokenizer, {}))
    parts = one_version_each(parts, left_out)
    require_few_faults(parts)
    omissions = [f"left out {_listed(names, 20)} ({reason})" for reason, names in left_out.items()]
    if not any(part.tokens for part in parts):
        found = "; ".join(gather_notes(parts) + omissions) or "it is empty"
        raise FileError(name, None, f"no tagged sentence: {found}. Give data with words and their tags.")
    scheme = standardize(parts, options)
    for part in parts:
        settle_sentence_ends(part, scheme)
    corpus = assemble(parts, scheme)
    if len(parts) > 1:
        names = _listed([Path(part.file).name for part in parts], 5)
        corpus.notes.insert(0, f"{len(parts):,} files as one corpus: {names}")
    corpus.notes += omissions
    if any(part.records for part in parts) and (labelled_by := model_labelled(corpus)):
        corpus.notes.append(labelled_by)
    if options.tagset:
        from chaintag.data_utils.tagsets import to_universal

        corpus = to_universal(corpus)
    return corpus, parts


def _listed(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
