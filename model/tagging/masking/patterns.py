"""The user's own regular expressions, with a bound on their time."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import regex

from chaintag.data_utils.sources import read_text
from chaintag.errors import ChaintagError, FileError
from chaintag.model.tagging.masking.spans import PATTERN, Found

PatternSource = str | os.PathLike[str] | Mapping[str, str]

# All patterns together get a second, and earn another for each 100,000 characters that they search.
_SECONDS, _SECONDS_A_CHARACTER = 1.0, 1e-5
_MAX_REPEATS = 10_000  # compiling unrolls them
_TYPE = re.compile(r"\w[\w-]{0,63}")
_EXAMPLE = r"Write a type, a colon and a regular expression, such as PATIENT_ID: P-\d{6}"


class Patterns:
    """From a file of `TYPE: pattern` lines, or from a mapping."""

    def __init__(self, source: PatternSource | None) -> None:
        self._patterns: list[tuple[str, regex.Pattern[str]]] = []
        self._seconds_left = _SECONDS
        if isinstance(source, Mapping):
            self._patterns = [(label, _compiled(label, pattern)) for label, pattern in source.items()]
        elif isinstance(source, str | os.PathLike):
            self._patterns = list(_read(Path(source).expanduser()))
        elif source is not None:
            raise ChaintagError(r'patterns is a file, or a mapping such as {"PATIENT_ID": r"P-\d{6}"}.')
        self.types = {label for label, _ in self._patterns}

    def matches(self, text: str) -> list[Found]:
        found: list[Found] = []
        self._seconds_left = min(self._seconds_left, _SECONDS) + _SECONDS_A_CHARACTER * (len(text) + 10)
        for label, pattern in self._patterns:
            began = time.thread_time()
            try:
                for match in pattern.finditer(text, timeout=max(self._seconds_left, 1e-3)):
                    if match[0].strip():
                        found.append(
                            Found(match.start(), match.end(), label, (match[0].casefold(),), PATTERN)
                        )
            except (TimeoutError, MemoryError):
                self._seconds_left = 0
            self._seconds_left -= time.thread_time() - began
            if self._seconds_left <= 0:
                self._seconds_left = _SECONDS
                raise ChaintagError(
                    f"The pattern for {label} takes too long, so masking has stopped. "
                    "Avoid a repeat inside a repeat, as in (a+)+, and prefer bounds such as {1,20}."
                )
        return found


def _read(path: Path) -> Iterator[tuple[str, regex.Pattern[str]]]:
    lines = enumerate(map(str.strip, read_text(path, "utf-8").split("\n")), 1)
    if not (written := [(number, line) for number, line in lines if line and not line.startswith("#")]):
        raise FileError(path, None, f"this has no patterns. {_EXAMPLE}")
    for number, line in written:
        label, _, pattern = map(str.strip, line.partition(":"))
        try:
            yield label, _compiled(label, pattern)
        except ChaintagError as error:
            raise FileError(path, number, str(error)) from None


def _compiled(label: object, pattern: object) -> regex.Pattern[str]:
    """No message quotes a pattern, since it may spell a name."""
    if not (isinstance(label, str) and _TYPE.fullmatch(label) and isinstance(pattern, str) and pattern):
        raise ChaintagError(f"a pattern needs a type and an expression. {_EXAMPLE}")
    of_groups, of_others = (
        re.findall(rf"{before}\s*\{{\s*(\d{{1,9}})", pattern) for before in (r"\)", "[^)]")
    )
    if math.prod(int(count) or 1 for count in of_groups) * max(map(int, ["1", *of_others])) > _MAX_REPEATS:
        raise ChaintagError(f"the pattern for {label} repeats over {_MAX_REPEATS:,} times. Use + or *.")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise ChaintagError(f"the pattern for {label} is no regular expression: {error}.") from None
