"""From a path to the text files in it: an archive gives its members, and a table becomes CSV or JSON."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.archives import ZIP_STARTS, opened_zip
from chaintag.data_utils.compression import compression_of, decompressing
from chaintag.data_utils.file_names import NOT_DATA, file_pair, fold_pairs, is_data
from chaintag.data_utils.formats.data_file import DataFile
from chaintag.data_utils.formats.docbin import docbin_as_json, is_docbin
from chaintag.data_utils.formats.record_sheets import RECORD_SHEET
from chaintag.data_utils.formats.spreadsheets import TOKEN_SHEET
from chaintag.data_utils.formats.unsupported import refuse_binary
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.excel import as_csv, excel_sheets
from chaintag.data_utils.records.parquet import PARQUET_START, parquet_batches, parquet_rows
from chaintag.data_utils.records.passing import to_json
from chaintag.data_utils.sources import ByteBudget, TextDecoder, display_name, read_bytes
from chaintag.errors import FileError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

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
        if is_docbin(name):
            yield docbin_as_json(name, content, allowance, self.options.column)
        elif content.startswith(PARQUET_START):
            yield _parquet_as_text(name, content, allowance, names_numbers=self.options.labels is None)
        elif content.startswith(ZIP_STARTS):
            with opened_zip(name, content, allowance) as archive:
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
        sheets = [_as_csv(title, rows, allowance) for title, rows in excel_sheets(name, content)]
        sheets = [sheet for sheet in sheets if sheet.text.strip(",\r\n")]
        tagged = [
            sheet for sheet in sheets if RECORD_SHEET.recognises(sheet) or TOKEN_SHEET.recognises(sheet)
        ]
        chosen = tagged or sheets[:1]
        for sheet in sheets:
            if not any(sheet is each for each in chosen):
                self.left_out.setdefault("no words with tags", []).append(sheet.name)
        return chosen


def _as_csv(name: str, rows: Iterable[Sequence[Any]], allowance: ByteBudget) -> DataFile:
    return DataFile(name, "".join(as_csv(rows, allowance)), counts_rows=True)


def _parquet_as_text(name: str, content: bytes, allowance: ByteBudget, names_numbers: bool) -> DataFile:
    batches = parquet_batches(io.BytesIO(content), name, allowance, names_numbers)
    first = next(batches, {})
    batches = chain([first], batches)
    if not any({list, dict} & set(map(type, column)) for column in first.values()):
        rows = chain.from_iterable(zip(*batch.values(), strict=True) for batch in batches)
        return _as_csv(name, chain([list(first)], rows), allowance)
    lines = []
    for row in parquet_rows(batches):
        lines.append(to_json(row))
        allowance.take(len(lines[-1]))
    return DataFile(name, "\n".join(lines))
