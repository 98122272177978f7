"""The records of text in JSON: objects, strings or rows, alone or inside an object that wraps them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.records.chunks import Chunk
from chaintag.data_utils.records.content import leaves, value_at, word_count
from chaintag.data_utils.records.header import find_header
from chaintag.data_utils.records.json_text import GAP, Value, json_members, json_values
from chaintag.data_utils.records.names import TEXT_FIELDS, distinct, plain_name
from chaintag.data_utils.records.origin import FieldPath, Fields, Origin, Records, too_long
from chaintag.data_utils.records.passing import exact_value, to_json
from chaintag.errors import FileError
from chaintag.wording import excerpt

Values = Iterator[Value | None]
# Under these keys, web APIs give a page of records.
_PAGE_KEYS = frozenset(("data", "results", "items", "records", "rows", "hits", "value", "values", "docs"))
_STATUS_KEYS = frozenset(("status", "success", "ok", "code", "statuscode", "error", "errors"))
_NESTED = re.compile(r"[\s\ufeff]*\[\s*\[")
_SAMPLE = 25


def json_records(chunks: Iterable[Chunk], name: str, text_field: str | None, verbatim: bool) -> Records:
    opening = next(chunks := iter(chunks))
    first, values = _peek(json_values(chain([opening], chunks), name, verbatim), 1)
    paths: list[FieldPath] = []
    top = first[0] if first else None
    if isinstance(top, list) or (isinstance(top, dict) and not _has_text(top, text_field)):
        first, values = _peek(values, 2)
        is_alone = len(first) == 1
        if isinstance(top, list):
            is_all = is_alone and ".jsonl" not in name.lower() and not _NESTED.match(opening.text)
            is_row = not (is_all and all(type(each) is str for each in top))
            paths = [] if is_row and not any(isinstance(each, dict | list) for each in top[:1]) else [()]
        elif is_alone and _as_table(top) and not verbatim:
            for line, _, written in filter(None, values):
                yield from (Origin(name, line, fields) for fields in _as_table(exact_value(written)))
            return
        else:
            paths = _wrapped_lists(top, is_alone)
    if paths and isinstance(top, dict) and not (is_alone or paths[0][-1].lower() in _PAGE_KEYS):
        values = values if verbatim else (each for value in values for each in _with_parent(value, paths))
    elif paths:
        values = (each for value in values for each in _unwrapped(value, paths, verbatim))
    columns = top.get("columns") if paths and isinstance(top, dict) else None  # pandas' orient="split"
    yield from _records(values, name, columns, text_field, verbatim)


def _peek(values: Values, count: int) -> tuple[list[Any], Values]:
    """The first values, and the stream as it was."""
    seen, found = [], []
    for each in values:
        seen.append(each)
        found += [each[1]] if each and each[1] is not GAP else []
        if len(found) == count:
            break
    return found, chain(seen, values)


def _words(value: Any) -> int:
    """Of the longest text in a string, a row or a record."""
    items = (each for _, each in leaves(value)) if isinstance(value, dict) else value
    return max(
        (word_count(each) for each in ([value] if type(value) is str else items) if type(each) is str),
        default=0,
    )


def _names_text(fields: Any) -> bool:
    return isinstance(fields, dict) and any(
        plain_name(path[-1]) in TEXT_FIELDS and type(value) is str and word_count(value) > 1
        for path, value in leaves(fields)
    )


def _has_text(fields: Fields, text_field: str | None) -> bool:
    """Whether this is surely a record itself."""
    name = text_field or "text"
    if type(fields.get(name)) is str or type(value_at(fields, tuple(name.split(".")))) is str:
        return True
    return not _as_table(fields) and not _wrapped_lists(fields, is_alone=True)


def _wrapped_lists(wrapper: Fields, is_alone: bool) -> list[FieldPath]:
    """Where the records are. An object with a text of its own is a record, unless it is plainly a page."""
    lists = {
        path: [each for each in value[:_SAMPLE] if isinstance(each, str | list | dict)]
        for path, value in leaves(wrapper)
        if isinstance(value, list)
    }
    lists = {path: items for path, items in lists.items() if any(_words(each) > 1 for each in items)}
    pages = [path for path in lists if path[-1].lower() in _PAGE_KEYS]
    is_reply = is_alone and "message" in wrapper and not _STATUS_KEYS.isdisjoint(map(plain_name, wrapper))
    if _names_text(wrapper) and not is_reply:
        return [path for path in pages if is_alone and any(map(_names_text, lists[path]))]
    own = 0 if pages and is_alone else _words(wrapper)
    others = [path for path in lists if is_alone or (own < 2 and any(map(_names_text, lists[path])))]
    return [path for path in pages or others if max(map(_words, lists[path])) > own]


def _as_table(value: Fields) -> list[Fields]:
    """The rows of an object of columns, or of records by their keys, as pandas and `datasets` write them."""
    parts = list(value.values())
    if not parts or {type(part) for part in parts} not in ({list}, {dict}):
        return []
    if type(parts[0]) is list:
        is_columns = len(parts) > 1 and len(set(map(len, parts))) == 1 and max(map(_words, parts)) > 1
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)] if is_columns else []
    if any(part.keys() != parts[0].keys() for part in parts):
        return []
    if all(map(str.isdigit, parts[0])):
        return [{name: column[row] for name, column in value.items()} for row in parts[0]]
    if len(parts) > 1 and any(_words(part) > 1 for part in parts[:_SAMPLE]):
        return [
            dict(zip(distinct([*part, "key"]), [*part.values(), key], strict=True))
            for key, part in value.items()
        ]
    return []


def _unwrapped(value: Value | None, paths: list[FieldPath], gaps: bool) -> Values:
    if value is None or not isinstance(value[1], list if () in paths else dict):
        yield value
    elif () in paths:
        yield from (item for _, item in json_members(value, gaps))
    elif not any(path[0] in value[1] for path in paths) and _words(value[1]) > 1:
        yield value
    else:
        for key, member in json_members(value, gaps):
            if inner := [path[1:] for path in paths if path[0] == key and member[1] is not None]:
                yield from _unwrapped(member, inner, gaps)
            elif gaps:
                yield member[0], GAP, member[2]


def _with_parent(parent: Value | None, paths: list[FieldPath]) -> Values:
    """Each message of a conversation, with the other fields of the conversation."""
    fields = exact_value(parent[2]) if parent and isinstance(parent[1], dict) else {}
    others = {f"parent_{key}": each for key, each in fields.items() if all(key != path[0] for path in paths)}
    for each in _unwrapped(parent, paths, gaps=False):
        if each and each is not parent and isinstance(each[1], dict):
            each = each[0], others | each[1], to_json(others | exact_value(each[2]))
        yield each


def _records(values: Values, name: str, columns: Any, text_field: str | None, verbatim: bool) -> Records:
    first, values = _peek(values, 1)
    header = None
    if not (isinstance(columns, list) and all(type(each) is str for each in columns)):
        columns = []
        if first and isinstance(first[0], list):
            first, values = _peek(values, _SAMPLE)
            rows = [[str(cell) for cell in row] for row in first if isinstance(row, list)]
            if find_header(rows, text_field)[0] == 0:
                header, columns = first[0], rows[0]
    for each in values:
        if each is None:
            yield None
            continue
        line, value, written = each
        if type(value) is dict and len(written) <= MAX_LINE_CHARACTERS:
            yield Origin(name, line, value, written)
        elif value is GAP or value is None or value == header:
            if verbatim:
                yield Origin(name, line, None, written)
        elif len(written) > MAX_LINE_CHARACTERS:
            raise too_long(name, line)
        elif type(value) is str:
            yield Origin(name, line, {"text": value}, written)
        elif type(value) is list:
            numbers = map(str, range(len(columns) + 1, len(value) + 1))
            yield Origin(name, line, dict(zip(distinct([*columns, *numbers]), value, strict=False)), written)
        else:
            raise FileError(name, line, f'{excerpt(value)} is no record. Write {{"text": "..."}}.')
