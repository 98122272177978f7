"""CSV and TSV, one token a row. A sentence-id column, or an empty row, parts the sentences."""

import re
from collections.abc import Iterator
from sys import intern

from chaintag.data_utils.formats.columns import BLANKS, DOCSTART, sample_rows
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.sentence_breaks import suggest_sentence_ends
from chaintag.data_utils.formats.table import Table, interned, is_header
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.chunks import chunks_of
from chaintag.data_utils.records.delimited import FENCE, QUOTING, sheet_rows, split_row, wrong_width
from chaintag.data_utils.records.names import plain_name
from chaintag.data_utils.records.origin import Sheet
from chaintag.data_utils.tag_spellings import looks_like_entity_tag
from chaintag.errors import FileError

_SENTENCE_NAME = re.compile(r"(sentence|sent|utterance|seq|sequence)(id|idx|index|no|nr|num|number)?|sid")
_DOCUMENT_NAME = re.compile(r"(document|doc|article)(id|idx|index|no|nr|num|number|name)?")
# Excel's hint, and a line with one filled cell above an empty row.
_TITLE = re.compile(r"(sep=.\r?\n)?([^,;\n]+ [^,;\n]+[,;]*\r?\n[,;]*\r?\n)?")
_FORMULA = re.compile(r"'*\s*(?![+-][\d.,]+$|-+$)[=+@-].+", re.DOTALL)


def as_text_cell(value: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running a token as a formula."""
    return f"'{value}" if _FORMULA.fullmatch(value) else value


def _from_text_cells(column: list[str]) -> None:
    """Undo `as_text_cell`, in a column that has been through it."""
    risky = set(filter(_FORMULA.fullmatch, set(column)))
    if risky and all(cell[0] == "'" for cell in risky):
        column[:] = [cell[1:] if cell in risky else cell for cell in column]


def _column_named(names: list[str], pattern: re.Pattern[str]) -> int | None:
    return next((index for index, name in enumerate(names) if pattern.fullmatch(plain_name(name))), None)


def _token_sheet(file: DataFile) -> Sheet | None:
    """The layout, if a row is a token. Tabs without a sentence-id column are a column file's."""
    if not file.may_be_sheet:
        return None
    sheet, names = file.sheet, file.sheet.names
    if sheet.header and len(names) > 1:
        has_ids = len(names) > 2 and _column_named(names, _SENTENCE_NAME) is not None
        if sheet.delimiter == "\t":
            if has_ids and (is_header(names) or not sheet.title):
                return sheet
        elif has_ids or is_header(names) or _is_above_tags(file) or file.head.strip() == sheet.header.strip():
            return sheet
    sample = sample_rows(file.head.split("\n"), 100)
    for delimiter in ",;":
        rows = [line for line in sample if delimiter in line and not re.search(r"[^,;][ \t]", line)]
        if 3 * len(rows) > 2 * len(sample):
            return _without_header(sheet._replace(delimiter=delimiter), rows[0], file.text)
    return None


def _is_above_tags(file: DataFile) -> bool:
    rows = [row for row in file.first_rows if len(row) == file.sheet.width]
    return 2 * sum(any(map(looks_like_entity_tag, row)) for row in rows) > len(file.first_rows)


def _without_header(sheet: Sheet, row: str, text: str) -> Sheet:
    title = found[0] if (found := _TITLE.match(text)) else ""
    return sheet._replace(title=title, header="", names=[], width=max(2, len(split_row(row, sheet))))


def _rows(file: DataFile, sheet: Sheet) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line, padded to the sheet's width."""
    text, width = file.text, sheet.width
    if " \n" in text or " \r" in text:
        start = len(sheet.title + sheet.header)
        text = text[:start] + re.sub(r"(?<! ) +(?=[\r\n])", "", text[start:])
    rows = sheet_rows(chunks_of(text), file.name, sheet._replace(is_padded=True), sheet.delimiter != "\t")
    for number, cells, written in filter(None, rows):
        if '"' in written and any("\n" in cell and sheet.delimiter in cell for cell in cells):
            raise FileError(file.name, number, f"a quotation mark opens here and swallows rows. {QUOTING}")
        if len(cells) != width:
            if any(cell.strip() for cell in cells[width:]):
                raise wrong_width(file.name, number, written, len(cells), width)
            is_comment = written.startswith(("# ", FENCE)) and len(cells) < width
            cells = [*([] if is_comment else cells), *[""] * width][:width]
        yield number, cells


def _read_sheet(data: DataFile, options: ReadOptions) -> RawCorpus:
    file = data.name
    sheet = _token_sheet(data) or _without_header(data.sheet, data.head.partition("\n")[0], "")
    header = [cell for _, cell, _ in split_row(sheet.header, sheet._replace(is_padded=True))]
    sheet = sheet._replace(width=len(header) if sheet.header else sheet.width)
    table = Table(file, sheet.width, header if sheet.header else [])
    id_column, document_column = (
        _column_named(sheet.names, name) for name in (_SENTENCE_NAME, _DOCUMENT_NAME)
    )
    sentence_id = document_id = ""
    sentence_ids = set()
    rows: list[tuple[str, ...]] = []
    numbers: list[int] = []
    for number, cells in _rows(data, sheet):
        is_mark = DOCSTART in cells
        if sentence_id and document_column is None and cells[id_column or 0] == sentence_id and not is_mark:
            rows.append(tuple(map(intern, cells)))  # the usual row, which goes on with its sentence
            numbers.append(number)
            continue
        has_token = bool("".join(cells).strip(BLANKS)) and cells != header and not is_mark
        new_document, new_sentence = is_mark, not has_token and id_column is None
        if (
            has_token
            and document_column is not None
            and cells[document_column].strip() not in ("", document_id)
        ):
            document_id, new_document = cells[document_column].strip(), True
        if has_token and id_column is not None and cells[id_column].strip() not in ("", sentence_id):
            sentence_id, new_sentence = cells[id_column].strip(), True
            sentence_ids.add((document_id, sentence_id))
        if new_sentence or new_document:
            table.add_sentence(rows, numbers)
            rows, numbers = [], []
        if new_document:
            table.raw.start_document()
        if has_token:
            rows.append(interned(cells))
            numbers.append(number)
    table.add_sentence(rows, numbers)
    sentences = len(table.raw.sentence_ends)
    if sentences > 2 * len(sentence_ids) > 2 and 3 * sentences > len(table.raw.lines):
        raise FileError(file, None, "the rows of a sentence do not stand together. Sort them by sentence id.")
    if sheet.delimiter == "\t":
        table.unquote()
    for column in table.columns:
        _from_text_cells(column)
    if id_column is None:
        table.split_by_numbers()
    raw = table.select(options)
    if not sentence_ids:
        suggest_sentence_ends(raw)
    return raw


TOKEN_SHEET = Format("csv", _token_sheet, _read_sheet)
