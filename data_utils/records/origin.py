"""A record, with its place and its spelling in the file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.errors import FileError

Fields = dict[str, Any]
FieldPath = tuple[str, ...]  # the keys that lead to a nested value


class NoRecords(FileError):
    """A fault that may mean that the file is prose after all."""


class Sheet(NamedTuple):
    """The layout of a spreadsheet."""

    delimiter: str
    title: str  # the lines above the header, as written
    header: str  # as written; empty if there is none
    names: list[str]  # distinct; without a header, the columns' numbers
    width: int  # of the header or of most rows, empty cells at the end included
    is_padded: bool  # a space follows each delimiter
    is_table: bool  # made from Excel or Parquet, where a row is no line and no cell can spill over


@dataclass(slots=True)
class Origin:
    """A file of text, one record of a file, or what stands between records."""

    file: str
    line: int | None = None  # where the record starts; in Excel and Parquet, its row
    fields: Fields | None = None  # None for all but a record
    written: str = ""  # as it stands in the file
    sheet: Sheet | None = None
    text_path: FieldPath = ()


Records = Iterator[Origin | None]  # None wherever the input pauses


def too_long(name: str, line: int) -> FileError:
    message = f"the record that starts here is over the limit of {MAX_LINE_CHARACTERS:,} characters."
    return FileError(name, line, f"{message} Save a text that long as a file of its own.")
