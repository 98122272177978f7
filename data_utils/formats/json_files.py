"""The records in JSON Lines, a JSON array, an object that wraps them, or a list in Python's syntax."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from itertools import count, islice, repeat
from operator import itemgetter
from typing import Any

from chaintag.data_utils.corpus import UNLABELLED
from chaintag.data_utils.formats.annotated_text import Place
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.records import read_records
from chaintag.data_utils.formats.reshaping import from_chat, from_segments
from chaintag.data_utils.formats.review_status import is_task
from chaintag.data_utils.formats.span_shapes import (
    SPAN_FIELDS,
    find_spans,
    is_span,
    is_text_with_spans,
    may_hold_spans,
)
from chaintag.data_utils.formats.string_shapes import (
    are_entities,
    is_entity_row,
    names_entities,
    spell_out,
    string_spans,
    texts_of,
)
from chaintag.data_utils.formats.token_shapes import (
    Record,
    are_entity_tags,
    holds_values,
    lists_by_form,
    usual_lists,
    words_field,
)
from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.chunks import Chunk
from chaintag.data_utils.records.json_text import Value, json_members, json_values
from chaintag.data_utils.records.names import usual_text_field
from chaintag.data_utils.records.passing import with_long_decimals
from chaintag.data_utils.sources import unix_lines
from chaintag.errors import FileError
from chaintag.wording import excerpt

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON_START = re.compile(rf"[\s\[]*+(null,\s*)*+(\{{\s*{_STRING}\s*:|(?<=[\s\[]){_STRING}\s*,\s*[\"\[{{])")
_PYTHON_START = re.compile(r"""(#.*\n|\s)*+(\w+\s*=\s*)?\[\s*(\(\s*u?["']|[\[{]\s*'.*'\s*[,:])""")
_SPLITS = re.compile(r"train(ing)?|dev|val(id(ation)?)?|test", re.IGNORECASE)
_MAX_DEPTH = 7


def _is_json(file: DataFile) -> bool:
    opens = file.head.lstrip()[:1] in ("[", "{")
    is_named = bool({".json", ".jsonl"} & file.suffixes) and not _PYTHON_START.match(file.head)
    return is_named or (opens and bool(_JSON_START.match(file.head)))


def _records(file: DataFile) -> Iterator[tuple[Place, Record]]:
    text = unix_lines(file.text)
    numbers = repeat(0) if "\n" in text.strip() else count(1)  # where all records share a line
    values = filter(None, json_values([Chunk(text, False, True)], file.name))
    return _unwrapped(values, numbers, file.name, 0)


def _unwrapped(
    values: Iterable[Value], numbers: Iterator[int], file: str, depth: int
) -> Iterator[tuple[Place, Record]]:
    for line, value, written in values:
        if isinstance(value, dict) and (_has_words(value) or is_text_with_spans(value) or is_task(value)):
            yield Place(line, next(numbers)), with_long_decimals(value, written)
        elif not _wraps_records(value, depth):
            place = Place(line, next(numbers))
            value = with_long_decimals(value, written) if isinstance(value, dict) else value
            yield from ((place, record) for record in _as_records(value, place, file))
        elif isinstance(value, list):
            items = map(itemgetter(1), json_members((line, value, written)))
            yield from _unwrapped(items, numbers, file, depth + 1)
        else:
            wanted, document = _keys_of_records(value, file, depth), None
            for key, member in json_members((line, value, written)):
                for place, record in _unwrapped([member], numbers, file, depth + 1) if key in wanted else ():
                    document = document or place
                    yield place, {"document": document} | record if key == "sentences" else record


def _keys_of_records(wrapper: Record, file: str, depth: int) -> set[str]:
    keys = [key for key, item in wrapper.items() if _holds_records(item, depth + 1) or _has_text(item)]
    if len(splits := list(filter(_SPLITS.fullmatch, keys))) > 1:
        message = f"this holds the splits {', '.join(splits)}, which must not be mixed. Save each as a file."
        raise FileError(file, None, message)
    return set(keys)


def _has_words(record: Record) -> bool:
    return isinstance(tokens := record.get("tokens"), list) and bool(tokens) and isinstance(tokens[0], str)


def _has_text(value: Any) -> bool:
    return isinstance(value, dict) and bool(
        usual_text_field(k for k, v in value.items() if isinstance(v, str))
    )


def _is_labelled(value: Any, depth: int) -> bool:
    """Whether this is itself a record with tags or spans."""
    record = _as_record(value)
    if record is None or is_span(record):
        return False
    if usual_lists(record, None, None) or is_task(record) or lists_by_form(record, None, None)[2]:
        return True
    if "output" in record and isinstance(record.get("prompt", record.get("input")), str):
        return True
    if " " in str(record.get("text")) and is_entity_row(record.keys() - {"text"}):
        return True  # a row for each entity
    is_named = _has_text(record) or words_field(record, None)
    if not is_named and not any(isinstance(each, str) and " " in each for each in record.values()):
        return False
    fields = [
        (name, each)
        for name, each in record.items()
        if isinstance(each, list | dict) and may_hold_spans(name)
    ]
    if is_named and any(name in SPAN_FIELDS and not each for name, each in fields):
        return True
    found = (
        find_spans(each, name in SPAN_FIELDS)
        for name, each in fields
        if is_named or not _holds_texts(each, depth)
    )
    return any(span.label is not None for spans in found for span in spans) or any(
        _lists_strings(record, name) for name, each in fields if not _holds_texts(each, depth)
    )


def _lists_strings(record: Record, field: str) -> bool:
    """Whether a field lists entities of the record's text, and not sentences or tokens that are objects."""
    text = texts_of(record, field)
    (spans,) = string_spans([(record[field], text)], None) or ([],)
    labels = [span.label for span in spans]
    if names_entities(field) and _has_text(record) and not spell_out(spans, text):
        return bool(spans or _as_record(record[field])) or not _holds_records(record[field], _MAX_DEPTH - 1)
    return are_entities([str(span.quote).lower() for span in spans], labels, text)


def _is_by_text(value: Record) -> bool:
    """`{"Ada left Oslo.": [["Ada", "PER"]]}` has the texts for keys."""
    if not value or " " not in next(iter(value)) or 2 * sum(" " in key for key in value) < len(value):
        return False
    return bool(string_spans([(each, text.lower()) for text, each in islice(value.items(), 50)], None))


def _holds_texts(value: Any, depth: int) -> bool:
    """`{"name": "My data", "examples": [...]}` has a string and spans, yet is no record."""
    items = value.values() if isinstance(value, dict) else value
    return any(_holds_records(item, depth + 2) for item in items)


def _holds_records(value: Any, depth: int) -> bool:
    return (
        depth <= _MAX_DEPTH
        and isinstance(value, list | dict)
        and (_is_labelled(value, depth) or _wraps_records(value, depth))
    )


def _wraps_records(value: Any, depth: int) -> bool:
    if depth > _MAX_DEPTH or not isinstance(value, list | dict):
        return False
    if isinstance(value, list):
        return _as_record(value) is None and any(_holds_records(item, depth + 1) for item in value)
    # The usual records are told at a glance.
    if isinstance(value.get("text"), str) and ("answer" in value or not value.keys().isdisjoint(SPAN_FIELDS)):
        return False
    if isinstance(value.get("tokens"), list) or "annotation_id" in value or _is_labelled(value, depth):
        return False
    if _is_by_text(value):
        return False
    return any(_holds_records(item, depth + 1) for item in value.values())


def _as_record(value: Any) -> Record | None:
    """One form for `[text, spans]`, `[tokens, tags]`, `[[word, tag], ...]` and tokens that are objects."""
    if isinstance(value, dict):
        tokens = value.get("tokens")
        if isinstance(tokens, list) and tokens and isinstance(tokens[0], dict) and "text" not in value:
            return value | (_as_record(tokens) or {})
        is_usual = "answer" in value and "text" in value
        return value if is_usual else from_segments(value) or from_chat(value) or value
    if not isinstance(value, list) or not value:
        return None
    if segmented := from_segments(value):
        return segmented
    if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], list | dict):
        if isinstance(value[1], dict) and value[1] and not is_span(value[1]):
            return {"text": value[0]} | value[1]
        return {"text": value[0], "entities": value[1]}
    if all(map(holds_values, value)) and len(set(map(len, value))) == 1 and isinstance(value[0][-1], str):
        if len(value) == 2 and are_entity_tags(value[1]):
            return {"tokens": value[0], "tags": value[1]}
        if len(value[0]) > 1 and all(isinstance(row[0], str) for row in value):
            return {"tokens": [row[0] for row in value], "tags": [row[-1] for row in value]}
    if all(isinstance(item, dict) for item in value) and not any(
        isinstance(v, list) for v in value[0].values()
    ):
        columns = {key: [item.get(key) for item in value] for key in value[0]}
        if (words := words_field(columns, None)) and not any(" " in str(word) for word in columns[words][:1]):
            if "ner" in columns:  # spaCy writes - where it does not know
                columns["ner"] = [UNLABELLED if tag in ("-", None) else tag for tag in columns["ner"]]
            record = {"tokens": columns.pop(words)} | columns
            return record if lists_by_form(record, None, None)[2] else None
    return None


def _as_records(value: Any, place: Place, file: str) -> list[Record]:
    """The record; or one a row, where it holds a table's columns or a document's sentences."""
    record = {} if value is None or value == [] else _as_record(value)
    if record is None and isinstance(value, list) and isinstance(value[0], dict):
        record = from_segments({"data": value})  # a text without entities, in one segment
    if record is None:
        example = '{"tokens": [...], "tags": [...]} or {"text": "...", "spans": [[0, 3, "PER"]]}'
        raise place.error(file, f"{excerpt(value)} is no record. Write {example}.")
    if _is_by_text(record):
        return [{"text": text, "entities": each} for text, each in record.items()]
    first = next(iter(record.values()), None)
    if isinstance(first, dict) and first and all(str(key).isdigit() for key in first):  # pandas' to_json
        columns = {name: each for name, each in record.items() if isinstance(each, dict)}
        return [{name: each.get(row) for name, each in columns.items()} for row in first]
    if isinstance(record.get("text"), str) or holds_values(record.get("tokens")):
        return [record]
    if (words := words_field(record, None)) and isinstance(record[words][0], list):
        rows = range(len(record[words]))
        lists = {
            name: each for name, each in record.items() if isinstance(each, list) and len(each) == len(rows)
        }
        sentences = [{"document": place} | {name: each[row] for name, each in lists.items()} for row in rows]
        if usual_lists(sentences[0], None, None) or lists_by_form(sentences[0], None, None)[2]:
            return sentences
    return [record]


def _read_json(file: DataFile, options: ReadOptions) -> RawCorpus:
    return read_records(_records(file), file.name, options)


def _read_python(file: DataFile, options: ReadOptions) -> RawCorpus:
    """spaCy's `TRAIN_DATA = [("Ada left.", {"entities": [(0, 3, "PER")]})]`. It is parsed, never run."""
    if len(file.text) > MAX_LINE_CHARACTERS:
        message = f"over the limit of {MAX_LINE_CHARACTERS:,} characters in Python's syntax. Save it as JSON."
        raise FileError(file.name, None, message)
    try:
        (statement,) = ast.parse(unix_lines(file.text).lstrip(" \t")).body
        items: Any = statement.value.elts  # type: ignore[attr-defined]
        values = [(Place(item.lineno), json.loads(json.dumps(ast.literal_eval(item)))) for item in items]
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError) as error:
        message = "this is not one plain list in Python's syntax. Mend it, or save the list with json.dump."
        raise FileError(file.name, getattr(error, "lineno", None), message) from None
    records = ((place, record) for place, value in values for record in _as_records(value, place, file.name))
    return read_records(records, file.name, options)


JSON = Format("json", _is_json, _read_json)
PYTHON = Format(None, lambda file: _PYTHON_START.match(file.head), _read_python)
