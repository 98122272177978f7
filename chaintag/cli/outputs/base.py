"""What every output format is given, and how it keeps a record's own fields."""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.records.origin import Fields as Fields
from chaintag.data_utils.records.origin import Origin
from chaintag.data_utils.records.passing import exact_fields, one_line
from chaintag.data_utils.records.passing import fields_with_text as fields_with_text
from chaintag.data_utils.records.passing import other_fields as other_fields
from chaintag.data_utils.records.passing import to_json as to_json
from chaintag.errors import FileError
from chaintag.model.tagging.annotation import Entity, TaggedSentence
from chaintag.model.tagging.documents import Window

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    names_files: bool = False  # the input is several files, or a folder
    picked: bool = False  # lone sentences, from --uncertain
    has_entities: bool = True
    scheme: str | None = None
    nbest: int = 0


class Output(ABC):
    """Writes to stdout."""

    needs_confidence = True  # and with it, entities and offsets

    def __init__(self, request: Request) -> None:
        self.request = request
        self._renamed: set[str] = set()

    @abstractmethod
    def write(self, window: Window, sentences: list[TaggedSentence]) -> None: ...

    def close(self) -> None:  # noqa: B027  most formats have no end
        """After the last window."""

    def kept_apart(self, fields: Fields, taken: Container[str]) -> Fields:
        """The fields, with another name for each whose own is taken."""
        renamed = {}
        for name, value in fields.items():
            new = name
            while new in taken or (new != name and new in fields):
                new = f"original_{new}"
            renamed[new] = value
            if new != name and name not in self._renamed:
                self._renamed.add(name)
                log.info(f"The records' own field {name!r} is written as {new!r}.")
        return renamed

    def record_line(self, fields: Fields, written: str, added: Fields) -> str:
        """A record with more fields. One that was `written` as JSON keeps its spelling, digit for digit."""
        is_object = written.startswith("{")
        if not is_object or not fields or not fields.keys().isdisjoint(added):
            if written.startswith(("{", "[")):
                fields = exact_fields(Origin("", None, fields, written))
            return f"{to_json(self.kept_apart(fields, added) | added)}\n"
        return f"{one_line(written)[:-1]}, {to_json(added)[1:]}\n" if added else f"{one_line(written)}\n"


class Passage(NamedTuple):
    """A whole document, or a picked sentence."""

    origin: Origin
    text: str
    start: int  # of `text` in the origin's, where the sentences' offsets count
    sentences: list[TaggedSentence]

    def entities(self) -> list[Entity]:
        """With offsets into `text`."""
        found, start = [entity for sentence in self.sentences for entity in sentence.entities], self.start
        return (
            [each._replace(start=each.start - start, end=each.end - start) for each in found]
            if start
            else found
        )


class PassageOutput(Output):
    """A format that writes a document at a time."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._held: list[tuple[Window, list[TaggedSentence]]] = []

    @abstractmethod
    def write_passage(self, passage: Passage) -> None: ...

    def write(self, window: Window, sentences: list[TaggedSentence]) -> None:
        if self._held and self._held[-1][0].document != window.document:
            self._write_held()
        if window.last and not self._held:
            self.write_passage(Passage(window.origin, window.text, window.start, sentences))
            return
        self._held.append((window, sentences))
        if window.start + len(window.text) - self._held[0][0].start > MAX_LINE_CHARACTERS:
            message = f"over the limit of {MAX_LINE_CHARACTERS:,} characters for one task."
            raise FileError(window.origin.file, None, f"{message} Split it, or give --uncertain N.")
        if window.last:
            self._write_held()

    def _write_held(self) -> None:
        held, self._held = self._held, []
        text = "".join(window.text for window, _ in held)
        sentences = [sentence for _, part in held for sentence in part]
        self.write_passage(Passage(held[0][0].origin, text, held[0][0].start, sentences))

    def place(self, passage: Passage) -> Fields:
        """Where the passage is from, as far as that is not plain."""
        place: Fields = {"file": passage.origin.file} if self.request.names_files else {}
        if self.request.picked and passage.origin.line:
            place["line"] = passage.origin.line
        if self.request.picked or passage.start:
            place["offset"] = passage.start
        return place


def keep_line_ends() -> None:
    """Windows would turn each \\n into \\r\\n."""
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(newline="")
