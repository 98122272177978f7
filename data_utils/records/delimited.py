"""Streams the rows of CSV and TSV, and makes records of them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, count
from typing import Any

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.records.chunks import Chunk, end_of_whole_lines, whole_lines
from chaintag.data_utils.records.content import is_code
from chaintag.data_utils.records.header import HEAD_CHARACTERS, HEAD_LINES, find_sheet
from chaintag.data_utils.records.names import distinct
from chaintag.data_utils.records.origin import Origin, Records, Sheet, too_long
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

Row = tuple[int, list[str], str]  # the line where it starts, its cells, and how it is written
FENCE = "```"
QUOTING = (
    'Put a cell with the separator, a line break or a quotation mark in quotes, and write the mark as "".'
)


def sheet_rows(chunks: Iterable[Chunk], name: str, sheet: Sheet, quoted: bool = True) -> Iterator[Row | None]:
    """The rows below the header, and None wherever the input pauses."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    dialect: dict[str, Any] = {
        "delimiter": sheet.delimiter,
        "skipinitialspace": sheet.is_padded,
        "quoting": quoting,
    }
    head = sheet.title + sheet.header
    text, to_skip, retry_at, number = "", len(head), 0, len(whole_lines(head)) + 1
    is_simple = True  # so far, each row is one line
    for chunk in chunks:
        text, to_skip = text + chunk.text[to_skip:], max(0, to_skip - len(chunk.text))
        if len(text) < retry_at and not chunk.final and not chunk.paused:
            continue
        end = end_of_whole_lines(text, chunk.final)
        lines, done = whole_lines(text[:end]), 0
        with suppress(csv.Error):
            if is_simple and len(rows := list(csv.reader(lines, strict=True, **dialect))) == len(lines):
                yield from zip(count(number), rows, lines)
                done = len(lines)
        is_simple = done == len(lines) or '"' not in text
        while done < len(lines):
            first, reader = done, csv.reader(lines[done:], strict=True, **dialect)
            try:
                for cells in reader:
                    if (stop := first + reader.line_num) == done + 1:
                        yield number + done, cells, lines[done]
                    elif _are_rows(lines[done:stop], sheet):
                        raise csv.Error("a quotation mark swallows the next rows")
                    else:
                        yield number + done, cells, "".join(lines[done:stop])
                    done = stop
            except csv.Error as error:
                taken = lines[done : first + reader.line_num]
                is_open = str(error) == "unexpected end of data" and not chunk.final
                if is_open and not (len(taken) > 50 and _are_rows(taken, sheet)):
                    break
                if not (mended := _mended(taken, sheet)):
                    message = f"the row that starts here is not valid CSV ({error}). {QUOTING}"
                    raise FileError(name, number + done, message) from None
                yield number + done, mended[0], "".join(taken[: mended[1]])
                done += mended[1]
        text, number = "".join(lines[done:]) + text[end:], number + done
        if len(text) > MAX_LINE_CHARACTERS:
            raise too_long(name, number)
        retry_at = min(2 * len(text), MAX_LINE_CHARACTERS + 1)  # keeps the time linear
        if chunk.paused:
            yield None


def _mended(lines: list[str], sheet: Sheet) -> tuple[list[str], int] | None:
    """The cells of a row whose quotation marks break the rules, and how many of these lines it takes."""
    found = split_row("".join(lines), sheet)
    if not _are_rows(lines, sheet) and all(is_quoted or cell[:1] != '"' for _, cell, is_quoted in found):
        return [cell for _, cell, _ in found], len(lines)  # only spaces follow a closing mark
    if sheet.delimiter == "\t" or (len(sheet.names) == 1 and len(lines) == 1):
        # Many programs quote nothing, and then a quotation mark is text like any other.
        return lines[0].rstrip("\r\n").split(sheet.delimiter), 1
    return None


def _are_rows(lines: list[str], sheet: Sheet) -> bool:
    """Whether the lines that a pair of quotation marks joins are whole rows, each by itself."""
    rows = [line.split(sheet.delimiter) for line in lines if line.strip()]
    if sheet.is_table or sheet.width < 2 or len(rows) < 2 or any(len(row) != sheet.width for row in rows):
        return False
    # Text has commas of its own, but seldom an id before or after one in every line.
    ids = (all(is_code(cell) and cell.strip().isalnum() for cell in each) for each in zip(*rows, strict=True))
    return sheet.delimiter == "\t" or any(ids)


def split_row(written: str, sheet: Sheet) -> list[tuple[tuple[int, int], str, bool]]:
    """For each cell of a row: where it stands, without its quotation marks; its value; whether it has any."""
    row, found, start = written.rstrip("\r\n"), [], 0
    pattern = _cell_pattern(sheet.delimiter, sheet.is_padded)
    while start <= len(row) and (cell := pattern.match(row, start)):
        is_quoted = cell[1] is not None
        value = cell[1].replace('""', '"') if is_quoted else cell[2]
        found.append((cell.span(1 if is_quoted else 2), value, is_quoted))
        start = cell.end() + 1
    return found


@cache
def _cell_pattern(delimiter: str, is_padded: bool) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    return re.compile(" *" * is_padded + rf'(?:"((?:[^"]++|"")*+)" *(?={mark}|\Z)|([^{mark}]*))')


def sheet_records(
    chunks: Iterable[Chunk], name: str, text_field: str | None, verbatim: bool = False, is_table: bool = False
) -> Records:
    chunks, head = iter(chunks), Chunk("", False, False)
    for chunk in chunks:
        head = chunk._replace(text=head.text + chunk.text)
        lines = head.text.count("\n") or head.text.count("\r")
        if lines > HEAD_LINES or len(head.text) > (HEAD_CHARACTERS if lines > 2 else MAX_LINE_CHARACTERS):
            break
        if chunk.paused and _has_a_row(head.text, text_field):
            break
    if verbatim and head.text.startswith("\ufeff"):
        yield Origin(name, 1, None, "\ufeff")
    head = head._replace(text=head.text.removeprefix("\ufeff"))
    sheet = find_sheet(head.text, text_field, is_table)
    yield from records_of(chain([head], chunks), name, sheet, verbatim)


def _has_a_row(head: str, text_field: str | None) -> bool:
    sheet = find_sheet(head.removeprefix("\ufeff"), text_field)
    return bool(sheet.header) and "\n" in head[len(sheet.title + sheet.header) + 1 :] and head[-1] == "\n"


def records_of(chunks: Iterable[Chunk], name: str, sheet: Sheet, verbatim: bool = False) -> Records:
    """A short row lacks its last fields. `verbatim` also gives the lines that are no records."""
    names, header = sheet.names, [cell for _, cell, _ in split_row(sheet.header, sheet)]
    row_number = len(list(csv.reader(whole_lines(sheet.title + sheet.header))))
    if verbatim:
        for number, written in enumerate(filter(None, [*whole_lines(sheet.title), sheet.header]), 1):
            yield Origin(name, number, None, written, sheet)
    width = len(names)
    for row in sheet_rows(chunks, name, sheet):
        if row is None:
            yield None
            continue
        line, cells, written = row
        if sheet.is_table:
            line = row_number = row_number + 1
        if len(cells) == width and cells[0].strip() and cells != header:
            fields = dict(zip(names, cells))  # noqa: B905  the keyword would cost a tenth of the time
        elif _is_no_record(cells, header, sheet):
            fields = None
        elif len(cells) <= width:
            fields = dict(zip(names, cells, strict=False))
        elif width == 1 and not sheet.is_table and (sheet.width == 1 or "".join(cells[1:]).strip()):
            fields = {names[0]: written.rstrip("\r\n")}
        else:
            extra = {str(at): cell for at, cell in enumerate(cells[width:], width + 1) if cell.strip()}
            if (
                not (verbatim or sheet.is_table)
                and len(cells) > len(header)
                and (extra or _is_pushed(cells, sheet))
            ):
                raise wrong_width(name, line, written, len(cells), len(header) or width)
            fields = dict(zip(distinct([*names, *extra]), [*cells[:width], *extra.values()], strict=True))
        if fields or verbatim:
            yield Origin(name, line, fields, written, sheet)


def _is_no_record(cells: list[str], header: list[str], sheet: Sheet) -> bool:
    """An empty row, the end of a Markdown block, or the header again, where files were joined."""
    if len(cells) == len(sheet.names) == 1 and not sheet.is_table:
        return False
    return "".join(cells).strip() in ("", FENCE) or cells == header


def _is_pushed(cells: list[str], sheet: Sheet) -> bool:
    """Whether an unquoted comma may have pushed the end of a text into the next column."""
    *others, last = cells[: len(sheet.names)]
    return len(cells) > sheet.width and bool(last) and not all(map(is_code, others))


def wrong_width(name: str, line: int | None, written: str, cells: int, width: int) -> FileError:
    found = f"{excerpt(written.rstrip())} has {counted(cells, 'cell')}"
    return FileError(name, line, f"{found} where other rows have {width}. {QUOTING}")
