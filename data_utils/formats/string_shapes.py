"""Finds entities that a record gives as strings, without offsets, as LLMs write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.formats.annotated_text import RawSpan
from chaintag.data_utils.formats.span_shapes import LABEL_NAME, may_hold_spans
from chaintag.data_utils.records.names import plain_name

Row = dict[str, str]  # one entity's strings, by their keys or their positions

_ENTITIES = re.compile(
    r"(named|extracted|gold)?(entit(y|ies)|ents|spans|mentions|ner|slots|annotations?)(list)?"
)
_STRING = re.compile(
    r"(entity|span|mention|surface|slot)?(text|word|string|value|name|form|term|phrase|token)s?"
    r"|entit(y|ies|at|ät|é)|entida(d|de)|mentions?|span|surface|texto|实体"
)
_LABEL = re.compile(
    rf"entitygroup|ner|slot(name)?|polarity|tipo|typ|etiqueta|类[型别]|тип|{LABEL_NAME.pattern}"
)
_LAST_LABELS = ("<key>", "<0>", "<1>", "<left>", "<right>", "<item>", "<cell>", "entity", "name")
_FROM_CELLS = ("<cell>", "<left>", "<right>")
_PAIR = re.compile(
    r"(.+?)(?: <> | -+>? |\s*[:\uff1a]\s*(?!//))(.+?)(?: <> .*)?|(.+?) ?[(\[]([^()\[\]]+)[)\]]"
)
_NOTHING = frozenset(("", "none", "null", "n/a", "nan", "-", "[]", "not found", "not mentioned"))
_NO_TEXT = re.compile(r"system.*|schema|options|.*description.*|reasoning|explanation")
_MAX_DEPTH = 6


@lru_cache(maxsize=1024)
def _role(key: str) -> str:
    name = plain_name(key)
    return "label" if _LABEL.fullmatch(name) else "string" if _STRING.fullmatch(name) else ""


def names_entities(key: str) -> bool:
    return bool(_ENTITIES.fullmatch(plain_name(key)))


def is_entity_row(keys: Iterable[str]) -> bool:
    """Whether these are the keys of one entity, with a string and a label."""
    return {"label", "string"} <= set(map(_role, keys))


def texts_of(record: dict[str, Any], field: str = "") -> str:
    """All of a record that may be its text, in lower case. A prompt that names the labels is none."""
    skipped = (field, "instruction" if record.get("input") else "")
    values = (each for name, each in record.items() if name not in skipped and not _NO_TEXT.fullmatch(name))
    inner = (each for value in values for each in (value.values() if isinstance(value, dict) else [value]))
    tokens = record["tokens"] if field != "tokens" and _are_values(record.get("tokens")) else []
    return (
        "\n".join([*(each for each in inner if isinstance(each, str)), " ".join(map(str, tokens))])
        .strip()
        .lower()
    )


def are_entities(strings: Sequence[Any], labels: Iterable[Any], text: str) -> bool:
    """Whether these are a text's entities and not its tokens: none is O, and they cover little of it."""
    if any(str(label) in (OUTSIDE, "o", "0") for label in labels):
        return False
    found = [string for string in map(str, strings) if string in text]
    return 2 * len(found) > len(strings) and 4 * len("".join(found).replace(" ", "")) < 3 * len(
        text.replace(" ", "")
    )


def spell_out(spans: list[RawSpan], text: str) -> bool:
    """Whether these strings follow one another in the text, as its tokens do."""
    return len(spans) > 3 and "".join(str(span.quote) for span in spans).lower() in "".join(text.split())


def rows_of(value: Any, text: str, in_list: bool = False, depth: int = 0) -> Iterator[Row]:
    """Each entity in a field. Which of a row's strings is the label is settled later, for the whole file."""
    if depth > _MAX_DEPTH:
        return
    if type(value) in (str, int):
        yield from _string_rows(str(value), text, in_list)
    elif isinstance(value, list):
        if in_list and 2 <= len(value) <= 3 and all(isinstance(each, str) for each in value[:2]):
            yield {"<0>": value[0], "<1>": value[1]}
        else:
            yield from (row for item in value for row in rows_of(item, text, True, depth + 1))
    elif isinstance(value, dict):
        roles = [_role(key) for key in value if key != "name" or is_entity_row(value)]
        holders = [
            key for key, each in value.items() if names_entities(key) and isinstance(each, list | dict)
        ]
        is_flat = all(_are_values(value[key]) for key in holders)
        if is_flat and any(roles) and (in_list or (all(roles) and "label" in roles)):
            yield from _object_rows(value)
        elif holders:
            yield from (row for key in holders for row in rows_of(value[key], text, False, depth + 1))
        else:  # {"PER": ["Ada"]}, or {"Ada": "PER"}
            for key in filter(may_hold_spans, value):
                rows = rows_of(value[key], text, False, depth + 1)
                yield from ({"<key>": key} | row for row in rows)


def _are_values(value: Any) -> bool:
    return isinstance(value, list) and all(type(each) in (str, int) for each in value)


def _object_rows(value: dict[str, Any]) -> Iterator[Row]:
    """An object is one entity, unless it lists several: under one label, or beside a list of labels."""
    columns = {key: each if isinstance(each, list) else [each] for key, each in value.items()}
    columns = {key: each for key, each in columns.items() if each and _are_values(each) and each != [""]}
    for at in range(max((len(each) for key, each in columns.items() if _role(key) == "string"), default=1)):
        yield {key: str(each[min(at, len(each) - 1)]) for key, each in columns.items()}


def _string_rows(value: str, text: str, in_list: bool) -> Iterator[Row]:
    """`Ada`, `Ada|Bo`, `Ada (PER), Oslo (LOC)` or `PER: Ada, Bo; LOC: Oslo`."""
    is_whole = in_list or value.lower() in text or len(value) > 10_000
    for part in [value] if is_whole else re.split(r"[|;\n\uff1b]", value):
        pieces = [] if in_list else re.split(r", ?", part)
        for piece in pieces if pieces[1:] and all(map(_PAIR.fullmatch, pieces)) else [part]:
            piece = piece.strip().removeprefix("- ")
            if piece.lower() not in text and len(piece) < 1000 and (pair := _PAIR.fullmatch(piece)):
                left, right = (each.strip() for each in pair.groups() if each)
                yield from [{"<left>": left, "<right>": right}] * (right.lower() not in _NOTHING)
            elif piece.lower() not in _NOTHING:
                yield {"<item>" if in_list else "<cell>": piece}


def string_spans(values: list[tuple[Any, str]], default: str | None) -> list[list[RawSpan]] | None:
    """The spans in one field of each record, given with its texts. None unless most of them are in those.

    `default` is the label of strings that have none.
    """
    rows = [list(rows_of(value, text)) for value, text in values]
    shapes: dict[tuple[str, ...], list[tuple[Row, str]]] = defaultdict(list)
    for its_rows, (_, text) in zip(rows, values, strict=True):
        for row in filter(None, its_rows):
            shapes[tuple(row)].append((row, text))
    layouts = {keys: _layout(keys, examples) for keys, examples in shapes.items()}
    spans = [
        [span for row in its_rows if row for span in _spans(row, *layouts[tuple(row)], default)]
        for its_rows in rows
    ]
    quotes = [
        (span.quote or "", text) for found, (_, text) in zip(spans, values, strict=True) for span in found
    ]
    return spans if 5 * sum(quote.lower() in text for quote, text in quotes) > 3 * len(quotes) else None


def _layout(keys: tuple[str, ...], examples: list[tuple[Row, str]]) -> tuple[str | None, str | None, bool]:
    """The key of the string, that of the label, and whether commas part several strings."""

    def rank(key: str) -> tuple[bool, bool, bool, int, int]:
        found = sum(all(each in text for each in _parts(row[key].lower())) for row, text in examples)
        is_short = sum(len(row[key]) for row, _ in examples) < 60 * len(examples)
        distinct = len({row[key] for row, _ in examples})
        return 2 * found > len(examples), _role(key) == "string", is_short, found, distinct - (key == "<key>")

    labels = [key for key in keys if _role(key) == "label"]
    label = min(labels, key=len, default=None)
    string = max((key for key in keys if key not in labels), key=rank, default=None)
    if string is None or (label and not _role(string) and (labels[1:] or not rank(string)[0])):
        return None, None, False  # a label with nothing under it, or the two labels of a relation
    if string == "<key>" and "<left>" in keys:  # what looked like a pair was a string that the text lacks
        string = "<right>"
    label = label or next((key for key in _LAST_LABELS if key in keys and key != string), None)
    are_lists = string in _FROM_CELLS and any(
        row[string].lower() not in text and all(each in text for each in _parts(row[string].lower()))
        for row, text in examples
    )
    return string, label, are_lists


def _parts(string: str) -> list[str]:
    return [part for each in re.split("[,\uff0c\u3001]", string) if (part := each.strip())]


def _spans(
    row: Row, string: str | None, label: str | None, are_lists: bool, default: str | None
) -> list[RawSpan]:
    if string is None or row[string].strip().lower() in _NOTHING:
        return []
    name = row[label].strip() if label else default
    its_label = int(name) if name and name.isdecimal() and len(name) < 9 else name or None
    return [
        RawSpan(None, None, its_label, each) for each in (_parts(row[string]) if are_lists else [row[string]])
    ]
