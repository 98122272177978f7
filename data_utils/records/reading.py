"""Opens a file of text or of records, by its name or else by its start."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from chaintag.data_utils.archives import opened_zip
from chaintag.data_utils.compression import uncompressed_name
from chaintag.data_utils.records.chunks import Chunk, read_chunks
from chaintag.data_utils.records.delimited import sheet_records
from chaintag.data_utils.records.excel import as_csv, excel_sheets
from chaintag.data_utils.records.json_records import json_records
from chaintag.data_utils.records.names import usual_text_field
from chaintag.data_utils.records.origin import Origin, Records
from chaintag.data_utils.records.parquet import parquet_batches, parquet_rows
from chaintag.data_utils.records.passing import to_json
from chaintag.data_utils.records.text_field import with_texts
from chaintag.data_utils.sources import STDIN, ByteBudget, display_name, read_bytes
from chaintag.errors import FileError

__all__ = ["named_format", "open_input", "with_texts"]

_SUFFIX_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_HEADER = re.compile(r'\ufeff?("?[\w.-]*"?[,;\t])+"?[\w.-]+"?[\r\n]')


def named_format(path: Path) -> str | None:
    """The format that a file's name gives."""
    return _SUFFIX_FORMATS.get(uncompressed_name(path).suffix.lower())


def open_input(
    path: Path,
    encoding: str = "utf-8",
    input_format: str | None = None,
    text_field: str | None = None,
    verbatim: bool = False,
    is_sheet: bool | None = None,
) -> tuple[Records | None, Iterable[Chunk]]:
    """The records of a file, or None and its text.

    With `verbatim`, what stands between records comes too, without fields, so that the `written` parts make
    up the file. `is_sheet` settles that for a file which is no JSON, and whose name gives no format.
    """
    name, found = display_name(path), input_format or named_format(path)
    if found == "parquet":
        return _parquet_records(path, verbatim), ()
    if found == "excel":
        return _excel_records(path, text_field, verbatim), ()
    chunks = read_chunks(path, encoding)
    if found is None:
        first = next(chunks)
        chunks = chain([first], chunks)
        if _JSON_START.match(first.text):
            found = "json"
        elif _starts_with_header(first.text) if is_sheet is None else is_sheet:
            found = "csv"
    if found == "json":
        return json_records(chunks, name, text_field, verbatim), ()
    return (sheet_records(chunks, name, text_field, verbatim), ()) if found == "csv" else (None, chunks)


def _starts_with_header(text: str) -> bool:
    header = _HEADER.match(text)
    return bool(header and usual_text_field(re.split("[,;\t]", header[0])))


def _parquet_records(path: Path, verbatim: bool) -> Records:
    if str(path) == STDIN:
        raise FileError("stdin", None, "Parquet is read from its end, which a pipe lacks. Name the file.")
    for row, fields in enumerate(parquet_rows(parquet_batches(path, name := str(path))), 1):
        yield Origin(name, row, fields, to_json(fields) if verbatim else "")
        if verbatim:
            yield Origin(name, row, None, "\n")


def _excel_records(path: Path, text_field: str | None, verbatim: bool) -> Records:
    name, content = display_name(path), read_bytes(path)
    if b"xl/workbook.xml" not in content:
        raise FileError(
            name, None, "this is no whole .xlsx workbook, or it has a password. Save it as .xlsx or CSV."
        )
    allowance = ByteBudget(name, len(content))
    with opened_zip(name, content, allowance):
        sheets = excel_sheets(name, content, unrounded=True)
    for title, rows in sheets:
        chunks = chain(
            (Chunk(text, False, False) for text in as_csv(rows, allowance)), [Chunk("", False, True)]
        )
        yield from sheet_records(chunks, title, text_field, verbatim, is_table=True)
