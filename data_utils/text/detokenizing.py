"""Detokenization: a corpus as the raw text that a person would have typed, with token offsets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from chaintag.data_utils.corpus import Sentence
from chaintag.data_utils.text import conventions as shapes
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.word_rules import UNSPACED_LETTER

_NO_SPACE_BEFORE = regex.compile(
    r"[.,:;?!%\p{Pe}\u201d\u2019\u0964\u060c\u061f]|(?i:n['\u2019]t|['\u2019](?:s|m|d|re|ve|ll))"
).fullmatch
_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}\u201c\u2018\xbf\xa1]").fullmatch
_UNSPACED = regex.compile(rf"{UNSPACED_LETTER}|[\u3001-\u303f\uff01-\uff65]").match


class DetokenizedText(NamedTuple):
    text: str
    offsets: list[list[tuple[int, int]]]  # of each sentence's tokens


def detokenize(document: Sequence[Sentence], between: str, conventions: Conventions) -> DetokenizedText:
    """The sentences, parted by `between`, with no space before punctuation or inside brackets and quotes."""
    parts: list[str] = []
    offsets: list[list[tuple[int, int]]] = []
    place = 0
    for sentence in document:
        offsets.append([])
        spaces = _spaces(sentence.tokens, conventions)
        for token, gap in zip(sentence.tokens, [between * bool(parts), *spaces], strict=True):
            parts += gap, token
            place += len(gap) + len(token)
            offsets[-1].append((place - len(token), place))
    return DetokenizedText("".join(parts), offsets)


def _spaces(tokens: list[str], conventions: Conventions) -> Iterator[str]:
    """What stands between each two tokens."""
    is_quoted, opens, before = False, False, ""
    for at, token in enumerate(tokens):
        # A quotation that ends a sentence may have started in the one before.
        closes = token == '"' and (is_quoted or at == len(tokens) - 1)
        if before:
            touches = opens or closes or _touches(before, token, conventions)
            yield "" if touches else " "
        if token == '"':
            is_quoted = not closes
        opens, before = token == '"' and not closes, token


def _touches(before: str, token: str, conventions: Conventions) -> bool:
    return bool(
        _NO_SPACE_BEFORE(token)
        or _NO_SPACE_AFTER(before)
        or _UNSPACED(token)
        or _UNSPACED(before[-1])
        or token.lower().replace("\u2019", "'") in conventions.suffixes
        or before.lower().replace("\u2019", "'") in conventions.prefixes
        or (shapes.DIGITS in conventions.characters and (before + token).isdigit())
        or (shapes.LETTERS in conventions.characters and len(before + token) == 2)
    )
