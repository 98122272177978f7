"""The parts of a text that are masked: how they are split around markup, and joined where they overlap."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chaintag.data_utils.text.normalizing_rules import TERMINAL_CODE, WORD_TAG
from chaintag.data_utils.text.word_rules import BLOCK_TAG, EMPHASIS, INLINE_TAG, LINE_BREAK

# Where spans overlap, the one from the earliest of these gives the type.
PATTERN, RULE, MODEL, MENTION = range(4)

_LAYOUT = rf"(?:{LINE_BREAK})[ >]*|\t|{TERMINAL_CODE}|{WORD_TAG}|\\+[nrt]"
_MARKUP = rf"(?!&){INLINE_TAG}|{BLOCK_TAG}|</\w+>|[<>|]|\\?\"|\]\(|(?<!\w)(?:{EMPHASIS})|(?:{EMPHASIS})(?!\w)"
_SPACES = "(?:(?<! ) ++)?"  # taken only from their start, which keeps the time linear
# A rule's match may hold what only looks like markup, and must go whole.
_KEPT_IN_MATCH = re.compile(f"{_SPACES}(?:(?:{_LAYOUT}) *)+")
_KEPT_IN_NAME = re.compile(f"{_SPACES}(?:(?:{_LAYOUT}|{_MARKUP}) *)+")
_PLAIN = re.compile(r"[^\W_]+(?:[ .@'-][^\W_]+)*")
_ALPHANUMERIC = re.compile(r"[^\W_]")


class Found(NamedTuple):
    start: int
    end: int
    label: str
    key: tuple[str, ...]  # the same for each spelling of one entity
    source: int
    continues: bool = False  # a later piece of the span before it


def pieces(text: str, span: Found) -> Iterator[Found]:
    """The span without the line breaks and markup inside it, which stay in the text."""
    start, end = span[:2]
    if _PLAIN.fullmatch(text, start, end):
        yield span
        return
    kept = _KEPT_IN_NAME if span.source >= MODEL else _KEPT_IN_MATCH
    gaps = [gap.span() for gap in kept.finditer(text, start, end)]
    continues = False
    for gap_start, gap_end in [*gaps, (end, end)]:
        if start < gap_start and (
            not gaps or span.source < MODEL or _ALPHANUMERIC.search(text, start, gap_start)
        ):
            yield span._replace(start=start, end=gap_start, continues=continues)
            continues = True
        start = gap_end


def union(spans: Iterable[Found]) -> list[Found]:
    """In order. Spans that overlap become one, named after a rule's match or else after the longest."""
    joined: list[Found] = []
    rank = (False, 0, 0)
    for span in sorted(spans):
        its_rank = (span.source >= MODEL, span.start - span.end, span.source)
        if not joined or span.start >= joined[-1].end:
            joined.append(span)
            rank = its_rank
            continue
        last = joined[-1]
        joined[-1] = (span if its_rank < rank else last)._replace(
            start=last.start, end=max(last.end, span.end)
        )
        rank = min(rank, its_rank)
    return joined
