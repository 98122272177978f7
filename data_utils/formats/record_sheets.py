"""CSV and TSV with a text a row, and its spans or its lists of tokens and tags written into cells."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from chaintag.data_utils.formats.annotated_text import Place
from chaintag.data_utils.formats.cell_values import parse_cell
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.markup import find_markup
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.records import read_records
from chaintag.data_utils.formats.sentence_lines import find_separator
from chaintag.data_utils.formats.string_shapes import are_entities
from chaintag.data_utils.formats.table import WORD_NAME, is_header
from chaintag.data_utils.formats.token_shapes import Record, are_entity_tags, as_tags
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.chunks import chunks_of
from chaintag.data_utils.records.content import word_count
from chaintag.data_utils.records.delimited import records_of
from chaintag.data_utils.records.names import is_usual_name, plain_name, usual_text_field
from chaintag.data_utils.tag_spellings import looks_like_entity_tag

_SAMPLE_ROWS = 50
_QUOTED_CELL = re.compile(r'=""\w+""')  # the markup in a cell has attributes


def _is_structured(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return 2 * sum(not isinstance(parse_cell(cell), str) for cell in filled) >= len(filled) > 0


def _holds_tag_sequences(cells: list[str]) -> bool:
    sequences = [as_tags(cell) for cell in cells if " " in cell.strip() or "," in cell]
    return 2 * sum(map(are_entity_tags, sequences)) > sum(map(bool, cells))


def _holds_records(file: DataFile) -> bool:
    is_one_column = bool(usual_text_field([file.head.partition("\n")[0]]))
    is_quoted = bool(_QUOTED_CELL.search(file.head))
    is_named = is_quoted or {".csv", ".tsv"} & file.suffixes
    if not (is_one_column or (file.may_be_sheet and (file.sheet.header or is_named))):
        return False
    names = file.sheet.names
    columns = {name: [row[at] for row in file.first_rows if at < len(row)] for at, name in enumerate(names)}
    prose = [name for name, cells in columns.items() if sum(map(word_count, cells)) > 2.5 * len(cells)]
    if not file.sheet.header or len(names) < 2:
        widths = {len(row) for row in file.first_rows if row[1:] or " " in row[0].strip()}
        is_even = is_one_column or widths == {len(names)}
        if not (prose and is_even and (is_one_column or is_named)):
            return False
        return any(map(_is_structured, columns.values())) or (
            (is_quoted or file.sheet.delimiter != "\t") and any(map(find_markup, columns.values()))
        )
    if "annotation_id" in names:
        return True
    plain = [
        name for name, cells in columns.items() if not (_is_structured(cells) or _holds_tag_sequences(cells))
    ]
    words = [cell for name in plain if WORD_NAME.fullmatch(plain_name(name)) for cell in columns[name]]
    if len(plain) < len(columns):
        return not (is_header(plain) and 2 * sum(" " in word.strip() for word in words) < len(words))
    is_header_row = any(map(is_usual_name, names)) and not any(sign in "".join(names) for sign in "[{<")
    if (
        is_header_row
        and file.first_rows
        and not is_header(names)
        and not any(columns.get(usual_text_field(names) or "", "?"))
    ):
        return True  # its texts are missing
    if not prose or not is_header_row or find_separator(file.head.split("\n")):
        return False
    # A token's row may repeat its sentence, and so may an entity's.
    others = {name: cells for name, cells in columns.items() if name not in prose}
    if any(2 * sum(map(looks_like_entity_tag, cells)) > len(cells) for cells in others.values()):
        return False
    tokens = [cells for name, cells in others.items() if WORD_NAME.fullmatch(plain_name(name))]
    texts = list(dict.fromkeys(columns[prose[0]]))
    return not tokens or (len(texts) > 1 and are_entities(tokens[0], (), " ".join(texts)))


def _records(file: DataFile) -> Iterator[tuple[Place, Record]]:
    rows = [
        (each.line, each.fields) for each in records_of(chunks_of(file.text), file.name, file.sheet) if each
    ]
    top = [cell for cell in (rows[0][1] or {}).values() if cell.strip()] if rows[1:] else []
    is_title = len(top) == 1 and not any(sign in top[0] for sign in "[{<\n") and not file.sheet.header
    if is_title and (rows[1][0] or 0) > (rows[0][0] or 0) + 1:  # above an empty row
        del rows[0]
    structured = {}
    for name in filter(None, file.sheet.names):
        filled = (cell for _, cells in rows if cells and (cell := cells.get(name, "")).strip())
        structured[name] = _is_structured(list(islice(filled, _SAMPLE_ROWS)))
    for line, cells in rows:
        assert line and cells
        yield Place(line), {name: _value(cells.get(name, ""), each) for name, each in structured.items()}


def _value(cell: str, is_structured: bool) -> Any:
    if not cell.strip():
        return None
    return parse_cell(cell) if is_structured else cell


def _read(file: DataFile, options: ReadOptions) -> RawCorpus:
    return read_records(_records(file), file.name, options)


RECORD_SHEET = Format("csv", _holds_records, _read)
