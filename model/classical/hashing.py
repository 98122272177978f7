"""64-bit hashes, by which a classical tagger knows its words and features, so that it spells none.

They are stored sorted: in the order of their first use, guessed words would line up as the training text.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.model.classical.text import UNKNOWN
from chaintag.model.decoding.chain_scores import starts_of
from chaintag.model.decoding.compiling import compiled

_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
NO_KEYS = np.zeros(0, np.uint64)


class _Shapes(dict[int, str]):
    """A table for `str.translate`: capitals to X, other letters to x, digits to d."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        self[code] = (
            "X" if letter.isupper() else "x" if letter.isalpha() else "d" if letter.isdigit() else letter
        )
        return self[code]


class Strings(NamedTuple):
    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str], shapes: bool = False) -> "Strings":
        joined = "".join(strings).translate(_Shapes()) if shapes else "".join(strings)
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(codes, starts_of(np.fromiter(map(len, strings), np.int64)))


def hashes(strings: Sequence[str]) -> np.ndarray:
    return hash_strings(*Strings.of(strings), 0, 0)


def distinct(keys: np.ndarray) -> np.ndarray:
    """As `np.unique`, which on many distinct integers is far slower in NumPy 2.3 and later."""
    keys = np.sort(keys.ravel("K"))
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]


class KeyIndex:
    """Numbers some keys. Hashes spread evenly, so their top bits say where to look in the sorted list."""

    def __init__(self, sorted_keys: np.ndarray) -> None:
        self.keys = sorted_keys
        self._with_stop = np.append(sorted_keys, ~np.uint64(0))
        bits = len(sorted_keys).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        buckets = np.bincount((sorted_keys >> self._shift).astype(np.int64), minlength=1 << bits)
        self._starts = starts_of(buckets).astype(np.int32)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each of [tokens, templates] keys, or UNKNOWN."""
        found = np.empty(keys.T.shape, np.int32)
        _find(self._with_stop, self._starts, self._shift, np.ascontiguousarray(keys.T), found)
        return np.ascontiguousarray(found.T)

    def places(self, strings: Sequence[str]) -> np.ndarray:
        """The number of each string's hash, or UNKNOWN."""
        return self.find(hashes(strings)[:, None])[:, 0]


@compiled
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _MULTIPLIER
    return (state ^ (state >> _SHIFT)) * _MULTIPLIER


@compiled
def hash_strings(codes: np.ndarray, starts: np.ndarray, kept: int, most_repeats: int) -> np.ndarray:
    """Hash each string's first `kept` letters, or last if that is negative, or all if it is 0."""
    found = np.empty(len(starts) - 1, np.uint64)
    for string in range(len(found)):
        start, end = starts[string], starts[string + 1]
        if kept > 0:
            end = min(end, start + kept)
        elif kept < 0:
            start = max(start, end + kept)
        state, repeats = _MULTIPLIER, 0
        for place in range(start, end):
            repeats = repeats + 1 if place > start and codes[place] == codes[place - 1] else 0
            if most_repeats == 0 or repeats < most_repeats:
                state = mix(state, np.uint64(codes[place]))
        found[string] = state
    return found


@compiled
def _find(
    known: np.ndarray, starts: np.ndarray, shift: np.uint64, keys: np.ndarray, found: np.ndarray
) -> None:
    # The first two loops have no branch, so their cache misses overlap: three times as fast as one loop.
    places = np.empty(keys.shape[1], np.uint32)
    for template in range(len(keys)):
        for token in range(len(places)):
            places[token] = starts[keys[template, token] >> shift]
        for token in range(len(places)):
            places[token] += known[places[token]] < keys[template, token]
        for token in range(len(places)):
            key, place = keys[template, token], np.int64(places[token])
            while known[place] < key:
                place += 1
            found[template, token] = place if known[place] == key and place < len(known) - 1 else UNKNOWN
