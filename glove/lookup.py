"""The spellings under which a word is looked up, and the number that a network knows each by.

The functions on strings define both. The TensorFlow and ONNX graphs compute the same from code points
with the tables here, so neither depends on a locale, nor on its runtime's version of Unicode.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

MAX_CHARACTERS = 32  # a longer word is read by its two ends
SHORTEST_SHOUTED_WORD = 4  # shorter words in capitals are mostly acronyms: US, NBA
AFFIX_SIZES = (1, 2, 3, 4)
CAPITAL_SIGMA, FINAL_SIGMA = "\u03a3", "\u03c2"

# A key sums `MAX_CHARACTERS` products of two numbers below 2**29, so it never overflows int64.
KEY_MODULUS = 2**29 - 3  # a prime
KEY_SCRAMBLER = 331_804_471
KEY_FACTORS = [pow(387_420_499, place + 1, KEY_MODULUS) for place in range(MAX_CHARACTERS)]

_DIGIT = re.compile("[0-9]")
# Raw text has typographic quotes and dashes, where most corpora have those of ASCII.
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
)
_LAST_SPECIAL = 0x2FA1D  # no later character has a case, a decomposition or a combining class


def normalized(word: str) -> str:
    """With accents decomposed (NFD), plain quotes and dashes, and no more than `MAX_CHARACTERS`."""
    word, half = _decomposed(word), MAX_CHARACTERS // 2
    return word if len(word) <= MAX_CHARACTERS else word[:half] + word[-half:]


def lookup_forms(word: str) -> list[str]:
    """The normalized spellings to try in turn: `LONDON` gives `London`, `LONDON`, `london`."""
    word = normalized(word)
    lower = "".join(map(str.lower, word))
    if word[1:].endswith(CAPITAL_SIGMA):
        lower = lower[:-1] + FINAL_SIGMA
    forms = [word, lower, _DIGIT.sub("0", lower)]
    if len(word) >= SHORTEST_SHOUTED_WORD and word != lower and not any(map(_is_small, word)):
        forms.insert(0, word[0] + lower[1:])
    return list(dict.fromkeys(forms))


def word_key(form: str) -> int:
    """Two given spellings share a key with a probability of about 2**-57."""
    scrambled = ((ord(character) + 1) * KEY_SCRAMBLER % KEY_MODULUS for character in form)
    return sum(each * factor for each, factor in zip(scrambled, KEY_FACTORS, strict=False))


def affix_keys(word: str) -> list[int]:
    """Even for the prefixes of the word's last form, and odd for its suffixes, which are read backwards."""
    form = lookup_forms(word)[-1]
    ends = enumerate((form, form[::-1]))
    return [2 * word_key(letters[:size]) + side for side, letters in ends for size in AFFIX_SIZES]


def affix_factors() -> np.ndarray:
    """`[MAX_CHARACTERS, sizes]`: the factor of each place in an affix's key, and 0 past the affix."""
    return np.array(KEY_FACTORS, np.int64)[:, None] * (np.arange(MAX_CHARACTERS)[:, None] < AFFIX_SIZES)


class Table(NamedTuple):
    """A row for each of some code points, which rise, and a last row for all others."""

    points: np.ndarray
    rows: np.ndarray


@cache
def case_table() -> Table:
    """Two columns: what lower-casing adds to the code point, and 1 for a small letter."""
    cased = [each for each in _characters() if each.lower() != each or _is_small(each)]
    return _table(cased, [[ord(each.lower()[0]) - ord(each), _is_small(each)] for each in cased], [0, 0])


@cache
def decomposition_table() -> Table:
    """The up to four code points that a character is normalized to, filled with -1."""
    composed = [each for each in _characters() if _decomposed(each) != each]
    pieces = [[*map(ord, _decomposed(each)), -1, -1, -1][:4] for each in composed]
    return _table(composed, pieces, [-1] * 4)


@cache
def combining_table() -> Table:
    """The combining class. The marks after one letter are put in its order."""
    marks = list(filter(unicodedata.combining, _characters()))
    return _table(marks, list(map(unicodedata.combining, marks)), 0)


def _decomposed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFD", text).translate(_PLAIN_PUNCTUATION)


def _characters() -> list[str]:
    return list(map(chr, range(_LAST_SPECIAL + 1)))


def _is_small(character: str) -> bool:
    return unicodedata.category(character) == "Ll"


def _table(characters: list[str], rows: list, other: object) -> Table:
    return Table(np.array(list(map(ord, characters)), np.int32), np.array([*rows, other], np.int32))
