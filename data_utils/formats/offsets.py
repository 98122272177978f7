"""What the offsets of a file count: the convention that fits its quoted texts, or the edges of its words."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple

from chaintag.data_utils.formats.annotated_text import AnnotatedText, Offsets, RawSpan
from chaintag.data_utils.text.word_edges import (
    TAKES_PREFIXES,
    TAKES_SUFFIXES,
    UNSPACED,
    is_in_word,
    is_word_end,
    is_word_start,
)

_ASTRAL = "[\U00010000-\U0010ffff]"
_LINE_ENDS = {"crlf-as-one": "\r\n", "lf-as-two": "(?<!\r)\n"}
_ENOUGH_WEAK_SIGNS = 8
_DESCRIPTIONS = {
    "utf-16": "count UTF-16 units",
    "tokens": "count tokens",
    "crlf-as-one": "take CRLF as one",
    "lf-as-two": "take a line break as two",
    "inclusive": "include their end",
}

TokenEdges = Callable[[AnnotatedText], set[int]]


class Fit(IntEnum):
    NONE = 0  # outside the text, blank, beside its quote, or cutting a word
    WEAK = 1  # with white space at an edge, or cutting where a cut is no surprise
    EDGES = 2
    QUOTED = 3


class Convention(NamedTuple):
    unit: str = "characters"
    line_ends: str = ""
    ends: str = ""

    @classmethod
    def named(cls, names: str) -> "Convention":
        """From a value of --offsets."""
        given = {name.strip() for name in names.split(",")}
        unit = next((name for name in ("tokens", "utf-16") if name in given), "characters")
        return cls(unit, min(given & set(_LINE_ENDS), default=""), min(given & {"inclusive"}, default=""))

    def describe(self) -> str:
        return " and ".join(_DESCRIPTIONS[name] for name in self if name not in ("", "characters"))

    def slices(self, item: AnnotatedText) -> Offsets:
        """Each span as a slice of the text. One that does not fit ends past it."""
        extra = bool(self.ends)
        pairs = [(span.start or 0, (span.end or 0) + extra) for span in item.spans]
        if self.unit == "tokens":
            words, outside = tokens_of(item), (0, len(item.text) + 1)
            return [(words[a][0], words[b - 1][1]) if 0 <= a < b <= len(words) else outside for a, b in pairs]
        odd = _miscounted(self.unit, self.line_ends)
        if odd is None:
            return pairs
        counted_ends, shifts = [], [0]
        for match in odd.finditer(item.text):
            shifts.append(shifts[-1] + (1 if match[0] == "\r\n" else -1))
            counted_ends.append(match.end() - shifts[-1])
        return [
            (a + shifts[bisect_right(counted_ends, a)], b + shifts[bisect_right(counted_ends, b)])
            for a, b in pairs
        ]


@cache
def _miscounted(unit: str, line_ends: str) -> re.Pattern[str] | None:
    """What the convention counts as one more, or one less, than Python does."""
    patterns = [_ASTRAL] * (unit == "utf-16") + ([_LINE_ENDS[line_ends]] if line_ends else [])
    return re.compile("|".join(patterns)) if patterns else None


def tokens_of(item: AnnotatedText) -> Offsets:
    return [word.span() for word in re.finditer(r"\S+", item.text)] if item.tokens is None else item.tokens


# The simplest first, since it wins a tie.
_OF_CHARACTERS = [
    Convention(unit, line_ends, ends)
    for ends, line_ends, unit in product(("", "inclusive"), ("", *_LINE_ENDS), ("characters", "utf-16"))
]
_OF_TOKENS = [Convention("tokens"), Convention("tokens", ends="inclusive")]


def choose_convention(items: list[AnnotatedText], token_edges: TokenEdges) -> Convention | None:
    """Python's own, unless another mends far more spans than it spoils. None, if there is nothing to mend."""
    if all(item.is_pretokenized for item in items):
        candidates = [*_OF_TOKENS, Convention(), Convention(ends="inclusive")]
        return max(candidates, key=lambda each: sum(sum(fits(each, item, token_edges)) for item in items))
    usual = [list(fits(Convention(), item, token_edges)) for item in items]
    doubts = sum(
        fit < Fit.EDGES or (fit == Fit.EDGES and any(hint in item.text for hint in span.hints))
        for item, its_fits in zip(items, usual, strict=True)
        for span, fit in zip(item.spans, its_fits, strict=True)
    )
    if not doubts:
        return None
    candidates = [*_OF_CHARACTERS, *_OF_TOKENS]
    if 3 * doubts < sum(map(len, usual)):  # too few for a convention that moves every span
        candidates = [each for each in _OF_CHARACTERS if not each.ends]
    return max(candidates, key=lambda each: _gain(each, items, usual, token_edges))


def _gain(
    convention: Convention, items: list[AnnotatedText], usual: list[list[Fit]], edges: TokenEdges
) -> int:
    """By how much it fits better than Python's; 0 where that may be chance."""
    moved = mended = spoiled = unfit = gain = 0
    is_sure = False
    for item, its_fits in zip(items, usual, strict=True):
        for span, offsets, before in zip(item.spans, convention.slices(item), its_fits, strict=True):
            if offsets != (span.start, span.end):
                after = _fit(item, span, *offsets, edges)
                moved, gain = moved + 1, gain + after - before
                mended, spoiled = mended + (after > before), spoiled + (after < before)
                unfit += after == Fit.NONE
                is_sure |= after - before > 1 or after == Fit.QUOTED > before
    is_clear = mended > 3 * spoiled and 3 * mended > moved >= 3 * unfit
    return gain if is_clear and (is_sure or mended >= _ENOUGH_WEAK_SIGNS) else 0


def fits(convention: Convention, item: AnnotatedText, token_edges: TokenEdges) -> Iterator[Fit]:
    for span, edges in zip(item.spans, convention.slices(item), strict=True):
        yield _fit(item, span, *edges, token_edges)


def quoted_span(item: AnnotatedText, span: RawSpan) -> tuple[int, int] | None:
    """Where any convention finds the quote: a model's spans and a browser's may stand in one file."""
    alone = AnnotatedText(item.text, [span], item.place)
    slices = (convention.slices(alone)[0] for convention in _OF_CHARACTERS if not convention.ends)
    return next(((a, b) for a, b in slices if a >= 0 and is_same(item.text[a:b], span.quote or "")), None)


def is_shifted(text: str, start: int, end: int) -> bool:
    """Whether a span that cuts a word has slipped, unlike `Oslo` in `Oslos`."""

    def clean_edges(start: int, end: int) -> tuple[bool, bool]:
        covered = text[max(start, 0) : end]
        is_inside = start >= 0 and 0 < end <= len(text)
        return (
            is_inside and covered[0].isalnum() and is_word_start(text, start),
            is_inside and not covered[-1].isspace() and is_word_end(text, end),
        )

    if " " in text[start:end] and not any(clean_edges(start, end)):
        return True
    return end - start > 2 and any(all(clean_edges(start + by, end + by)) for by in (-2, -1, 1, 2))


def is_same(found: str, quote: str) -> bool:
    """Label Studio quotes a line break as a backslash and an n, and PubTator drops quotation marks."""
    if found == quote:
        return True
    first, second = (each.replace("\\n", " ").replace('"', " ").split() for each in (found, quote))
    return first == second


def _fit(item: AnnotatedText, span: RawSpan, start: int, end: int, token_edges: TokenEdges) -> Fit:
    covered = item.text[start:end]
    if start < 0 or end > len(item.text) or not covered or covered.isspace():
        return Fit.NONE
    if span.quote is not None:
        return Fit.QUOTED if is_same(covered, span.quote) else Fit.NONE
    if covered in span.hints:
        return Fit.QUOTED
    padding = Fit.WEAK if covered[0].isspace() or covered[-1].isspace() else Fit.EDGES
    return min(
        padding,
        _edge(item, start, TAKES_PREFIXES, token_edges),
        _edge(item, end, TAKES_SUFFIXES, token_edges),
    )


def _edge(item: AnnotatedText, offset: int, joins_here: re.Pattern[str], token_edges: TokenEdges) -> Fit:
    pair = item.text[offset - 1 : offset + 1] if offset else ""
    if len(pair) < 2 or not (is_in_word(pair[0]) and is_in_word(pair[1])) or joins_here.search(pair):
        return Fit.EDGES
    if UNSPACED.search(pair):
        return Fit.EDGES if offset in token_edges(item) else Fit.WEAK
    # As in 10mg and #NewYork.
    is_seam = pair[0].isdigit() != pair[1].isdigit() or (pair[0].islower() and pair[1].isupper())
    return Fit.WEAK if is_seam else Fit.NONE
