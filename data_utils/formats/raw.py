"""What every reader produces: tokens and tags as written, or texts with spans, each with its line."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import sub
from sys import intern

from chaintag.data_utils.corpus import SourceRecord
from chaintag.data_utils.formats.annotated_text import AnnotatedText, Place
from chaintag.errors import FileError


@dataclass
class Tally:
    """How often one thing happened, and where first."""

    first: Place
    example: str
    count: int = 0


@dataclass
class RawCorpus:
    file: str
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: array = field(default_factory=lambda: array("I"))  # of each token; 0 where there are no lines
    sentence_ends: list[int] = field(default_factory=list)
    suggested_ends: set[int] = field(default_factory=set)  # further ones, unless they cut an entity
    document_starts: set[int] = field(default_factory=set)  # token positions; empty without marks
    texts: list[AnnotatedText] = field(default_factory=list)  # `annotations.tag_texts` makes tokens of these
    records: dict[int, SourceRecord] = field(default_factory=dict)  # by the position where a sentence starts
    record_numbers: dict[int, int] = field(default_factory=dict)  # likewise, for `Sentence.record_number`
    dropped: dict[int, int] = field(default_factory=dict)  # likewise, for `Sentence.dropped`
    notes: list[str] = field(default_factory=list)
    tallies: dict[tuple[str, str], Tally] = field(default_factory=dict)  # by a noun, and what became of it
    faults: list[FileError] = field(default_factory=list)  # of texts that are left out, if they are few
    valid_texts: int = 0  # with spans, and without a fault
    known_kind: str | None = None  # "entities" or "plain", where the format settles it
    is_guess: bool = False  # nothing but their place says that these are the tags

    def tally(self, noun: str, what: str, place: Place, count: int = 1, example: str = "") -> None:
        if count:
            tally = self.tallies.setdefault((noun, what), Tally(place, example))
            tally.first, tally.count = min(tally.first, place), tally.count + count

    def start_document(self) -> None:
        self.document_starts.add(len(self.lines))

    def end_sentence(self, lines: Sequence[int]) -> None:
        """Record a sentence whose tokens stand on these lines."""
        if lines:
            self.lines.extend(lines)
            self.sentence_ends.append(len(self.lines))

    def add_sentence(self, tokens: Sequence[str], tags: Sequence[str], line: int | list[int]) -> None:
        self.end_sentence([line] * len(tokens) if isinstance(line, int) else line)
        self.tokens.extend(map(intern, tokens))
        self.tags.extend(map(intern, tags))

    def sentence_bounds(self) -> Iterator[tuple[int, int]]:
        return zip([0, *self.sentence_ends], self.sentence_ends, strict=False)

    def longest_sentence(self) -> int:
        return max(map(sub, self.sentence_ends, [0, *self.sentence_ends]), default=0)

    def error_at(self, position: int, message: str) -> FileError:
        """An error at the token with this position."""
        if line := self.lines[position]:
            return FileError(self.file, line, message)
        sentence = sum(end <= position for end in self.sentence_ends) + 1
        return FileError(self.file, None, f"sentence {sentence}: {message}")
