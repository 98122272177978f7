"""The names that a model has found in a document, and their other mentions in it.

Words are compared without case or accents. A mention is a whole name or one of its words. A common word is
one only where it is spelled as in the name or, for a person, inside an address.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from chaintag.data_utils.text.word_rules import LETTER, UNSPACED_LETTER
from chaintag.model.tagging.masking.common_words import AFTER_VERBS, COMMON, MONTHS, NOT_NAMES
from chaintag.model.tagging.masking.spans import MENTION, Found

Key = tuple[str, ...]

_MAX_WORDS = 12  # of a name that is looked for whole
_PERSON = re.compile(
    r"(?i)^pers?$|person|people|patient|doctor|staff|author|(^|[_ -]|first|last|sur|user)name$"
)
# A capital starts a word, as in JohnSmith. Where words have no spaces between them, each character is one.
_WORD = regex.compile(
    rf"(?:{UNSPACED_LETTER}|\p{{Hangul}})\p{{M}}*|(?:\p{{Lu}}\p{{M}}*)?\p{{Ll}}[\p{{Ll}}\p{{M}}]*"
    rf"|(?:\p{{Lu}}\p{{M}}*+(?!\p{{Ll}}))+|\p{{L}}{LETTER}*|\d+"
)
_ASCII_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNACCENTED = str.maketrans("øłđı", "oldi")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_BETWEEN_WORDS = re.compile(r"[\s>]*|\.|(?<!\w\w)\. |[\s_+'\u2019&-]{1,3}")
_ADDRESS = re.compile(
    r"""="[^"<>]{1,300}"|(?<![^\s<>"])(?=[^\s<>"]{0,300}?(?:[@#]\w|://|\w[/\\_]\w|\w\w\.[a-z]{2}))[^\s<>"]+"""
)
_HAS_ADDRESS = re.compile(r"[@#/\\_=.][\w\"]").search
_SENTENCE_START = re.compile(r"""(?:^|[.!?:\n])[\s"'\u201c(*-]*$""")


class _Word(NamedTuple):
    """A word that can stand for a name."""

    label: str
    name: Key
    spelling: str
    is_common: bool
    is_person: bool


def is_person(label: str) -> bool:
    return bool(_PERSON.search(label))


def words_of(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


@lru_cache(maxsize=50_000)
def folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold())).translate(_UNACCENTED)


class Names:
    def __init__(self) -> None:
        self._labels: dict[Key, str] = {}
        self._lengths: dict[str, set[int]] = {}  # of the names of several words, by their first word
        self._words: dict[str, _Word] = {}
        self._people: dict[str, set[Key]] = {}  # the people's names that have each word

    def __bool__(self) -> bool:
        return bool(self._labels)

    def add(self, words: list[str], label: str, is_common: Callable[[str, bool], bool]) -> Key:
        """`is_common` takes a word, and whether it is from a person's name."""
        name, of_person = tuple(map(folded, words)), is_person(label)
        if name not in self._labels and 1 < len(name) <= _MAX_WORDS and not NOT_NAMES.issuperset(name):
            self._lengths.setdefault(name[0], set()).add(len(name))
            if len(joined := "".join(name)) > 5:
                self._words.setdefault(joined, _Word(label, name, "".join(words), joined in COMMON, False))
        self._labels.setdefault(name, label)
        # Many a rare surname looks common to a model, so one clear word vouches for a person's whole name.
        is_sure = of_person and any(len(word) > 2 and not is_common(word, True) for word in words)
        has_capitals = not all(word.islower() for word in words)
        for word, key in zip(words, name, strict=True):
            is_part = len(name) > 1
            if of_person and key not in NOT_NAMES:
                self._people.setdefault(key, set()).add(name)
            if len(word) < 2 or (key in NOT_NAMES and (is_part or not word.isupper())):
                continue
            if (word.isdecimal() and (is_part or len(word) < 5)) or (
                is_part and has_capitals and word.islower()
            ):
                continue
            common = (
                key in COMMON
                or len(word) < 3
                or (not (is_sure and word.istitle()) and is_common(word, of_person))
            )
            if common and (word.islower() or (is_part and not of_person)):
                continue
            for variant in {key, folded(word.lower().translate(_UMLAUTS))}:
                known = self._words.get(variant)
                if not known or (of_person and not known.is_person):
                    self._words[variant] = _Word(label, name, word, common, of_person)
        return name

    def entity(self, name: Key, label: str) -> tuple[str, Key]:
        """Whom a name stands for: `Keller` and `M. Keller` are Maria Keller, if no other Keller is known."""
        label = label if is_person(label) else self._labels.get(name, label)
        words = [word for word in name if len(word) > 1 and word not in NOT_NAMES]
        if not is_person(label) or not words:
            return label, name
        fitting = set.intersection(*(self._people.get(word, set()) for word in words))
        initials = {word for word in name if len(word) == 1}
        full = [
            frozenset(word for word in other if len(word) > 1 and word not in NOT_NAMES)
            for other in fitting
            if initials <= {word[0] for word in other}
        ]
        longest = max(full, key=len, default=frozenset())
        if len(longest) > len(words) and all(other <= longest for other in full):
            return label, tuple(sorted(longest))
        return label, tuple(sorted({*words, *(initials if len(words) == 1 else ())}))

    def mentions(self, text: str) -> Iterator[Found]:
        matches = list((_ASCII_WORD if text.isascii() else _WORD).finditer(text))
        keys = [folded(match[0]) for match in matches]
        for at, key in enumerate(keys):
            for length in self._lengths.get(key, ()):
                name, last = tuple(keys[at : at + length]), at + length - 1
                if len(name) == length and name in self._labels and _are_joined(matches[at : last + 1]):
                    yield Found(matches[at].start(), matches[last].end(), self._labels[name], name, MENTION)
            word = self._words.get(key)
            if not word and key[-1:] == "s" and matches[at][0].istitle():  # the Kellers; Kellers Haus
                word = self._words.get(key[:-1])
                word = word if word and word.is_person and not word.is_common else None
            if word and (not word.is_common or _is_meant(word, matches, at)):
                yield _mention(matches[at], word)
        if self._people and _HAS_ADDRESS(text):
            yield from self._in_addresses(text)

    def _in_addresses(self, text: str) -> Iterator[Found]:
        for address in _ADDRESS.finditer(text):
            for match in _WORD.finditer(text, *address.span()):
                if word := self._person_in(folded(match[0])):
                    yield _mention(match, word)

    def _person_in(self, key: str) -> _Word | None:
        """The name in `brown`, `jbrown`, `brownjohn` or `drkeller`."""
        for cut in range(len(key) if len(key) <= 40 else 0):
            for part, rest in ((key[cut:], key[:cut]), (key[:cut], key[cut:])):
                word = self._words.get(part)
                if word and word.is_person and len(part) > 2 - (rest in self._people):
                    is_initial = any(rest == other[0] for other in word.name)
                    if (
                        not rest
                        or is_initial
                        or rest in self._people
                        or (len(part) > 4 and not word.is_common)
                    ):
                        return word
        return None


def _mention(match: re.Match[str], word: _Word) -> Found:
    key = (folded(word.spelling),) if word.is_person else word.name
    return Found(*match.span(), word.label, key, MENTION)


def _are_joined(words: list[re.Match[str]]) -> bool:
    pairs = pairwise(words)
    return all(_BETWEEN_WORDS.fullmatch(a.string, a.end(), b.start()) for a, b in pairs)


def _is_meant(word: _Word, matches: list[re.Match[str]], at: int) -> bool:
    """Whether a common word is the name: not in "they will", "Will you come?" or "3 May"."""
    match, key = matches[at], folded(word.spelling)
    if match[0] != word.spelling and not (word.is_person and len(key) > 2 and match[0][0].isupper()):
        return False
    before = match.string[max(match.start() - 8, 0) : match.start()]
    following = matches[at + 1][0] if at + 1 < len(matches) else ""
    if key in MONTHS and (following.isdecimal() or re.search(r"(?:\d|\b(?:in|of|since|until)) $", before)):
        return False
    if before[-1:].isalpha() or (following and len(key) < 3 and matches[at + 1].start() == match.end()):
        return False
    return not (following.lower() in AFTER_VERBS and _SENTENCE_START.search(before))
