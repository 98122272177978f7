"""Every string of a record, and the record as it was written but for some of them."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from chaintag.data_utils.records.content import is_code
from chaintag.data_utils.records.delimited import split_row
from chaintag.data_utils.records.names import is_usual_name
from chaintag.data_utils.records.origin import Origin, Sheet
from chaintag.data_utils.records.passing import to_json

_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


class Cell(NamedTuple):
    text: str
    name: str  # of its column or key; empty in a title, in a header, for a key, and beyond the header
    span: tuple[int, int]  # in the origin's `written`, without quotation marks
    is_quoted: bool

    @property
    def has_words(self) -> bool:
        """False for an id, a number, a date or an address."""
        return not is_code(self.text)


def cells(origin: Origin) -> list[Cell]:
    """The strings in `origin.written`, in order, but for the plain names of columns and fields."""
    if origin.sheet:
        return [cell for cell in _sheet_cells(origin, origin.sheet) if cell.text.strip()]
    found, key = [], ""
    for match in _STRING.finditer(origin.written):
        text = json.loads(f'"{match[1]}"') if "\\" in match[1] else match[1]
        if match[2]:
            key = text
        if text.strip() and not (match[2] and _is_plain_name(text)):  # records may be keyed by a person
            found.append(Cell(text, "" if match[2] else key, match.span(1), True))
    return found


def _is_plain_name(text: str) -> bool:
    return not re.search(r"\s|@|\d{5}", text.strip()) or all(map(is_usual_name, text.split()))


def _sheet_cells(origin: Origin, sheet: Sheet) -> list[Cell]:
    row = split_row(origin.written, sheet)
    if origin.fields is None:
        is_header = origin.written == sheet.header and any(map(is_usual_name, sheet.names))
        kept = [each for each in row if not (is_header and _is_plain_name(each[1]))]
        return [Cell(text, "", span, is_quoted) for span, text, is_quoted in kept]
    if len(sheet.names) == 1 and (line := origin.written.rstrip("\r\n")) == origin.fields[sheet.names[0]]:
        return [Cell(line, sheet.names[0], (0, len(line)), False)]
    names = sheet.names + [""] * len(row)
    return [Cell(text, name, span, quoted) for (span, text, quoted), name in zip(row, names, strict=False)]


def rewritten(origin: Origin, texts: Sequence[str]) -> str:
    """`origin.written`, with these texts in place of those of its `cells`."""
    written, position = origin.written, 0
    parts: list[str] = []
    for cell, text in zip(cells(origin), texts, strict=True):
        if text != cell.text:
            start, end = cell.span
            spelled = (
                _in_sheet(text, cell, origin.sheet) if origin.sheet else _in_json(text, written[start:end])
            )
            parts += written[position:start], spelled
            position = end
    return "".join(parts) + written[position:]


def _in_sheet(text: str, cell: Cell, sheet: Sheet) -> str:
    if cell.is_quoted:
        return text.replace('"', '""')
    is_new = any(mark in text and mark not in cell.text for mark in (sheet.delimiter, "\n", "\r"))
    return '"' + text.replace('"', '""') + '"' if is_new else text


def _in_json(text: str, before: str) -> str:
    """With the escapes that the string had `before`."""
    escapes = {json.loads(f'"{escape}"'): escape for escape in set(_ESCAPE.findall(before))}
    spelled = {
        ord(each): escapes.get(each) or (each if each in before else to_json(each, before.isascii())[1:-1])
        for each in set(text)
    }
    return text.translate(spelled)
