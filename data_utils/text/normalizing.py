"""The normalized view of a text: what a reader sees in it, with a way back to the text's own offsets."""

from __future__ import annotations

import html
import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import regex

from chaintag.data_utils.text.normalizing_rules import Decoder, Rule

_SURROGATE = re.compile("[\ud800-\udfff]")


class _Shifts(NamedTuple):
    """From `places[i]` of a view on, its source is `shifts[i + 1]` characters ahead."""

    places: list[int]
    shifts: list[int]

    def add(self, place: int, source: int) -> None:
        while self.places and self.places[-1] > place:
            self.places.pop()
            self.shifts.pop()
        self.places.append(place)
        self.shifts.append(source - place)

    def moved(self, offsets: Iterable[int], more: int) -> list[int]:
        places, shifts = self
        return [offset + more + shifts[bisect_right(places, offset)] for offset in offsets]


class View(NamedTuple):
    text: str
    steps: tuple[tuple[_Shifts, _Shifts], ...] = ()  # for starts and for ends; the last step comes first

    def starts(self, places: list[int], offset: int = 0) -> list[int]:
        """Where spans that start at these places of the view start in the text, plus `offset`."""
        return self._moved(0, places, offset)

    def ends(self, places: list[int], offset: int = 0) -> list[int]:
        return self._moved(1, places, offset)

    def _moved(self, side: int, places: list[int], offset: int) -> list[int]:
        if not self.steps:
            return [place + offset for place in places]
        for step in self.steps[:-1]:
            places = step[side].moved(places, 0)
        return self.steps[-1][side].moved(places, offset)

    def place_of(self, offset: int) -> int:
        """The first place of the view that is not before this offset of the text."""
        if not self.steps:
            return offset
        return bisect_left(range(len(self.text)), offset, key=lambda place: self.starts([place])[0])


class Normalizer:
    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._rules = [(rule, re.compile(f"[{rule.marks}]{rule.after_mark}").search) for rule in rules]
        marks = "".join(rule.marks for rule in rules)
        afters = "|".join(f"(?<=[{rule.marks}]){rule.after_mark}" for rule in rules)
        # Most marks are stops and commas before a space, and this turns them down at once.
        self._may_change = re.compile(rf"[{marks}](?!(?<=[.,]) )(?:{afters})").search

    def __call__(self, text: str) -> View:
        """The view of most texts is the text itself, which one quick search shows."""
        view = View(text)
        if self._may_change(text):
            for rule, may_match in self._rules:
                if may_match(view.text):
                    view = _applied(rule, view)
        return view


_compiled = cache(regex.compile)


def _applied(rule: Rule, view: View) -> View:
    text = view.text
    parts: list[str] = []
    starts, ends = _Shifts([], [0]), _Shifts([], [0])
    kept_from = length = 0
    for match in _compiled(rule.pattern).finditer(text):
        for group, replacement in enumerate(rule.replacements, 1):
            start, end = match.span(group)
            if start < kept_from:  # -1 for a group that is not in the match
                continue
            new = replacement if isinstance(replacement, str) else _DECODERS[replacement](match[group])
            if new == match[group]:
                continue
            parts += text[kept_from:start], new
            place = length + start - kept_from
            kept_from, length = end, place + len(new)
            if len(new) != end - start:  # each new character stands for all of the old ones
                for inner in range(place, length):
                    starts.add(inner, start)
                    ends.add(inner + 1, end)
                starts.add(length, end)
                ends.add(length + 1, end + 1)
    if not parts:
        return view
    steps = ((starts, ends), *view.steps) if starts.places else view.steps
    return View("".join(parts) + text[kept_from:], steps)


def _from_html(entity: str) -> str:
    inner = entity.replace("&amp;", "&") if entity.count(";") > 1 else entity  # it was escaped twice
    decoded = html.unescape(inner)
    return decoded if len(decoded) <= 2 else entity  # `unescape` takes &notes; for &not and "es;"


def _from_json(escape: str) -> str:
    return _SURROGATE.sub("\ufffd", json.loads('"' + escape.replace("\\\\", "\\") + '"'))


def _from_utf8(written: str) -> str:
    try:
        return bytes.fromhex(re.sub(r"\\x|[=%]", "", written)).decode()
    except UnicodeDecodeError:
        return written


_DECODERS: dict[Decoder, Callable[[str], str]] = {
    Decoder.HTML: _from_html,
    Decoder.JSON: _from_json,
    Decoder.UTF8: _from_utf8,
    Decoder.NFKC: partial(unicodedata.normalize, "NFKC"),
}
