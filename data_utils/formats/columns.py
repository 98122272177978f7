"""Column files: one token a line, cells split by tabs or spaces, an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from sys import intern

from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.sentence_breaks import suggest_sentence_ends
from chaintag.data_utils.formats.table import WORD_NAME, Table, interned, is_header
from chaintag.data_utils.limits import MAX_COLUMNS
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.names import plain_name
from chaintag.data_utils.tag_spellings import looks_like_entity_tag
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

DOCSTART = "-DOCSTART-"
NEWDOC = re.compile(r"#\s*newdoc\b(?!\t)|###MEDLINE:")
BLANKS = " \t"  # `str.split` and `str.strip` would also take no-break spaces and U+0085
WORD_PART = re.compile(r"\d+[-.]\d+")  # the id of a multiword range or an empty node
MAX_TITLE_LINES = 8
_KNOWN_ROWS = 50_000
_DOCSTART_LINE = re.compile(f"\ufeff?{DOCSTART}([ \t]|$)")
_METADATA = re.compile(r"#\s*[\w.:-]+( id)? =( |$)|# (newdoc|newpar)\b")
_REMARK = re.compile(r"#+ \S|##+[^#\s]")  # where a sentence may start, unless a tag follows
_LABEL_STUDIO = " -X- _ "  # between a word and its tag, whose type may hold spaces


def sample_rows(lines: list[str], count: int = 400) -> list[str]:
    """The first lines that are surely no comments, marks or sentence breaks."""
    rows = (line.rstrip(BLANKS) for line in lines if line.strip() and not line.startswith(("#", DOCSTART)))
    return list(islice(rows, count))


def split_on_blanks(line: str) -> list[str]:
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _commonest_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. A tie goes to the later rows."""
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return widths.most_common(1)[0] if widths else (2, 0)


class Layout:
    """How the rows of one file are cut, judged by the first few hundred."""

    def __init__(self, lines: list[str]) -> None:
        sample = sample_rows(lines) or [line.rstrip(BLANKS) for line in lines[:1000] if line.strip()]
        by_tabs, by_blanks = [line.split("\t") for line in sample], list(map(split_on_blanks, sample))
        (tab_width, tab_rows), (blank_width, blank_rows) = map(_commonest_width, (by_tabs, by_blanks))
        # Cells aligned with runs of tabs, or split by tabs and spaces alike, are regular only by blanks.
        spaced = (
            blank_width > tab_width and sum(" " in row[-1].strip(" ") for row in by_tabs) == len(sample) > 4
        )
        aligned = blank_rows > tab_rows and (2 * tab_rows < len(sample) or blank_width < tab_width)
        self.separator = "\t" if tab_rows and not aligned and not spaced else " "
        self.width, rows = (tab_width, by_tabs) if self.separator == "\t" else (blank_width, by_blanks)
        self.rows = rows = [row for row in rows if len(row) == self.width]
        self.separator_fits = 2 * len(rows) > len(sample)
        self.last_cells = Counter(row[-1].strip(" ") for row in rows)
        self.entity_columns = [
            index
            for index, cells in enumerate(zip(*rows, strict=True))
            if 2 * sum(n for cell, n in Counter(cells).items() if looks_like_entity_tag(cell.strip(' "')))
            > len(rows)
        ]
        ids = [row[0] for row in rows if not WORD_PART.fullmatch(row[0])]
        self.numbered = self.width > 2 and 10 * sum(map(str.isdigit, ids)) > 9 * len(ids)

    def split(self, line: str) -> list[str]:
        return line.split("\t") if self.separator == "\t" and "\t" in line else split_on_blanks(line)

    def looks_like_tag(self, cell: str) -> bool:
        return looks_like_entity_tag(cell) or cell.isupper() or cell == "#"

    def is_comment(self, line: str, in_sentence: bool) -> bool:
        """Whether a line that starts with `#` is a comment, and not the token `#` or `#tag`."""
        if self.numbered or (_METADATA.match(line) and "\t" not in line):
            return True
        cells = self.split(line)
        is_remark = not in_sentence and _REMARK.match(line)
        if len(cells) == 1:
            return bool(is_remark) or (not in_sentence and not any(map(str.isalnum, line)))
        if is_remark and "\t" not in line and (self.separator == "\t" or line.startswith("##")):
            is_tag = cells[-1] in self.last_cells or looks_like_entity_tag(cells[-1])
            return not is_tag or len(cells) not in (2, self.width)
        if is_remark and "\t" in line and " " in cells[0].strip(" "):
            last = cells[-1].strip(" ")
            return last not in self.last_cells and (" " in last or not looks_like_entity_tag(last))
        if self.separator == "\t" and "\t" in line:
            return len(cells) != self.width and cells[0] == "#" and not in_sentence
        if cells[-1] in self.last_cells or looks_like_entity_tag(cells[-1]):
            return len(cells) > self.width + 1
        if len(cells) != self.width:
            return len(cells) > self.width or not (in_sentence or self.looks_like_tag(cells[-1]))
        if self.separator == "\t":
            return True
        return cells[0] == "#" and not in_sentence and not self.looks_like_tag(cells[-1])

    def is_title(self, line: str, stands_alone: bool) -> bool:
        """Whether a line above the data is a title, and not a token whose tag is missing or misspelt."""
        cells = self.split(line)
        if any(map(looks_like_entity_tag, cells[1:])) or self.last_cells[cells[-1].strip(" ")] > 1:
            return False
        if self.separator == "\t" and "\t" not in line:
            return len(cells) > 1 or stands_alone
        if len(cells) != self.width:
            return len(cells) > self.width or stands_alone or (len(cells) > 1 and not cells[-1].isupper())
        return self.entity_columns[-1:] == [self.width - 1] and cells[-1][1:].islower()

    def names_columns(self, cells: list[str]) -> bool:
        """Whether a line above the data is a header: by its names, or since none of its cells is a tag."""
        if len(cells) < self.width or any(looks_like_entity_tag(cell.strip('"')) for cell in cells):
            return False
        has_words = any(WORD_NAME.fullmatch(plain_name(cell)) for cell in cells)
        if len(cells) > self.width or len(self.entity_columns) < (1 if has_words else 2):
            return is_header(cells)
        return is_header(cells) or all(
            sum(row[at] == cells[at] for row in self.rows) <= 1 for at in self.entity_columns
        )

    def repair(self, line: str) -> list[str]:
        """The cells of a row that a plain split gets wrong, or none if they are in doubt."""
        cells = self.split(line)
        if self.separator == "\t" and len(cells) > self.width:
            cells = [cell for cell in cells if cell.strip(" ")]
        missing = self.width - len(cells)
        if missing == 1 and line[0] == " " and "\t" not in line:
            return ["", *cells]  # the token is empty, or a space
        if missing > 0 and len(cells) > 1:
            if (
                self.entity_columns == [self.width - 1]
                and looks_like_entity_tag(cells[-1])
                and not self.numbered
            ):
                return [*cells[:-1], *[""] * missing, cells[-1]]  # the word and its tag, without features
            if "\t" in line and self.separator == "\t":
                return [
                    *cells,
                    *[""] * missing,
                ]  # if the tag is among the empty cells, that is reported later
        is_nested = self.width - 1 in self.entity_columns and self.width < len(cells) <= MAX_COLUMNS
        if is_nested and all(map(looks_like_entity_tag, cells[self.width - 1 :])):
            return cells
        if missing < 0 and "\t" in line and self.entity_columns:
            extra_is_tag = any(map(looks_like_entity_tag, cells[self.width :]))
            return [] if extra_is_tag else cells[: self.width]  # a remark beside the tag
        return [] if missing else cells

    def row_error(self, line: str) -> str:
        cells = len(self.split(line))
        if not self.last_cells or not (self.separator_fits or self.entity_columns):
            return (
                f"{excerpt(line)} is not a word and its tag. Write one token a line, then a tab and its tag."
            )
        found = f"{excerpt(line)} has {counted(cells, 'column')} where other rows have {self.width}"
        if cells < self.width:
            return f"{found}, so a tag is missing. Add it, or write ? for a token that is not labelled."
        return f"{found}. Remove what is extra; if a word or a tag holds a space, separate columns by tabs."


def _preamble(lines: list[str], layout: Layout) -> tuple[int, list[str]]:
    """How many lines of title and header stand above the data, and the names in the header."""
    head = [line.rstrip(BLANKS) for line in lines[: MAX_TITLE_LINES + 1]]
    end = 0
    for index, line in enumerate(head[:MAX_TITLE_LINES]):
        cells = layout.split(line.removeprefix("# global.columns = "))
        is_remark = line.startswith("#") and not line.startswith("# global") and not is_header(cells)
        if not is_remark and layout.names_columns(cells):
            return index + 1, cells[: layout.width]
        if not line.strip() or line.startswith("#"):
            continue
        if line.startswith(DOCSTART) or not layout.is_title(line, not "".join(head[index + 1 : index + 2])):
            break
        end = index + 1
    return (end if sample_rows(lines[end : end + 1000], 1) and layout.last_cells.total() > 1 else 0), []


def _add_rows(table: Table, lines: list[str], skipped: int, layout: Layout) -> None:
    separator, width, numbered = layout.separator, layout.width, layout.numbered
    # Most rows repeat an earlier one, but for a token's number in front, and are cut only once.
    known: dict[str, Sequence[str]] = {}
    rows: list[Sequence[str]] = []
    numbers: list[int] = []
    for number, whole_line in enumerate(islice(lines, skipped, None), skipped + 1):
        if numbered:
            index, _, key = whole_line.partition(separator)
            like = known.get(key) if index.isdigit() else None
            row = like and (intern(index), *like[1:])
        else:
            row = known.get(key := whole_line)
        if not row:
            line = whole_line.rstrip(BLANKS)
            first = line[:1]
            is_comment = first == "#" and layout.is_comment(line, bool(rows))
            starts_document = (
                NEWDOC.match(line) if is_comment else first in "-\ufeff" and _DOCSTART_LINE.match(line)
            )
            if starts_document or not line or line.isspace():
                table.add_sentence(rows, numbers)
                rows, numbers = [], []
                if starts_document:
                    table.raw.start_document()
                continue
            if is_comment:
                continue
            cells = line.split(separator)
            is_regular = len(cells) == width and (separator == "\t" or not ("" in cells or "\t" in line))
            cells = cells if is_regular else layout.repair(line)
            if not cells:
                raise FileError(table.raw.file, number, layout.row_error(line))
            table.is_ragged |= len(cells) > width
            is_word_part = numbered and "\t" in line and WORD_PART.fullmatch(cells[0])
            if is_word_part or cells == table.names:  # files joined end to end repeat their header
                continue
            row = interned(cells)
            if len(known) == _KNOWN_ROWS:
                known.clear()
            if is_regular and first != "#":
                known[key] = row
        rows.append(row)
        numbers.append(number)
    table.add_sentence(rows, numbers)


def _read_columns(file: DataFile, options: ReadOptions) -> RawCorpus:
    lines = file.lines
    if (sample := sample_rows(lines, 50)) and all(_LABEL_STUDIO in row and "\t" not in row for row in sample):
        lines = [line.replace(_LABEL_STUDIO, "\t-X-\t_\t") for line in lines]
    layout = Layout(lines)
    skipped, names = _preamble(lines, layout)
    table = Table(file.name, layout.width, names)
    if skipped:
        first = next(line for line in lines if line.strip())
        table.raw.notes.append(f"skipped {counted(skipped, 'line')} of title or header: {excerpt(first)}")
    _add_rows(table, lines, skipped, layout)
    if layout.separator == "\t":
        table.unquote()
    table.split_by_numbers()
    table.split_by_flags()
    raw = table.select(options)
    if not raw.suggested_ends:
        suggest_sentence_ends(raw)
    return raw


COLUMNS = Format("columns", lambda file: True, _read_columns)
