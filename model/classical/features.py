"""Fills the templates. A feature is known by a 64-bit hash of its template and its values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chaintag.model.classical.list_matching import WordList
from chaintag.model.classical.templates import Part, parse_template
from chaintag.model.classical.text import UNKNOWN, Text, spelling_kind
from chaintag.model.decoding.chain_scores import starts_of
from chaintag.model.decoding.compiling import compiled

_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
_OUTSIDE_SENTENCE = np.uint64(0xFFFFFFFF)
_MAX_REPEATS = {"shape": 1, "longshape": 4}


class _Shapes(dict[int, str]):
    """A table for `str.translate`: capitals to X, other letters to x, digits to d."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        self[code] = (
            "X" if letter.isupper() else "x" if letter.isalpha() else "d" if letter.isdigit() else letter
        )
        return self[code]


class _Strings(NamedTuple):
    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str], shapes: bool = False) -> "_Strings":
        joined = "".join(strings).translate(_Shapes()) if shapes else "".join(strings)
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(codes, starts_of(np.fromiter(map(len, strings), np.int64)))


def hashes(strings: Sequence[str]) -> np.ndarray:
    return _hash_strings(*_Strings.of(strings), 0, 0)


class Featurizer:
    """Gives each token one key for each template, three for each word list, and one for the bias.

    With `by_casing`, a sentence that is all in one case has case features of its own. A capital means
    nothing there, and what is learned from it does not blur what a capital means in ordinary text.
    """

    def __init__(
        self,
        templates: Sequence[str],
        word_lists: Mapping[str, Sequence[str]],
        words: Sequence[str],
        by_casing: bool = False,
    ) -> None:
        self._by_casing = by_casing
        self._words = frozenset(words)
        self._lists = {f"in {name}": WordList(entries) for name, entries in word_lists.items()}
        parsed = [(), *dict.fromkeys(map(parse_template, templates))]
        parsed += [(Part(name, 0, offset),) for name in self._lists for offset in (-1, 0, 1)]
        parts = [part for template in parsed for part in template]
        self._attributes = sorted({part[:2] for part in parts})
        self._parts = np.array([(self._attributes.index(part[:2]), part.offset) for part in parts])
        self._part_starts = starts_of(np.array([len(template) for template in parsed]))
        self._salts = hashes(["+".join("{}{}[{}]".format(*part) for part in template) for template in parsed])

    def keys(self, text: Text) -> np.ndarray:
        """[tokens, templates]."""
        values = np.empty((len(self._attributes), len(text.word_ids)), np.uint64)
        spelled: dict[str, _Strings] = {}
        casings = text.casings().astype(np.uint64) if self._by_casing else np.uint64(0)
        for row, (name, letters) in zip(values, self._attributes, strict=True):
            if name in self._lists:
                row[:] = self._lists[name].marks(text)
                continue
            form = {"prefix": "lower", "suffix": "lower", "longshape": "shape"}.get(name, name)
            if form not in spelled:
                spelled[form] = _Strings.of(self._spell(form, text.words), shapes=form == "shape")
            kept = -letters if name == "suffix" else letters
            row[:] = _hash_strings(*spelled[form], kept, _MAX_REPEATS.get(name, 0))[text.word_ids]
            if form != "lower":
                row += casings
        keys = np.empty((len(self._salts), len(text.word_ids)), np.uint64)
        _combine(values, text.bounds, self._parts, self._part_starts, self._salts, keys)
        return keys.T

    def _spell(self, form: str, words: list[str]) -> list[str]:
        if form == "lower":
            return [word.lower() for word in words]
        if form == "kind":
            return [spelling_kind(word) for word in words]
        if form == "othercase":
            others = (word.capitalize() if word.islower() else word.lower() for word in words)
            return [
                "y" * (other != word and other in self._words)
                for word, other in zip(words, others, strict=True)
            ]
        return words


class FeatureIndex:
    """Numbers the features. Hashes spread evenly, so their top bits say where to look in the sorted list."""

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


@compiled
def _mix(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _MULTIPLIER
    return (state ^ (state >> _SHIFT)) * _MULTIPLIER


@compiled
def _hash_strings(codes: np.ndarray, starts: np.ndarray, kept: int, most_repeats: int) -> np.ndarray:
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
                state = _mix(state, np.uint64(codes[place]))
        found[string] = state
    return found


@compiled
def _combine(
    values: np.ndarray,
    bounds: np.ndarray,
    parts: np.ndarray,
    part_starts: np.ndarray,
    salts: np.ndarray,
    keys: np.ndarray,
) -> None:
    for template in range(len(salts)):
        for token in range(keys.shape[1]):
            keys[template, token] = salts[template]
        for part in range(part_starts[template], part_starts[template + 1]):
            attribute, offset = parts[part, 0], parts[part, 1]
            for sentence in range(len(bounds) - 1):
                first, end = bounds[sentence], bounds[sentence + 1]
                for token in range(first, end):
                    inside = first <= token + offset < end
                    value = values[attribute, token + offset] if inside else _OUTSIDE_SENTENCE
                    keys[template, token] = _mix(keys[template, token], value)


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
