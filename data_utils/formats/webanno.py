"""WebAnno TSV 3, as INCEpTION exports it: a token a row, and a column for each feature of each layer."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from chaintag.data_utils.corpus import UNLABELLED
from chaintag.data_utils.formats.annotated_text import AnnotatedText, Offsets, Place, RawSpan
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.entity_layers import Layer, which_layer
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.errors import FileError
from chaintag.wording import excerpt

_START = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"([0-9]+)-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t([^\t]*)(?:\t(.*))?")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[([0-9]+)\])?")  # stacked with |, and numbered where needed
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED_BLANKS = {"t": "\t", "n": "\n", "r": "\r"}
_PARTS_OF_SPEECH = "POS.PosValue"
_NO_ENTITIES = re.compile(
    r"(POS|Lemma|Stem|MorphologicalFeatures|SurfaceForm|Token)\..*|.*\.(identifier|iri)"
)
_LONGEST_GAP = 100


class _Row(NamedTuple):
    line: int
    sentence: str
    is_part: bool  # of the token above it
    start: int  # in UTF-16 units
    end: int
    word: str
    cells: dict[str, str]  # by `Layer.feature`, of span layers


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED_BLANKS.get(match[1], match[1]), text) if "\\" in text else text


def _values(cell: str) -> list[tuple[str, str]]:
    """The value of each annotation on a row, `*` if it has none, and its number if it has one."""
    return [] if cell in ("_", "") else _VALUE.findall(cell)


def _columns(declaration: str) -> Iterator[str]:
    """A name for each column of a span layer; "" for the two of a slot, which links to other spans."""
    layer, *features = declaration.strip().removesuffix("|").split("|")
    layer = layer.rpartition(".")[2]
    for feature in features or ["label"]:
        yield "" if "." in feature else f"{layer}.{feature}" if features else layer


def _documents(file: DataFile) -> list[list[_Row]]:
    documents: list[list[_Row]] = [[]]
    columns: list[str] = []
    for number, line in enumerate(file.lines, 1):
        if row := _ROW.fullmatch(line):
            cells = dict(zip(columns, map(str.strip, (row[6] or "").split("\t")), strict=False))
            # INCEpTION writes the token as it is, and other tools escape it. Its offsets tell which.
            is_plain = "\\" not in row[5] or len(row[5].encode("utf-16-le")) == 2 * (
                int(row[4]) - int(row[3])
            )
            word = row[5] if is_plain else _unescaped(row[5])
            documents[-1].append(_Row(number, row[1], bool(row[2]), int(row[3]), int(row[4]), word, cells))
        elif _START in line[:30]:  # files joined end to end
            documents.append([])
            columns = []
        elif line.startswith("#T_SP="):
            columns += _columns(line.removeprefix("#T_SP="))
        elif line.strip() and not line.startswith(("#", '"#')):
            message = (
                "is no row of WebAnno TSV 3, such as 1-2, 4-8 and the token between tabs. Export it again."
            )
            raise FileError(file.name, number, f"{excerpt(line)} {message}")
    return [rows for rows in documents if rows]


def _choose_column(documents: list[list[_Row]], file: str, wanted: int | str | None) -> str | None:
    values: dict[str, list[str]] = {}
    for row in (row for rows in documents for row in rows):
        for column, cell in row.cells.items():
            values.setdefault(column, []).extend(value for value, _ in _values(cell))
    values.pop("", None)
    if wanted is not None:
        names = [name for name in values if str(wanted).lower() in (name.lower(), *name.lower().split("."))]
        names = names[:1] if len(names) == 1 else [name for name in names if not _NO_ENTITIES.fullmatch(name)]
        if len(names) != 1 and values:
            raise FileError(
                file, None, f"--column {wanted} is no single feature. Give one of {', '.join(values)}."
            )
        return names[0] if names else None
    layers = [
        Layer(name, len(found), set(found) - {"*"})
        for name, found in values.items()
        if found and not _NO_ENTITIES.fullmatch(name)
    ]
    layers = [layer for layer in layers if layer.types or "." not in layer.choice] or layers[:1]
    if len(layers) > 1:
        raise which_layer(file, layers)
    return layers[0].choice if layers else _PARTS_OF_SPEECH if values.get(_PARTS_OF_SPEECH) else None


def _annotated_text(rows: list[_Row], column: str, raw: RawCorpus) -> AnnotatedText:
    pieces: list[str] = []
    words: Offsets = []
    lines, sentence_starts = [], []
    extents: dict[tuple[str, str], dict[int, tuple[int, int]]] = {}  # of each annotation, on each token
    token = rows[0]._replace(sentence="", end=0)
    for row in rows:
        if row.is_part and words:
            units = token.word.encode("utf-16-le")
            before, through = (units[: 2 * max(0, edge - token.start)] for edge in (row.start, row.end))
            start, end = (
                words[-1][0] + len(each.decode("utf-16-le", "ignore")) for each in (before, through)
            )
        else:
            gap = min(max(row.start - token.end, 0), _LONGEST_GAP)
            start = (words[-1][1] if words else 0) + gap
            end = start + len(row.word)
            pieces += [" " * gap, row.word]
            words.append((start, end))
            lines.append((start, row.line))
            sentence_starts += [start] * (row.sentence != token.sentence)
            token = row
        for value, number in _values(row.cells.get(column, "")):
            extents.setdefault((value, number or f"line {row.line}"), {})[token.line] = (start, end)
    spans = []
    for (value, _), extent in extents.items():
        label = _unescaped(value) if value != "*" else UNLABELLED if "." in column else column
        raw.tally("span", "without a label read as not labelled", Place(min(extent)), label == UNLABELLED)
        spans.append(RawSpan(extent[min(extent)][0], extent[max(extent)][1], label))
    return AnnotatedText(
        "".join(pieces),
        spans,
        Place(rows[0].line),
        {"id": PurePath(raw.file).stem},
        lines,
        words,
        keeps_tokens=True,
        sentence_starts=sentence_starts,
        convention="characters",
    )


def _read(file: DataFile, options: ReadOptions) -> RawCorpus:
    documents = _documents(file)
    column = _choose_column(documents, file.name, options.column)
    raw = RawCorpus(file.name, notes=[f"WebAnno TSV, tags from {column}"] if column else [])
    for rows in documents:
        if column is None:  # a document that nobody has worked on declares no layer
            raw.tally("document", "left out, with no annotation at all", Place(rows[0].line))
        elif not column.startswith("POS."):
            raw.texts.append(_annotated_text(rows, column, raw))
        else:
            raw.start_document()
            for _, group in groupby((row for row in rows if not row.is_part), lambda row: row.sentence):
                sentence = list(group)
                values = [(_values(row.cells.get(column, "")) or [("*", "")])[0][0] for row in sentence]
                tags = [UNLABELLED if value == "*" else _unescaped(value) for value in values]
                raw.add_sentence([row.word for row in sentence], tags, [row.line for row in sentence])
    return raw


WEBANNO = Format("webanno", lambda file: file.head.lstrip().startswith(_START), _read)
