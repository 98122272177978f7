"""The text of `--unlabelled`, tokenized, without the sentences that the run has labels for."""

import hashlib
import json
import logging
import re
import sys
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import Document
from chaintag.model.distillation.teachers import TextWindow
from chaintag.model.tagging.documents import read_windows
from chaintag.model.training.output import shown
from chaintag.model.training.provenance import short_name
from chaintag.model.training.run_options import DistillationOptions
from chaintag.progress import progress_bar
from chaintag.wording import counted

log = logging.getLogger(__name__)

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_TELLING_LETTERS = 20  # a sentence with fewer may stand inside another by chance


@dataclass
class PlainText:
    windows: list[TextWindow]  # a long document is several
    provenance: dict[str, Any]


class LabelledSentences:
    """Finds labelled sentences in text, whatever its case and punctuation, and wherever it was cut."""

    def __init__(self, corpora: Iterable[Corpus]) -> None:
        sentences = (sentence for corpus in corpora for sentence in corpus.sentences)
        self._known = {"".join(map(_letters, sentence.tokens)) for sentence in sentences} - {""}
        self._lengths: dict[str, set[int]] = {}  # of the long sentences, by how they start
        for letters in self._known:
            if len(letters) >= _TELLING_LETTERS:
                self._lengths.setdefault(letters[:_TELLING_LETTERS], set()).add(len(letters))

    def found_in(self, window: Document) -> set[int]:
        """The numbers of the sentences that are labelled ones, or that hold part of a long labelled one."""
        if not self._known:
            return set()
        spelled = [list(map(_letters, sentence)) for sentence in window]
        sentences = list(map("".join, spelled))
        text, ends = "".join(sentences), list(accumulate(map(len, sentences)))
        found = {number for number, letters in enumerate(sentences) if letters in self._known}
        for start in accumulate((len(word) for words in spelled for word in words), initial=0):
            for length in self._lengths.get(text[start : start + _TELLING_LETTERS], ()):
                if (letters := text[start : start + length]) in self._known:
                    found.update(
                        range(bisect_left(ends, start + 1), bisect_left(ends, start + len(letters)) + 1)
                    )
        return found


def read_plain_text(
    options: DistillationOptions, encoding: str, tokenizer: TokenizerConfig, labelled: Iterable[Corpus]
) -> PlainText:
    sources = options.unlabelled or ()
    known, windows = LabelledSentences(labelled), []
    digests: dict[bytes, None] = {}  # a set that keeps its order
    words = left_out = repeated = 0
    with progress_bar("Reading", unit=" words", unit_scale=True, delay=2) as bar:
        for placed in read_windows(sources, tokenizer, options.text_field, encoding):
            if words >= options.max_unlabelled:
                log.info(f"Stopped reading the plain text at {words:,} words. --max-unlabelled N takes more.")
                break
            whole = [sentence.tokens for sentence in placed.sentences]
            found = known.found_in(whole)
            kept = [sentence for number, sentence in enumerate(placed.sentences) if number not in found]
            window = [list(map(sys.intern, sentence.tokens)) for sentence in kept]
            left_out += len(found)
            digest = hashlib.sha256(json.dumps(window).encode()).digest()
            if digest in digests:
                repeated += len(window)
            elif window:
                digests[digest] = None
                offsets = np.array([pair for sentence in kept for pair in sentence.offsets]) - placed.start
                windows.append(TextWindow(window, placed.text, offsets.astype(np.int32)))
                words += sum(map(len, window))
            bar.update(sum(map(len, whole)))
    place = ", ".join("stdin" if source == "-" else shown(source) for source in sources[:3])
    place += ", ..." * (len(sources) > 3)
    if not windows:
        cause = "only sentences of the labelled data" if left_out else "no text"
        raise ChaintagError(f"--unlabelled {place} holds {cause}. Give text like that which you will tag.")
    sentences = sum(len(window.sentences) for window in windows)
    log.info(f"plain text: {counted(sentences, 'sentence')}, {counted(words, 'token')} ({place})")
    if left_out:
        log.info(f"  left out {counted(left_out, 'sentence')} of the labelled data")
    if repeated:
        log.info(f"  left out {counted(repeated, 'sentence')} of repeated documents")
    record = {"names": list(map(short_name, sources)), "text_field": options.text_field, "tokens": words}
    return PlainText(windows, record | {"sha256": hashlib.sha256(b"".join(digests)).hexdigest()})


def _letters(token: str) -> str:
    return (token if token.isalnum() else _NOT_ALPHANUMERIC.sub("", token)).casefold()
