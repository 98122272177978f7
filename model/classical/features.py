"""Fills the templates. A feature is known by a 64-bit hash of its template and its values."""

from collections.abc import Mapping, Sequence

import numpy as np

from chaintag.model.classical.hashing import KeyIndex, Strings, hash_strings, hashes, mix
from chaintag.model.classical.list_matching import WordList
from chaintag.model.classical.templates import Part, parse_template
from chaintag.model.classical.text import UNKNOWN, Text, spelling_kind
from chaintag.model.decoding.chain_scores import starts_of
from chaintag.model.decoding.compiling import compiled

_OUTSIDE_SENTENCE = np.uint64(0xFFFFFFFF)
_MAX_REPEATS = {"shape": 1, "longshape": 4}


class Featurizer:
    """Gives each token one key for each template, three for each word list, and one for the bias.

    With `by_casing`, a sentence that is all in one case has case features of its own. A capital means
    nothing there, and what is learned from it does not blur what a capital means in ordinary text.
    """

    def __init__(
        self,
        templates: Sequence[str],
        word_lists: Mapping[str, Sequence[Sequence[int]]],
        word_keys: np.ndarray,
        by_casing: bool = False,
    ) -> None:
        self._by_casing = by_casing
        self._words = KeyIndex(word_keys)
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
        spelled: dict[str, Strings] = {}
        casings = text.casings().astype(np.uint64) if self._by_casing else np.uint64(0)
        for row, (name, letters) in zip(values, self._attributes, strict=True):
            if name in self._lists:
                row[:] = self._lists[name].marks(text)
                continue
            form = {"prefix": "lower", "suffix": "lower", "longshape": "shape"}.get(name, name)
            if form not in spelled:
                spelled[form] = Strings.of(self._spell(form, text.words), shapes=form == "shape")
            kept = -letters if name == "suffix" else letters
            row[:] = hash_strings(*spelled[form], kept, _MAX_REPEATS.get(name, 0))[text.word_ids]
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
            others = [word.capitalize() if word.islower() else word.lower() for word in words]
            is_known = (self._words.places(others) != UNKNOWN).tolist()
            return [
                "y" * (known and other != word)
                for word, other, known in zip(words, others, is_known, strict=True)
            ]
        return words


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
                    keys[template, token] = mix(keys[template, token], value)
