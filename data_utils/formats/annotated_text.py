"""A text with its spans as a file gives them, before it is known what their offsets count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chaintag.errors import FileError

Offsets = list[tuple[int, int]]


class Place(NamedTuple):
    line: int
    record: int = 0  # its number, where records share a line

    def __str__(self) -> str:
        return f"record {self.record}" if self.record else f"line {self.line}"

    def error(self, file: str, message: str) -> FileError:
        return FileError(file, self.line, f"{self}: {message}" if self.record else message)


class RawSpan(NamedTuple):
    """A span as the file gives it. What the file lacks, or gives in no usable form, is None."""

    start: int | None
    end: int | None
    label: str | int | None  # `?` marks tokens as not labelled
    quote: str | None = None  # the text that it must cover; without offsets, at each of its mentions
    hints: tuple[str, ...] = ()  # its other strings, of which one may be that text
    origin: tuple[str, int] | None = None  # its own file and line, if they are not the text's


@dataclass(slots=True)
class AnnotatedText:
    text: str
    spans: list[RawSpan]
    place: Place
    fields: dict[str, Any] = field(default_factory=dict)  # its id and the like, for `convert`
    lines: Sequence[tuple[int, int]] = ()  # (offset, line) wherever the line in the file changes
    tokens: Offsets | None = None  # its own tokens
    keeps_tokens: bool = False  # else they serve only for offsets that count tokens
    sentence_starts: Sequence[int] = ()  # known ones; without `keeps_tokens`, the tokenizer finds more
    convention: str | None = None  # of its offsets, as in --offsets, where the format settles it
    is_pretokenized: bool = False  # the file has tokens only, and the text was made of them
    is_partial: bool = False  # nothing is known of the tokens outside its spans
    dropped: Sequence[int] = ()  # where each entity starts that the reader could not make a span of
    error: str = ""  # why the record is faulty


def locate(words: Iterable[str], text: str) -> Offsets | None:
    """Where each word stands in the text, or None unless all do, in order."""
    offsets, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            return None
        offsets.append((start, end := start + len(word)))
    return offsets
