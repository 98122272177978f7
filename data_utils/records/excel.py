"""Streams the sheets of an Excel workbook, with each cell as Excel shows it."""

import csv
import io
import logging
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, time, timedelta
from functools import cache
from itertools import islice
from typing import Any

from chaintag.data_utils.sources import ByteBudget
from chaintag.errors import FileError
from chaintag.wording import counted

log = logging.getLogger(__name__)

_BATCH_ROWS = 500
# Excel shows these two in the style of each reader's country.
_LOCAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
# xlfmt has English names and digits only: no months or eras of other languages, and no other numerals.
_FOREIGN = re.compile(r"\[\$-(?!F[48]00|x-sys|[0-9A-F]*09\]|en)[^\]]+\].*(mmm|ddd|g|e)|\[(DB|Nat)Num", re.I)
_BARE_STOP = re.compile(r"(?<=[dmy])\.", re.IGNORECASE)  # xlfmt drops it from a date


def excel_sheets(
    name: str, content: bytes, unrounded: bool = False
) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and the rows of each visible sheet. With `unrounded`, no format hides a digit or a time."""
    from openpyxl import load_workbook

    with _reading(name):
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield (title := f"{name}, sheet {sheet.title}"), _rows(sheet, title, unrounded)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it does not know
            yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise FileError(
            name, None, f"this workbook is damaged ({error}). Save it again, or as CSV."
        ) from None


def _rows(sheet: Any, name: str, unrounded: bool) -> Iterator[list[str]]:
    def text(cell: Any) -> str:
        if (value := cell.value) is None or type(value) is str:
            return _plain(value)
        if (shown := _shown(value, cell.number_format)) is None:
            unformatted.append(cell.coordinate)
        return _plain(value) if not shown or (unrounded and _hides(shown, value)) else shown

    unformatted: list[str] = []
    sheet.reset_dimensions()  # some programs declare wrong ones
    if any(style.numFmtId for style in sheet.parent._cell_styles):
        rows = (_trimmed(list(map(text, row))) for row in sheet.rows)
    else:  # bare values come faster than cells
        rows = (_trimmed(list(map(_plain, row))) for row in sheet.values)
    while True:
        with _reading(name):
            batch = list(islice(rows, _BATCH_ROWS))
        if not batch:
            break
        yield from batch
    if unformatted:
        cells = ", ".join(unformatted[:5]) + ", ..." * (len(unformatted) > 5)
        log.info(f"{name}: {counted(len(unformatted), 'cell')} read by value, not as Excel shows it: {cells}")


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


@cache
def _usable(number_format: str) -> str | None:
    usual = _LOCAL_FORMATS.get(number_format, number_format)
    return None if _FOREIGN.search(usual) else _BARE_STOP.sub(r"\\.", usual)


def _shown(value: Any, number_format: str) -> str | None:
    if number_format.lower() in ("general", "@"):  # where the column's width decides, all digits count
        return _plain(value)
    from xlfmt import format_value

    with suppress(ArithmeticError, ValueError, TypeError):
        if usable := _usable(number_format):
            shown = format_value(value / timedelta(1) if isinstance(value, timedelta) else value, usable)
            return None if shown.startswith("##") else shown.strip()
    return None


def _plain(value: Any) -> str:
    if type(value) is str and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    if value is None or type(value) in (str, int):
        return "" if value is None else str(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < 1e15 else f"{value:.0f}"  # Excel keeps 15 digits
    return str(value).upper() if isinstance(value, bool) else str(value)


def _hides(shown: str, value: Any) -> bool:
    if isinstance(value, datetime):
        return shown.count(":") < (2 if value.second else value.time() != time())
    digits = re.sub(r"\D", "", _plain(value).partition("e")[0]).strip("0")
    return type(value) in (int, float) and digits not in re.sub(r"\D", "", shown)


def as_csv(rows: Iterable[Sequence[Any]], allowance: ByteBudget) -> Iterator[str]:
    """Some rows at a time, none shorter than those above it."""
    rows, width = iter(rows), 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        width, text = max(width, *map(len, batch)), io.StringIO()
        is_even = min(map(len, batch)) == width
        csv.writer(text).writerows(
            batch if is_even else ([*row, *[None] * (width - len(row))] for row in batch)
        )
        allowance.take(text.tell())
        yield text.getvalue()
