"""Column formats with a fixed layout: CoNLL-U, and the CoNLL-2012 files of OntoNotes."""

from collections import Counter
from collections.abc import Iterator
from sys import intern

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Span
from chaintag.data_utils.formats.columns import (
    BLANKS,
    MAX_TITLE_LINES,
    NEWDOC,
    WORD_PART,
    Layout,
    sample_rows,
    split_on_blanks,
)
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.entity_layers import Layer, which_layer
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.table import Table, interned
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.schemes import to_tags
from chaintag.data_utils.tag_spellings import looks_like_entity_tag
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

CONLLU_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_MISC = CONLLU_NAMES.index("misc")
CONLL2012_START = "#begin document"
_CONLL2012_NAMES = (
    "document",
    "part",
    "id",
    "word",
    "pos",
    "parse",
    "lemma",
    "frameset",
    "sense",
    "speaker",
    "ner",
)


def _is_conllu(file: DataFile) -> bool:
    """Ten numbered columns, or more where none of the further ones holds entity tags."""
    if all(
        len(split_on_blanks(row)) < len(CONLLU_NAMES) or not row.lstrip()[0].isdigit()
        for row in sample_rows(file.lines, 20)
    ):
        return False
    layout = Layout(file.lines)
    further_tags = any(index >= len(CONLLU_NAMES) for index in layout.entity_columns)
    has_heads = all(row[6].isdigit() or row[6] == "_" for row in layout.rows[:20] if len(row) > 6)
    return layout.numbered and layout.width >= len(CONLLU_NAMES) and has_heads and not further_tags


def _blocks(lines: list[str], raw: RawCorpus) -> Iterator[tuple[list[str], list[int]]]:
    """The rows of each sentence and their line numbers. Marks the documents in `raw` on the way."""
    rows: list[str] = []
    numbers: list[int] = []
    for number, line in enumerate(lines, 1):
        if line and line[0] != "#" and not line.isspace():
            rows.append(line)
            numbers.append(number)
            continue
        is_mark = line.startswith(CONLL2012_START) or NEWDOC.match(line)
        if rows and (is_mark or not line.strip()):
            yield rows, numbers
            rows, numbers = [], []
        if is_mark:
            raw.start_document()
    if rows:
        yield rows, numbers


def _read_conllu(data: DataFile, options: ReadOptions) -> RawCorpus:
    lines, file = data.lines, data.name
    layout = Layout(lines)
    width = max(layout.width, len(CONLLU_NAMES))
    table = Table(file, width, CONLLU_NAMES)
    words = table.find(options.word_column or "form", "--word-column")
    keys = _entity_keys(Counter(row[_MISC] for row in layout.rows if len(row) > _MISC))
    column, _, key = ("upos" if options.column is None else str(options.column)).partition(":")
    if column.lower() not in CONLLU_NAMES and not column.lstrip("-").isdigit() and f"{column}=" in data.text:
        column, key = "misc", column
    elif options.column is None and keys and all(row[3] == "_" for row in layout.rows):
        column = "misc"
    tags = table.find(column, "--column")
    raw = table.raw
    for rows, numbers in _blocks(lines, raw):
        kept: list[int] = []
        for row, number in zip(rows, numbers, strict=True):
            cells = row.split("\t")
            if len(cells) != width:
                cells = layout.split(row.strip(BLANKS))
            if len(cells) != width:
                message = f"{excerpt(row)} has {counted(len(cells), 'column')}, and CoNLL-U has {width}."
                raise FileError(file, number, f"{message} Separate them by tabs, with _ for an empty one.")
            if cells[0] == "1" and kept:
                raise FileError(file, number, "a new sentence starts here. Put an empty line before it.")
            if cells[0].isdigit() or not WORD_PART.fullmatch(cells[0]):
                raw.tokens.append(intern(cells[words]))
                raw.tags.append(UNLABELLED if cells[tags] == "_" else intern(cells[tags]))
                kept.append(number)
        raw.end_sentence(kept)
    source = table.describe(tags) + (_take_entities_from_misc(raw, key) if tags == _MISC else "")
    if raw.tags and set(raw.tags) == {UNLABELLED}:
        raise raw.error_at(0, f"{table.describe(tags)} is empty throughout. Choose another with --column.")
    raw.notes.append(f"CoNLL-U, words from {table.describe(words)}, tags from {source}")
    if keys and tags != _MISC:
        raw.notes.append("the MISC column holds entities; --column misc reads those")
    return raw


def _attributes(cell: str) -> dict[str, str]:
    """Those of `SpaceAfter=No|NE=B-PER`. A tag may also stand without a key."""
    return {key: value for key, _, value in (part.rpartition("=") for part in cell.split("|"))}


def _entity_keys(cells: Counter[str]) -> dict[str, Counter[str]]:
    """The keys of MISC that hold entity tags, with how often each tag stands."""
    values: dict[str, Counter[str]] = {}
    for cell, count in cells.items():
        for key, value in _attributes(cell).items() if cell not in ("_", UNLABELLED) else ():
            values.setdefault(key, Counter())[value] += count
    return {
        key: tags
        for key, tags in values.items()
        if 10 * sum(count for tag, count in tags.items() if looks_like_entity_tag(tag)) > 8 * tags.total()
    }


def _take_entities_from_misc(raw: RawCorpus, key: str) -> str:
    """Replace whole cells by the values of one key. Returns what the note adds."""
    cells = Counter(raw.tags)
    keys = _entity_keys(cells)
    if not key and len(keys) > 1:
        tagged = {name: tags - Counter({OUTSIDE: tags[OUTSIDE]}) for name, tags in keys.items()}
        layers = (
            Layer(f"misc:{name}", tags.total(), {tag[2:] for tag in tags}) for name, tags in tagged.items()
        )
        raise which_layer(raw.file, layers)
    if not key and not keys:
        return ""
    key = key or next(iter(keys))
    # Where O is never written, a token without the key is outside.
    missing = OUTSIDE if key in keys and OUTSIDE not in keys[key] else UNLABELLED
    tags = {cell: missing if cell == UNLABELLED else _attributes(cell).get(key, missing) for cell in cells}
    raw.tags[:] = map(tags.__getitem__, raw.tags)
    return key and f", key {key}"


def _is_conll2012(file: DataFile) -> bool:
    return any(
        line.startswith(CONLL2012_START) for line in file.head.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    )


def _read_conll2012(data: DataFile, options: ReadOptions) -> RawCorpus:
    lines, file = data.lines, data.name
    table = Table(file, len(_CONLL2012_NAMES), _CONLL2012_NAMES)
    for block, numbers in _blocks(lines, table.raw):
        rows = [split_on_blanks(row)[: len(_CONLL2012_NAMES)] for row in block]
        for row, number in zip(rows, numbers, strict=True):
            if len(row) < len(_CONLL2012_NAMES):
                message = f"{counted(len(row), 'column')}, but CoNLL-2012 has its entities in column 11."
                raise FileError(file, number, f"{message} Add the missing columns.")
        spans = _bracketed_spans([row[-1] for row in rows], numbers, file)
        for row, tag in zip(rows, to_tags(spans, len(rows), "iob2"), strict=True):
            row[-1] = tag
        table.add_sentence(list(map(interned, rows)), numbers)
    raw = table.select(options, default_tags=len(_CONLL2012_NAMES) - 1)
    if set(raw.tokens) == {"[WORD]"}:
        raise raw.error_at(0, "this is a skeleton file, with [WORD] for every word. Use the *_conll files.")
    return raw


def _bracketed_spans(cells: list[str], numbers: list[int], file: str) -> list[Span]:
    """Entities written as `(ORG*`, `*`, `*)`, or `(ORG)` for one token."""
    spans = []
    start, label = 0, ""
    for position, cell in enumerate(cells):
        opened = cell.strip("(*)") if cell.startswith("(") else ""
        is_known = cell in ("*", "*)", f"({opened})", f"({opened}*", f"({opened}*)") and "(" not in opened
        if not is_known or (opened and label) or (cell.endswith(")") and not (opened or label)):
            message = f"{excerpt(cell)} does not fit. An entity is (ORG), or runs from (ORG* to *), unnested."
            raise FileError(file, numbers[position], message)
        if opened:
            start, label = position, opened
        if cell.endswith(")"):
            spans.append(Span(start, position + 1, label))
            label = ""
    if label:
        raise FileError(file, numbers[start], f"this {label} is never closed. Write *) on its last token.")
    return spans


CONLLU = Format("conllu", _is_conllu, _read_conllu)
CONLL2012 = Format("conll2012", _is_conll2012, _read_conll2012)
