"""Tokenizes a run of characters without white space, and caches the result."""

import re
from collections.abc import Iterable
from itertools import accumulate, chain
from operator import itemgetter
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

import regex

from chaintag.data_utils.limits import MAX_TOKEN_CHARACTERS
from chaintag.data_utils.text import word_rules
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.sentence_rules import token_kinds

_CACHE_SIZE = 100_000  # runs
_MAX_CACHED_LENGTH = 60  # characters

_EMPHASIS = re.compile(word_rules.EMPHASIS)
_UNSPACED = regex.compile(word_rules.UNSPACED_LETTER)
# For bytes.translate: a run's shape has Q, q and 0, and its words are in lower case between spaces.
_AS_SHAPE = bytes.maketrans(
    (ascii_uppercase + ascii_lowercase + digits).encode(), b"Q" * 26 + b"q" * 26 + b"0" * 10
)
_AS_WORDS = bytes(
    ord(chr(code).lower()) if chr(code) in ascii_lowercase + ascii_uppercase else 32 for code in range(256)
)

# A run's tokens, with "" for what is skipped; the distance from each to the next; the tokens' kinds.
Run = tuple[tuple[str, ...], tuple[int, ...], str]


class Runs(dict[str, Run]):
    """`runs[run]` runs no Python for a run that was seen before, and no pattern for a shape that was."""

    def __init__(self, name: str, conventions: Conventions) -> None:
        self.rules = word_rules.word_rules(name, conventions)
        self._pieces = regex.compile(self.rules.piece).findall
        self._rewrites = [(frozenset(rewrite.marks), rewrite) for rewrite in self.rules.rewrites]
        self._compiled: dict[str, regex.Pattern] = {}
        kinds = token_kinds(conventions)
        self._kind_names = "".join(kinds)
        self._match_kind = regex.compile("|".join(f"({pattern})" for pattern in kinds.values())).fullmatch
        self._kinds: dict[str, str] = {}
        self._named = {word.encode() for word in word_rules.named_words(conventions)}
        self._keeps_words = self._pieces("word") == ["word"]
        self._shapes: dict[bytes, tuple[Any, tuple[int, ...], str]] = {}

    def __missing__(self, run: str) -> Run:
        if len(self) >= _CACHE_SIZE:
            for cache in (self, self._shapes, self._kinds):
                cache.clear()
        if len(run) > _MAX_CACHED_LENGTH:
            return self._tokenize(run)
        # The rules treat all ASCII letters of one case alike, outside the words that they name.
        data = run.encode()
        is_plain = self._keeps_words and run.isascii() and "'" not in run
        if not is_plain or not self._named.isdisjoint(data.translate(_AS_WORDS).split()):
            self[run] = found = self._tokenize(run)
            return found
        shape = data.translate(_AS_SHAPE)
        take, strides, kinds = self._shapes.get(shape) or self._learn_shape(shape, run)
        self[run] = found = take(run) if take else (run,), strides, kinds
        return found

    def _learn_shape(self, shape: bytes, run: str) -> tuple[Any, tuple[int, ...], str]:
        tokens, strides, kinds = self._tokenize(run)
        starts = accumulate(strides, initial=0)
        slices = [slice(start, start + len(token)) for token, start in zip(tokens, starts, strict=False)]
        self._shapes[shape] = found = itemgetter(*slices) if len(slices) > 1 else None, strides, kinds
        return found

    def _tokenize(self, run: str) -> Run:
        pieces = self._pieces(run) or [""]
        rewrites = [rewrite for marks, rewrite in self._rewrites if not marks.isdisjoint(run)]
        if rewrites:
            spaced = f" {'  '.join(pieces)} "
            for pattern, replacement, _ in rewrites:
                if pattern not in self._compiled:  # only now, since the first answer waits for it
                    self._compiled[pattern] = regex.compile(pattern)
                spaced = self._compiled[pattern].sub(replacement, spaced)
            pieces = spaced.split()
        if self.rules.needs_dictionary and not run.isascii() and _UNSPACED.search(run):
            pieces = list(chain.from_iterable(map(_dictionary_words, pieces)))
        if len(run) > (limit := MAX_TOKEN_CHARACTERS):
            pieces = [piece[at : at + limit] for piece in pieces for at in range(0, len(piece), limit)]
        strides = list(map(len, pieces))
        strides[-1] += 1
        if self.rules.skips_markup and len(pieces) > 1 and _EMPHASIS.search(run):
            pieces = ["" if _EMPHASIS.fullmatch(piece) else piece for piece in pieces]
        kinds = [self._kinds.get(piece) or self._kind(piece) for piece in pieces if piece]
        return tuple(pieces), tuple(strides), "".join(kinds)

    def _kind(self, token: str) -> str:
        kind = self._kind_names[self._match_kind(token).lastindex - 1]
        if len(token) <= _MAX_CACHED_LENGTH and len(self._kinds) < _CACHE_SIZE:
            self._kinds[token] = kind
        return kind


def _dictionary_words(piece: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(piece, "en") if _UNSPACED.match(piece) else (piece,)
