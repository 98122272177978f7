"""`masked`: the input as it was, but for its entities."""

import sys

from chaintag.cli.outputs.base import Output, Request, fields_with_text, keep_line_ends
from chaintag.cli.tag_formats import printable
from chaintag.data_utils.records.cells import cells, rewritten
from chaintag.data_utils.records.content import value_at
from chaintag.data_utils.records.origin import Origin
from chaintag.model.tagging.annotation import TaggedSentence
from chaintag.model.tagging.documents import Window
from chaintag.model.tagging.masking import masked


class Masked(Output):
    """A spreadsheet stays one, and other records are JSON Lines."""

    needs_confidence = False

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        keep_line_ends()
        self._file: str | None = None
        self._parts: list[str] = []  # of a record's text
        self._changed = self._line_is_open = False

    def write(self, window: Window, sentences: list[TaggedSentence]) -> None:
        origin = window.origin
        if origin.file != self._file:
            self._file = origin.file
            self._put("\n" * self._line_is_open)
            if self.request.names_files and (origin.fields is None or origin.sheet):
                self._put(f"==> {printable(origin.file)} <==\n")
            self._put(origin.sheet.title + origin.sheet.header if origin.sheet else "")
        text = masked(window.text, window.sentences, [sentence.tags for sentence in sentences], window.start)
        if origin.fields is None:
            self._put(text)
            return
        self._parts.append(text)
        self._changed |= text != window.text
        if window.last:
            self._put(self._record(origin, "".join(self._parts) if self._changed else None))
            self._parts, self._changed = [], False

    def _put(self, text: str) -> None:
        if text:
            sys.stdout.write(text)
            self._line_is_open = not text.endswith("\n")

    def _record(self, origin: Origin, text: str | None) -> str:
        """With another text, if one is given."""
        fields, written = origin.fields or {}, origin.written
        if text is not None:
            before = value_at(fields, origin.text_path)
            written = rewritten(
                origin, [text if cell.text == before else cell.text for cell in cells(origin)]
            )
            fields = fields_with_text(origin, text)
        if origin.sheet:
            return written
        return self.record_line(fields, written, {"file": origin.file} if self.request.names_files else {})
