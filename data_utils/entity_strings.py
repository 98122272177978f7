"""Finds entities that are given as strings, without offsets, in their text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from chaintag.data_utils.text.word_edges import is_word_end, is_word_start

Entity = tuple[int, int, str]  # start, end, label

_NEEDS_FOLDING = re.compile("[^ -~]|  ").search
_LOOKALIKES = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---", "\xad")


class Placed(NamedTuple):
    entities: list[Entity]  # in the text's order; none overlaps another
    missing: list[tuple[str, str]]  # each (string, label) that the text does not hold as whole words


def place_strings(text: str, strings: Iterable[tuple[str, str]]) -> Placed:
    """Puts each (string, label) at all its mentions, on word boundaries, the longest string first.

    White space, Unicode normalization and the style of quotes and dashes may differ. Case may differ only if
    no mention has the string's own. A string with several labels gets them in order if it is listed once for
    each mention, and else the first.
    """
    labels: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for string, label in strings:
        key = _Folded(string).text.strip()
        labels.setdefault(key, []).append(label)
        spellings.setdefault(key, string)
    exact, caseless = _Folded(text), None
    mentions = {key: list(exact.mentions(key)) for key in labels}
    recased = {key for key in labels if not mentions[key]}
    for key in recased:
        caseless = caseless or _Folded(text, ignores_case=True)
        mentions[key] = list(caseless.mentions(key.casefold()))

    taken, entities = bytearray(len(text)), []
    for key in sorted(labels, key=lambda key: (-len(key), key in recased)):
        free = []
        for start, end in mentions[key]:
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                free.append((start, end))
        own = labels[key] if len(labels[key]) == len(free) else labels[key][:1] * len(free)
        entities += [(start, end, label) for (start, end), label in zip(free, own, strict=True)]
    missing = [(spellings[key], labels[key][0]) for key in labels if not mentions[key]]
    return Placed(sorted(entities), missing)


class _Folded:
    """A text in the form in which strings are compared, with the way back to its own offsets."""

    def __init__(self, source: str, ignores_case: bool = False) -> None:
        self._source = source
        self._origins: Sequence[int]  # of each character of `text`, in `source`
        if not _NEEDS_FOLDING(source):
            self.text, self._origins = source.lower() if ignores_case else source, range(len(source))
            return
        pieces: list[str] = []
        origins: list[int] = []
        for offset, character in enumerate(source):
            piece = _folded(character, ignores_case)
            if piece and not (piece == " " and pieces and pieces[-1] == " "):
                pieces.append(piece)
                origins += [offset] * len(piece)
        self.text, self._origins = "".join(pieces), origins

    def mentions(self, key: str) -> Iterator[tuple[int, int]]:
        origins, first = self._origins, -1
        while key and (first := self.text.find(key, first + 1)) >= 0:
            after = first + len(key)
            start, last = origins[first], origins[after - 1]
            # As `e` would be found in the decomposed `é`.
            cuts_character = (first and origins[first - 1] == start) or last in origins[after : after + 1]
            if (
                not cuts_character
                and is_word_start(self._source, start)
                and is_word_end(self._source, last + 1)
            ):
                yield start, last + 1


@lru_cache(maxsize=1 << 16)
def _folded(character: str, ignores_case: bool) -> str:
    if character.isspace():
        return " "
    piece = unicodedata.normalize("NFKD", character).translate(_LOOKALIKES)
    return piece.casefold() if ignores_case else piece
