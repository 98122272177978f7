"""Records as both training and tagging read them: the rows of CSV and Parquet, and their text field."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.sources import ByteBudget
from chaintag.errors import FileError
from chaintag.installs import importing_for

TEXT_FIELDS = (
    "text",
    "content",
    "body",
    "sentence",
    "fulltext",
    "rawtext",
    "message",
    "tweet",
    "utterance",
    "review",
    "comment",
    "document",
    "paragraph",
    "abstract",
    "contents",
    "post",
    "article",
    "passage",
    "reviewtext",
    "commenttext",
    "tweettext",
)
DELIMITERS = ",;\t|"
_PARQUET_BATCH_ROWS = 1024
_QUOTED_CELL = re.compile(r'"[^"]*"')


def plain_name(name: str) -> str:
    """A field's name without case, spaces or punctuation: `Sentence #` is `sentence`."""
    return re.sub(r"[\W_]", "", name).lower()


def usual_text_field(names: Iterable[str]) -> str | None:
    """The one of these that has the most usual name for a text."""
    by_plain_name = {plain_name(name): name for name in sorted(names, key=len)[::-1]}
    return next((by_plain_name[usual] for usual in TEXT_FIELDS if usual in by_plain_name), None)


def csv_delimiter(header: str) -> str:
    """What parts the names in this line."""
    return "\t" if "\t" in header.strip() else max(DELIMITERS, key=_QUOTED_CELL.sub("", header).count)


def csv_rows(
    lines: Iterable[str], delimiter: str, file: str, first_line: int = 1, skips_spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the line where it starts. `lines` keep their ends, since a cell may hold some."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = _without_padding(lines) if skips_spaces else lines
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=skips_spaces)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        message = f"the row that starts here is not valid CSV ({error}). Double the quotation marks in a cell"
        raise FileError(file, line, f"{message}, and quote the cell.") from None


def _without_padding(lines: Iterable[str]) -> Iterator[str]:
    """Drop the spaces between a row's last quotation mark and its end."""
    is_in_cell = False
    for line in lines:
        is_in_cell ^= line.count('"') % 2 == 1
        yield line if is_in_cell or not (row := line.rstrip(" \r\n")).endswith('"') else row + "\n"


def parquet_batches(source: Path | BinaryIO, file: str, allowance: ByteBudget | None = None) -> Iterator[Any]:
    """Arrow's record batches, of which only one is in memory."""
    with importing_for(f"Reading the Parquet file {file}"):
        import pyarrow
        from pyarrow.parquet import ParquetFile
    try:
        with ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as table:
            if allowance:  # a run of equal values takes next to no room in the file
                groups = map(table.metadata.row_group, range(table.num_row_groups))
                columns = [group.column(at) for group in groups for at in range(group.num_columns)]
                allowance.take(sum(max(each.num_values, each.total_uncompressed_size) for each in columns))
            yield from table.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False)
    except (pyarrow.ArrowException, OSError) as error:
        raise FileError(file, None, f"this is no whole Parquet file ({error}). Copy it again.") from None


def parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    for batch in parquet_batches(path, str(path)):
        yield from batch.to_pylist()
