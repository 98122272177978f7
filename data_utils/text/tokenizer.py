"""Applies the rules for words and sentences in Python.

No loop in Python goes over the tokens: only over lines, and over the places where a sentence may end.
"""

import re
from bisect import bisect_left
from functools import partial, reduce
from itertools import accumulate, chain, compress
from operator import add, iadd, itemgetter

from chaintag.data_utils.text import sentence_rules as rules
from chaintag.data_utils.text import word_rules as words
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.normalizing_rules import SUPERSCRIPTS
from chaintag.data_utils.text.unspaced_runs import Runs
from chaintag.data_utils.tokens import TokenizedText

_BLANK = re.compile(f"[{words.BLANKS}]")
_ASCII_BLANKS = dict.fromkeys(range(32), " ")
_AS_PROSE = dict.fromkeys(map(ord, rules.PROSE), rules.LOWER)
_MAY_END = re.compile(f"[{re.escape(rules.MAY_END)}]")
_ITEM_MARKS = rules.SMALL_NUMBER + rules.STOP, rules.SMALL_NUMBER + rules.CLOSER
_STOP_IN_NAME = re.compile(f"(?<=[{rules.CAPITAL}]){re.escape(rules.STOP)}(?=.)")
_STOPS_BY_CONTEXT = list(map(re.compile, rules.STOPS_BY_CONTEXT))
_MAY_STOP = re.compile(f"[;{SUPERSCRIPTS}]").search

_TOKENS, _STRIDES, _KINDS = map(itemgetter, range(3))


class Tokenizer:
    def __init__(self, name: str, conventions: Conventions) -> None:
        self._runs = Runs(name, conventions)
        self._continuations = frozenset(conventions.continuations)
        self._joins_lines = name == "default"

    def tokenize(self, text: str, offset: int = 0, begin: int = 0) -> TokenizedText:
        """`text` stands `offset` characters into the input. Before `begin`, it only gives context."""
        if self._runs.rules.skips_markup and (">" in text or "&" in text):
            text = _without_markup(text)
        spaced = text.translate(_ASCII_BLANKS) if text.isascii() else _BLANK.sub(" ", text)
        runs = list(map(self._runs.__getitem__, spaced.split(" ")))
        tokens: list[str] = reduce(iadd, map(_TOKENS, runs), [])
        starts = list(accumulate(reduce(iadd, map(_STRIDES, runs), [offset])))
        kinds = "".join(map(_KINDS, runs))
        starts.pop()
        if len(kinds) < len(tokens):
            starts, tokens = list(compress(starts, tokens)), list(filter(None, tokens))
        tokenized = TokenizedText(tokens, starts, list(map(add, starts, map(len, tokens))), [])
        if self._continuations and not self._continuations.isdisjoint(tokens):
            kinds = _keep_stops_in_names(text, offset, kinds, tokenized, self._continuations)
        if "[" in text or (not text.isascii() and _MAY_STOP(text)):
            kinds = _with_stops_by_context(text, offset, kinds, starts)
        gaps = self._line_gaps(text, offset, kinds, tokenized)
        first = bisect_left(starts, offset + begin)
        for end in chain(_sentence_starts(kinds, gaps, tokenized), [len(tokens)]):
            if end > first:
                tokenized.sentence_starts.extend(range(first, end, rules.LONGEST_SENTENCE))
                first = end
        return tokenized

    def _line_gaps(self, text: str, offset: int, kinds: str, tokenized: TokenizedText) -> dict[int, int]:
        """The gap before each token that starts a line, or follows the number of an item in a list."""
        _, starts, ends, _ = tokenized
        places = accumulate(map(len, text.splitlines(keepends=True)), initial=offset)
        line_starts = [*map(partial(bisect_left, starts), places), len(starts)]
        prose = kinds.translate(_AS_PROSE)
        gaps = {}
        for first, end, next_end in zip(line_starts, line_starts[1:], line_starts[2:], strict=False):
            if first == end:
                continue
            if kinds.startswith(_ITEM_MARKS, first, end - 1) and ends[first] == starts[first + 1]:
                gaps[first], gaps[first + 2] = rules.PARAGRAPH, rules.TOUCHING
            if end == next_end or kinds[first] == rules.HEADING or not self._joins_lines:
                gaps[end] = rules.PARAGRAPH
            else:
                gaps[end] = rules.line_gap(
                    ends[end - 1] - starts[first],
                    prose.count(rules.LOWER, first, end),
                    kinds[first] in rules.LOWER_CASE,
                    ends[end] - starts[end],
                    ends[next_end - 1] - starts[end],
                    _where,
                )
        return gaps


def _keep_stops_in_names(
    text: str, offset: int, kinds: str, tokenized: TokenizedText, continuations: frozenset[str]
) -> str:
    """Joins each full stop before a continuation to its word, in `tokenized`, and gives the new kinds."""
    tokens, starts, ends, _ = tokenized
    new_kinds = list(kinds)
    for at in map(re.Match.start, _STOP_IN_NAME.finditer(kinds)):
        if tokens[at + 1] not in continuations or tokens[at] != "." or ends[at - 1] != starts[at]:
            continue
        if len(text[starts[at] - offset : ends[at + 1] - offset].splitlines()) == 1:
            tokens[at - 1] += "."
            ends[at - 1] += 1
            new_kinds[at - 1 : at + 1] = rules.ABBREVIATION, ""
    tokens[:] = compress(tokens, new_kinds)
    starts[:], ends[:] = list(compress(starts, new_kinds)), list(compress(ends, new_kinds))
    return "".join(new_kinds)


def _with_stops_by_context(text: str, offset: int, kinds: str, starts: list[int]) -> str:
    parts = [
        (bisect_left(starts, offset + match.start(1)), bisect_left(starts, offset + match.end(1)))
        for pattern in _STOPS_BY_CONTEXT
        for match in pattern.finditer(text)
    ]
    if not parts:
        return kinds
    new_kinds = list(kinds)
    for first, after in parts:
        new_kinds[first:after] = rules.STOP * (after - first)
    return "".join(new_kinds)


def _sentence_starts(kinds: str, line_gaps: dict[int, int], tokenized: TokenizedText) -> list[int]:
    _, starts, ends, _ = tokenized
    padded = rules.OTHER * 3 + kinds
    found = []
    for at in {*line_gaps, *map(re.Match.end, _MAY_END.finditer(kinds))} - {0, len(kinds)}:
        ending = rules.ending(padded[at : at + 3], at > 1 and starts[at - 1] == ends[at - 2])
        gap = line_gaps.get(at, rules.TOUCHING if starts[at] == ends[at - 1] else rules.SPACE)
        if rules.starts_sentence(ending, gap, kinds[at]):
            found.append(at)
    return sorted(found)


def _where(condition: bool, if_true: int, if_false: int) -> int:
    return if_true if condition else if_false


def _without_markup(text: str) -> str:
    """With blanks in their place, so that offsets hold."""
    text = re.sub(words.QUOTED_LINE, lambda marks: marks[0].replace(">", " "), text)
    text = re.sub(words.BLOCK_TAG, lambda tag: "\f\f".ljust(len(tag[0])), text)
    return re.sub(words.INLINE_TAG, lambda tag: " " * len(tag[0]), text)
