"""Plain text in passages that are short enough for a prompt, and a varied sample of them."""

import hashlib
import heapq
import re
import sys
from collections.abc import Iterable, Iterator, Sized
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from chaintag.data_utils.records.origin import Origin
from chaintag.data_utils.records.passing import other_fields
from chaintag.model.distillation.teachers import TextWindow
from chaintag.model.tagging.documents import Window

PASSAGE_TOKENS = 200  # an LLM skips more entities as its list of them grows
_SHORT_FIELD = 300  # characters
_NOT_LETTERS = re.compile(r"[\W\d_]+")

SentenceT = TypeVar("SentenceT", bound=Sized)


class TextPassage(NamedTuple):
    window: TextWindow
    origin: Origin  # with only its short fields, such as its id
    start: int  # of the window's text in the origin's


def passages_of(document: Iterable[SentenceT]) -> Iterator[list[SentenceT]]:
    """Whole sentences, up to `PASSAGE_TOKENS` at a time. A longer sentence stands alone."""
    passage: list[SentenceT] = []
    tokens = 0
    for sentence in document:
        if passage and tokens + len(sentence) > PASSAGE_TOKENS:
            yield passage
            passage, tokens = [], 0
        passage.append(sentence)
        tokens += len(sentence)
    if passage:
        yield passage


def read_passages(windows: Iterable[Window]) -> Iterator[TextPassage]:
    """A record that fits one passage keeps its text as it is, with the white space around it."""
    whole = None
    for window in windows:
        if window.origin is not whole:
            whole = window.origin
            origin = Origin(whole.file, whole.line, _short_fields(whole))
        for sentences in passages_of(window.sentences):
            pairs = chain.from_iterable(sentence.offsets for sentence in sentences)
            offsets = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)
            if window.last and not window.start and len(sentences) == len(window.sentences):
                start, text = 0, window.text
            else:
                start = int(offsets[0, 0])
                text = window.text[start - window.start : offsets[-1, 1] - window.start]
            tokens = [list(map(sys.intern, sentence.tokens)) for sentence in sentences]
            yield TextPassage(TextWindow(tokens, text, (offsets - start).astype(np.int32)), origin, start)


def _short_fields(origin: Origin) -> dict[str, Any]:
    """Lists and most objects are left out, since a reader could take them for tokens or spans."""
    return {
        name: value
        for name, value in other_fields(origin).items()
        if (not isinstance(value, list | dict) or name in ("id", "_id", "meta", "metadata"))
        and len(str(value)) <= _SHORT_FIELD
    }


def sample(passages: Iterable[TextPassage], size: int, seed: int) -> list[TextPassage]:
    """The passages with the lowest seeded hashes, in their order, so a larger sample holds a smaller one.

    Passages that differ only in case, digits or punctuation follow one template. A second passage of a
    template is drawn only if there are too few templates.
    """
    by_template, by_text = _Lowest(size), _Lowest(size)
    for number, passage in enumerate(passages):
        text = " ".join(passage.window.text.split())
        drawn = _Drawn(_hash(text, seed), number, passage)
        by_text.offer(drawn.rank, drawn)
        by_template.offer(_hash(_NOT_LETTERS.sub("", text).casefold(), seed), drawn)
    chosen = {drawn.rank: drawn for drawn in chain(by_template.kept.values(), sorted(by_text.kept.values()))}
    return [drawn.passage for drawn in sorted(list(chosen.values())[:size], key=lambda drawn: drawn.number)]


class _Drawn(NamedTuple):
    rank: int
    number: int  # in the input
    passage: TextPassage


class _Lowest:
    """Keeps the `size` lowest keys, each with the lowest of the passages that came with it."""

    def __init__(self, size: int) -> None:
        self.kept: dict[int, _Drawn] = {}
        self._size = size
        self._negated: list[int] = []  # a heap

    def offer(self, key: int, drawn: _Drawn) -> None:
        if key in self.kept:
            self.kept[key] = min(self.kept[key], drawn)
            return
        self.kept[key] = drawn
        heapq.heappush(self._negated, -key)
        if len(self.kept) > self._size:
            del self.kept[-heapq.heappop(self._negated)]


def _hash(text: str, seed: int) -> int:
    data = f"{seed} {text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
