"""Gazetteer features: where the entries of a word list occur in a text."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from chaintag.model.classical.hashing import hashes
from chaintag.model.classical.text import Text

_FIRST, _MIDDLE, _LAST, _ONLY = 1, 2, 3, 4


def hashed_entries(entries: Sequence[str]) -> list[list[int]]:
    """Entries of lower-case tokens and spaces, as the hashes of their tokens."""
    phrases = [entry.split(" ") for entry in entries]
    keys = iter(hashes([token for phrase in phrases for token in phrase]).tolist())
    return sorted(list(islice(keys, len(phrase))) for phrase in phrases)


class WordList:
    """Finds `hashed_entries` in any case, longest first, from left to right."""

    def __init__(self, entries: Iterable[Sequence[int]]) -> None:
        self._entries = set(map(tuple, entries))
        self._longest: dict[int, int] = {}
        for entry in self._entries:
            self._longest[entry[0]] = max(len(entry), self._longest.get(entry[0], 0))

    def marks(self, text: Text) -> np.ndarray:
        """[tokens]: 0 outside an entry, otherwise the token's place in it."""
        words = hashes([word.lower() for word in text.words])
        longest = np.array([self._longest.get(word, 0) for word in words.tolist()], np.int64)[text.word_ids]
        room = np.repeat(text.bounds[1:], text.lengths) - np.arange(len(longest))
        tokens, marks, free = words[text.word_ids].tolist(), np.zeros(len(longest), np.uint64), 0
        for start in np.flatnonzero(longest).tolist():
            sizes = range(min(longest[start], room[start]), 0, -1) if start >= free else ()
            size = next((size for size in sizes if tuple(tokens[start : start + size]) in self._entries), 0)
            if size:
                free = start + size
                marks[start:free] = [_ONLY] if size == 1 else [_FIRST, *[_MIDDLE] * (size - 2), _LAST]
        return marks
