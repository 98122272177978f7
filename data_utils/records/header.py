"""Finds the delimiter, the title and the header of a spreadsheet, from its first rows."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import dropwhile, islice
from typing import NamedTuple

from chaintag.data_utils.records.chunks import LINE, whole_lines
from chaintag.data_utils.records.content import is_code, is_structure, word_count
from chaintag.data_utils.records.names import TEXT_FIELDS, distinct, is_usual_name, plain_name
from chaintag.data_utils.records.origin import Sheet
from chaintag.data_utils.tag_spellings import looks_like_entity_tag

HEAD_CHARACTERS, HEAD_LINES = 30_000, 200  # the layout is judged by so much of a file
_DELIMITERS = "\t;|,"  # the rarer in text, the earlier
_TITLE_ROWS, _SAMPLE_ROWS = 20, 25
_DECLARED = re.compile(r'\s*"?sep=([^"\r\n])"?[\r\n]')  # Excel's hint


class _Reading(NamedTuple):
    """The first rows, cut at one delimiter."""

    delimiter: str
    rows: list[list[str]]
    starts: list[int]  # the line of each row and of the end, from 0
    header: int | None
    score: int
    width: int
    share: float  # of the rows below the header that have its width


def find_sheet(head: str, text_field: str | None = None, is_table: bool = False) -> Sheet:
    """The layout of the file that starts with `head`. A row with `text_field` in it counts as a header."""
    lines = whole_lines(head[:HEAD_CHARACTERS])[:HEAD_LINES]
    if len(head) > HEAD_CHARACTERS and len(lines) < 3:  # a header is never cut
        lines = [line[0] for line in islice(LINE.finditer(head), 3)]
    declared = _DECLARED.match(head)
    given = "," if is_table else declared and declared[1]
    readings = [_read(lines, each, text_field) for each in given or delimiters_in("".join(lines))]
    best = max(readings, key=_rank, default=None)
    if best is None or not (given or _has_columns(best, text_field)):
        best = _read(lines, "\0", text_field)  # one column, where a comma is part of the text
    if best.header is None:
        starts = (
            at for at, row in enumerate(best.rows) if len(row) >= min(2, best.width) and row[:1] != ["sep="]
        )
        first = next(starts, 0)
        end, names = first, [str(column + 1) for column in range(best.width)]
    else:
        first, end = best.header, best.header + 1
        names = [cell.strip() for cell in best.rows[first]]
        while not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in best.rows[end:]):
            names.pop()
        names[1:] = [name or str(column) for column, name in enumerate(names[1:], 2)]
    title, header = ("".join(lines[best.starts[a] : best.starts[b]]) for a, b in ((0, first), (first, end)))
    top = header or "".join(lines[best.starts[end] :][:1])
    is_padded = not is_table and top.count(f"{best.delimiter} ") == top.count(best.delimiter) > 0
    width = max(best.width, _usual_width(best.rows[end:], best.width))
    return Sheet(
        best.delimiter.strip("\0") or ",", title, header, distinct(names), width, is_padded, is_table
    )


def delimiters_in(head: str) -> list[str]:
    top = "".join(head.split("\n", _TITLE_ROWS)[:_TITLE_ROWS])
    return [each for each in _DELIMITERS if each in top]


def _rank(reading: _Reading) -> tuple[bool, float, int]:
    fits = reading.share if reading.width > 1 else -1
    is_whole = reading.header is not None or len(next(filter(any, reading.rows), [])) == reading.width
    return (
        reading.delimiter == "\t" and fits >= 0.8 and is_whole,
        fits + (reading.header is not None) / 2,
        reading.score,
    )


def _has_columns(reading: _Reading, text_field: str | None) -> bool:
    if reading.width < 2 or reading.delimiter == "\t":
        return reading.width > 1
    top = next(filter(any, reading.rows), [])
    if len(top) == 1 and plain_name(top[0]) in (*TEXT_FIELDS, plain_name(text_field or "text")):
        return reading.score > 3  # a title such as "Review", or the header of one column?
    return reading.header is not None or reading.share >= 0.75


def _read(lines: list[str], delimiter: str, text_field: str | None) -> _Reading:
    rows, starts = [], [0]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in islice(reader, _TITLE_ROWS + _SAMPLE_ROWS):
            rows.append(cells)
            starts.append(reader.line_num)
    header, score = find_header(rows, text_field)
    below = [row for row in rows[0 if header is None else header + 1 :] if any(row)]
    width = _usual_width(below, 1) if header is None else len(rows[header])
    if header is None:  # a title may stand above the rows all the same
        below = list(dropwhile(lambda row: len(row) < min(2, width), below))
    share = sum(len(row) == width for row in below) / len(below) if below else 1
    return _Reading(delimiter, rows, starts, header, score, width, share)


def _usual_width(rows: list[list[str]], otherwise: int) -> int:
    widths = Counter(len(row) for row in reversed(rows) if any(row)).most_common(2)
    is_clear = len(widths) == 1 or (widths and (widths[0][1] > widths[1][1] or otherwise == 1))
    return widths[0][0] if is_clear else otherwise


def find_header(rows: list[list[str]], text_field: str | None = None) -> tuple[int | None, int]:
    """The row that reads most like names for the rows below it, and its score. None if all read like data."""
    rows = [[cell.strip() for cell in row] for row in rows]
    best, best_score = None, 0
    above: list[int] = []  # how many cells each row has filled
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if not (filled := sum(map(bool, row))):
            continue
        as_wide = sum(count >= filled for count in above)
        if filled == 1 and as_wide > 1 + (not any(rows[index - 1])):
            continue  # far down a single column
        if as_wide < 2 or any(is_usual_name(cell) or cell == text_field for cell in row):
            below = [each for each in rows[index + 1 : index + _SAMPLE_ROWS] if any(each) and each != row]
            # A title has fewer cells than a header. Anything else above one may be data.
            score = _row_score(row, below, text_field) - bool(above) - min(as_wide**2, 6) * (filled > 1)
            if score > best_score:
                best, best_score = index, score
        above.append(filled)
    return best, best_score


def _row_score(row: list[str], below: list[list[str]], text_field: str | None) -> int:
    names = list(filter(None, row))
    if names == [str(number) for number in range(len(names))]:
        return 3  # as pandas names columns
    score = 0
    for at in range(max(len(row), _usual_width(below, 1))):
        cell, column = "".join(row[at : at + 1]), [each[at] for each in below if any(each[at : at + 1])]
        if cell:
            is_given = text_field and not cell.isdigit() and plain_name(cell) == plain_name(text_field)
            score += _cell_score(cell, column) + (5 if is_given and cell not in column else 0)
        elif at and 2 * len(column) > len(below):
            score -= 4 if len(names) == 1 else 1
    return score


def _cell_score(cell: str, column: list[str]) -> int:
    """Positive for a name, negative for one more value of this column."""

    def mostly(found: int) -> bool:
        return 3 * found >= 2 * len(column) > 0

    holds_tags = mostly(sum(map(looks_like_entity_tag, column)))
    if is_structure(cell) or (holds_tags and looks_like_entity_tag(cell)):
        return -4
    if is_code(cell) and any(map(str.isdigit, cell)):
        is_number = not cell[0].isalpha()
        if _form(cell) in map(_form, column) or (is_number and not column):
            return -4
        if is_number:
            return -1
    if cell in column or (is_usual_name(cell) and mostly(sum(map(is_usual_name, column)))):
        return -2
    if _is_full_name(cell) and not is_usual_name(cell) and mostly(sum(map(_is_full_name, column))):
        return -3
    holds_values = holds_tags or mostly(sum(is_code(each) or is_structure(each) for each in column))
    score = 2 * is_usual_name(cell)
    if cell.endswith(("?", ":")):  # a question of a survey
        return score + 1 + holds_values - 2 * mostly(sum(each.endswith(cell[-1]) for each in column))
    if is_code(cell) and (len(cell) > 15 or "@" in cell) and holds_values:
        return score - 2
    if (words := word_count(cell)) > 4 or (words > 1 and cell.endswith((".", "!", "。"))):
        return score + (1 if holds_values and not any(map(str.isdigit, cell)) else -2)
    if holds_values:
        return score + 2
    is_shorter = mostly(sum(len(each) > 2 * len(cell) and word_count(each) > words + 1 for each in column))
    return score + is_shorter + (cell.islower() and words < 2 and mostly(sum(map(_is_capitalised, column))))


def _is_full_name(cell: str) -> bool:
    return 0 < cell.count(" ") < 3 and cell.istitle()


def _is_capitalised(cell: str) -> bool:
    return cell[0].isupper() and not cell.isupper()


def _form(cell: str) -> str:
    """The same for the values of one column. Years also name columns."""
    return "year" if re.fullmatch(r"(19|20)\d\d", cell) else re.sub(r"\d[\d.,]*", "0", cell.lstrip("-"))
