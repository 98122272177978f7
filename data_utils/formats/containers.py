"""From a path to the text files in it: an archive gives its members, and a table becomes CSV or JSON."""

import csv
import io
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.compression import DECOMPRESSION_ERRORS, compression_of, decompressing
from chaintag.data_utils.file_names import NOT_DATA, file_pair, fold_pairs, is_data
from chaintag.data_utils.formats.data_file import DataFile
from chaintag.data_utils.formats.foreign import refuse_binary
from chaintag.data_utils.formats.record_sheets import RECORD_SHEET
from chaintag.data_utils.formats.spreadsheets import TOKEN_SHEET
from chaintag.data_utils.limits import MAX_COLUMNS
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.record_files import parquet_batches
from chaintag.data_utils.sources import ByteBudget, TextDecoder, display_name, read_bytes
from chaintag.errors import ChaintagError, FileError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_PARQUET_START = b"PAR1\x15"
_WORKBOOK = "xl/workbook.xml"


class Unpacker:
    def __init__(self, options: ReadOptions, left_out: dict[str, list[str]]) -> None:
        self.options = options
        self.left_out = left_out  # by reason, as in a folder's listing

    def files(self, path: Path) -> Iterator[DataFile]:
        return self._files(path, file_pair(path), read_bytes, None)

    def _files(
        self,
        path: Path,
        pair: tuple[Path, Path] | None,
        read: Callable[[Path], bytes],
        outer: ByteBudget | None,
    ) -> Iterator[DataFile]:
        if pair and self.options.input_format in (None, "brat"):
            text, labels = (self._decoded(str(each), read(each)) for each in pair)
            text.labels = labels
            yield text
            return
        name, content = display_name(path), read(path)
        refuse_binary(name, content)
        allowance = outer or ByteBudget(name, len(content))
        if content.startswith(_PARQUET_START):
            yield _parquet_as_text(name, content, allowance, names_numbers=self.options.labels is None)
        elif content.startswith(_ZIP_STARTS):
            with _opened_zip(name, content, allowance) as archive:
                if _WORKBOOK in archive.namelist():
                    yield from self._sheets(name, content, allowance)
                elif outer:
                    raise FileError(name, None, "this is an archive in an archive. Unzip both first.")
                else:
                    yield from self._members(Path(name), archive, allowance)
        else:
            file = self._decoded(name, content)
            del content
            yield file

    def _decoded(self, name: str, content: bytes) -> DataFile:
        text = TextDecoder(name, self.options.encoding).decode(content)
        return DataFile(name, text.removeprefix("\ufeff"), text.startswith("\ufeff"))

    def _members(self, root: Path, archive: "ZipFile", allowance: ByteBudget) -> Iterator[DataFile]:
        members: dict[Path, ZipInfo] = {}
        for member in archive.infolist():
            parts = [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".")]
            if all(map(is_data, parts)):
                members |= {} if member.filename.endswith("/") else {root.joinpath(*parts): member}
            elif not member.filename.endswith("/"):
                self.left_out.setdefault(NOT_DATA, []).append(member.filename)

        def read(path: Path) -> bytes:
            if path not in members:
                raise FileError(path, None, "the archive lacks this half of a pair of files. Add it.")
            with archive.open(members[path]) as packed:
                if compression_of(path):
                    return allowance.read(decompressing(packed, path))
                return packed.read(members[path].file_size)  # a member may hold more than it declares

        files, unpaired = fold_pairs(sorted(members))
        for path, reason in unpaired.items():
            self.left_out.setdefault(reason, []).append(path.relative_to(root).as_posix())
        for path in files:
            yield from self._files(path, file_pair(path, members.__contains__), read, allowance)

    def _sheets(self, name: str, content: bytes, allowance: ByteBudget) -> list[DataFile]:
        """The sheets that hold tagged data, or else the first, for its reader to say what it lacks."""
        sheets = [
            _as_csv(f"{name}, sheet {title}", rows, allowance) for title, rows in _excel_rows(name, content)
        ]
        sheets = [sheet for sheet in sheets if sheet.text.strip(",\r\n")]
        tagged = [
            sheet for sheet in sheets if RECORD_SHEET.recognises(sheet) or TOKEN_SHEET.recognises(sheet)
        ]
        chosen = tagged or sheets[:1]
        for sheet in sheets:
            if not any(sheet is each for each in chosen):
                self.left_out.setdefault("no words with tags", []).append(sheet.name)
        return chosen


@contextmanager
def _opened_zip(name: str, content: bytes, allowance: ByteBudget) -> Iterator["ZipFile"]:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                allowance.take(member.file_size)
                # Python can bound what comes out of these two methods only.
                if (
                    member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    or member.flag_bits & 1
                ):
                    raise FileError(
                        name, None, "this archive has a password or a rare compression. Unzip it first."
                    )
            yield archive
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, *DECOMPRESSION_ERRORS) as error:
        raise FileError(
            name, None, f"this zip archive is cut short or damaged ({error}). Copy it again."
        ) from None


def _excel_rows(name: str, content: bytes) -> list[tuple[str, list[list[Any]]]]:
    """The title and the cells of each visible sheet."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def cells(row: Sequence[Any], number: int) -> list[Any]:
        if (
            len(row) > MAX_COLUMNS
            and row.count(None) - row[:MAX_COLUMNS].count(None) < len(row) - MAX_COLUMNS
        ):
            raise FileError(name, number, f"over the limit of {MAX_COLUMNS} columns. Write one token a row.")
        kept = [
            unescape(cell) if isinstance(cell, str) else _as_excel_shows(cell) for cell in row[:MAX_COLUMNS]
        ]
        while kept and kept[-1] is None:
            kept.pop()
        return kept

    sheets = []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that it does not know
            for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs declare wrong ones
                    sheets.append(
                        (sheet.title, [cells(row, number) for number, row in enumerate(sheet.values, 1)])
                    )
    except ChaintagError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise FileError(
            name, None, f"this workbook is damaged ({error}). Save it again, or as CSV."
        ) from None
    return sheets


def _as_excel_shows(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _as_csv(name: str, rows: Iterable[Sequence[Any]], allowance: ByteBudget) -> DataFile:
    width = max(map(len, rows), default=0) if isinstance(rows, list) else 0
    text = io.StringIO()
    write = csv.writer(text).writerow
    for row in rows:
        allowance.take(write([*row, *[None] * (width - len(row))]))
    return DataFile(name, text.getvalue(), counts_rows=True)


def _parquet_as_text(name: str, content: bytes, allowance: ByteBudget, names_numbers: bool) -> DataFile:
    batches = parquet_batches(io.BytesIO(content), name, allowance)
    first = next(batches, None)
    if first is None:
        return DataFile(name, "")
    rows = (row for batch in chain([first], batches) for row in batch.to_pylist())
    if not any(field.type.num_fields for field in first.schema):
        return _as_csv(name, chain([first.schema.names], (list(row.values()) for row in rows)), allowance)
    classes = _class_names(first.schema.metadata or {}) if names_numbers else {}
    dumps = partial(json.dumps, ensure_ascii=False, default=str)
    lines = []
    for row in rows:
        for field, names in classes.items():
            if isinstance(row.get(field), list):
                row[field] = [names.get(number, number) for number in row[field]]
        lines.append(dumps(row))
        allowance.take(len(lines[-1]))
    return DataFile(name, "\n".join(lines))


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Hugging Face stores the names of a column's integer tags in the file."""
    try:
        features = json.loads(metadata.get(b"huggingface", "{}"))["info"]["features"]
        inner = {
            field: each[0] if isinstance(each, list) else each.get("feature")
            for field, each in features.items()
        }
        return {
            field: dict(enumerate(each["names"])) for field, each in inner.items() if "names" in (each or ())
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
