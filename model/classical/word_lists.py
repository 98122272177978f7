"""Lists of words and phrases, such as place names, as evidence for the feature-based taggers."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from chaintag.data_utils.sources import read_text, split_lines
from chaintag.data_utils.tokenizing import split_sentences
from chaintag.errors import ChaintagError, FileError
from chaintag.model.classical.text import Text

MAX_ENTRY_TOKENS = 50
_FIRST, _MIDDLE, _LAST, _ONLY = 1, 2, 3, 4


def read_word_lists(files: Sequence[str]) -> dict[str, list[str]]:
    """The entries of UTF-8 files with one entry a line, in lower case, by file name."""
    lists: dict[str, list[str]] = {}
    for path in (Path(file).expanduser() for file in files):
        if path.name in lists:
            raise ChaintagError(f"Two word lists are named {path.name}. Rename one.")
        entries = set()
        for number, line in enumerate(split_lines(read_text(path, "utf-8"), str(path)), 1):
            words = line.replace("\ufeff", "").lower().split()
            if len(words) > MAX_ENTRY_TOKENS:
                message = (
                    f"over the limit of {MAX_ENTRY_TOKENS} words an entry. Put each entry on its own line."
                )
                raise FileError(path, number, message)
            if words:
                entries.add(" ".join(words))
            if words and not "".join(words).isalnum():  # "St. John's" also as running text is cut
                tokens = [token.text.lower() for sentence in split_sentences(line) for token in sentence]
                entries.add(" ".join(tokens[:MAX_ENTRY_TOKENS]))
        if not entries:
            raise FileError(path, None, "this word list is empty. Write one word or phrase a line.")
        lists[path.name] = sorted(entries)
    return lists


class WordList:
    """Finds entries in any case, longest first, from left to right."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = {tuple(entry.split(" ")) for entry in entries}
        self._longest: dict[str, int] = {}
        for entry in self._entries:
            self._longest[entry[0]] = max(len(entry), self._longest.get(entry[0], 0))

    def marks(self, text: Text) -> np.ndarray:
        """[tokens]: 0 outside an entry, otherwise the token's place in it."""
        words = np.array([word.lower() for word in text.words], dtype=object)
        longest = np.array([self._longest.get(word, 0) for word in words], np.int64)[text.word_ids]
        room = np.repeat(text.bounds[1:], text.lengths) - np.arange(len(longest))
        tokens, marks, free = words[text.word_ids].tolist(), np.zeros(len(longest), np.uint64), 0
        for start in np.flatnonzero(longest).tolist():
            sizes = range(min(longest[start], room[start]), 0, -1) if start >= free else ()
            size = next((size for size in sizes if tuple(tokens[start : start + size]) in self._entries), 0)
            if size:
                free = start + size
                marks[start:free] = [_ONLY] if size == 1 else [_FIRST, *[_MIDDLE] * (size - 2), _LAST]
        return marks
