"""A file as the readers take it, and what a reader declares about its format."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.chunks import chunks_of
from chaintag.data_utils.records.delimited import sheet_rows
from chaintag.data_utils.records.header import HEAD_CHARACTERS, delimiters_in, find_sheet
from chaintag.data_utils.records.origin import Sheet
from chaintag.data_utils.sources import split_lines, unix_lines
from chaintag.errors import FileError

_SAMPLE_ROWS = 50
_CONLL_START = re.compile(r"(# [^\t\n]*=[^\t\n]*\n)+1\t|-DOCSTART-[ \t]")


@dataclass
class DataFile:
    name: str  # for messages
    text: str  # with its own line ends, which offsets may count
    has_byte_order_mark: bool = False
    labels: "DataFile | None" = None  # the other file of a pair
    counts_rows: bool = False  # made from a table, where a row is no line

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(unix_lines(self.text), self.name)

    @cached_property
    def head(self) -> str:
        """Enough of the text to tell its format."""
        return unix_lines(self.text[:HEAD_CHARACTERS])

    @cached_property
    def may_be_sheet(self) -> bool:
        """A quick test, since finding the layout takes long."""
        return bool(delimiters_in(self.head)) and not _CONLL_START.match(self.head)

    @cached_property
    def sheet(self) -> Sheet:
        """Its layout, if it is a spreadsheet."""
        return find_sheet(self.text, is_table=self.counts_rows)

    @cached_property
    def first_rows(self) -> list[list[str]]:
        """The cells of the first rows below the header, as far as they are valid."""
        rows: list[list[str]] = []
        with suppress(FileError):
            found = filter(None, sheet_rows(chunks_of(self.text), self.name, self.sheet))
            rows += (cells for _, cells, _ in islice(found, _SAMPLE_ROWS) if any(cells))
        return rows

    @property
    def suffixes(self) -> set[str]:
        return set(PurePath(self.name.lower()).suffixes[-2:])


class Format(NamedTuple):
    name: str | None  # its value of --input-format, which several may share
    recognises: Callable[[DataFile], object]
    read: Callable[[DataFile, ReadOptions], RawCorpus]
