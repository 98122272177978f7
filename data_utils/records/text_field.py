"""Chooses the field that holds the text of records, by its name and by its content."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter

from chaintag.data_utils.records.content import is_code, leaves, value_at, word_count
from chaintag.data_utils.records.delimited import wrong_width
from chaintag.data_utils.records.names import TEXT_FIELDS, plain_name
from chaintag.data_utils.records.origin import FieldPath, Fields, NoRecords, Origin, Records
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

log = logging.getLogger(__name__)

Texts = Iterator[tuple[Origin, str] | None]
_SAMPLE_RECORDS, _SAMPLE_CHARACTERS = 100, 1_000_000
_NOTE_ROWS = 10
_CLEARLY_MORE = 3  # times the words of any other field


class NoText(NoRecords):
    """No field can be meant."""


def text_paths(sample: Sequence[Fields], text_field: str | None = None) -> list[FieldPath]:
    """The fields that may hold the text of these records. With several, the user must choose."""
    if text_field is not None:
        return next(filter(None, (_named(fields, text_field) for fields in sample)), [])
    names: dict[FieldPath, str] = {}
    columns: dict[FieldPath, list[str]] = {}
    for fields in sample:
        for number, (path, value) in enumerate(leaves(fields), 1):
            if path not in names:
                names[path] = plain_name(path[-1].removesuffix(f"_{number}"))  # as `distinct` renames
            if isinstance(value, str) and value.strip():
                columns.setdefault(path, []).append(value)
    counts = {path: list(map(word_count, values)) for path, values in columns.items()}
    words = Counter({path: sum(each) for path, each in counts.items()})
    prose = [
        path for path, _ in words.most_common() if 5 * sum(n > 1 for n in counts[path]) >= len(counts[path])
    ]
    usual = [path for path in names if names[path] in TEXT_FIELDS]
    if plain := _outermost([path for path in usual if names[path] == "text"], [*usual, *prose]):
        is_doubtful = plain[0] in columns and not any(path in prose for path in plain)
        found = plain + [path for path in prose if is_doubtful and max(counts[path]) > 2]
    elif found := _outermost([path for path in prose if path in usual], []):
        found += [path for path in prose if path not in usual and words[path] > 2 * words[found[0]]]
    elif prose:
        found = [path for path in prose if _CLEARLY_MORE * words[path] > words[prose[0]]]
    else:
        worded = [path for path, values in columns.items() if not all(map(is_code, values))]
        found = [path for path in usual if path in worded] or [path for path in usual if path not in columns]
        found = found or (list(names) if len(names) == 1 else worded if len(worded) == 1 else [])
    # Records of several shapes may share a file: only fields that stand together compete.
    holders = [dict(leaves(fields)) for fields in sample] if len(found) > 1 else []
    return found[:1] + [
        path for path in found[1:] if any(path in each and found[0] in each for each in holders)
    ]


def _outermost(paths: list[FieldPath], rivals: list[FieldPath]) -> list[FieldPath]:
    """A tweet has a text, and so has the one that it quotes."""
    depths = {path: len(path) - (path[0] == "data" != path[-1]) for path in paths + rivals}  # Label Studio's
    return [path for path in paths if depths[path] == min(depths.values())]


def _named(fields: Fields, text_field: str) -> list[FieldPath]:
    for path in ((text_field,), tuple(text_field.split("."))):
        holder = value_at(fields, path[:-1])
        if isinstance(holder, dict) and path[-1] in holder:
            return [path]
    if text_field.isdecimal() and 0 < int(text_field) <= len(fields):
        return [(list(fields)[int(text_field) - 1],)]
    return [(key,) for key in fields if plain_name(key) == plain_name(text_field) != ""]


def _question(origin: Origin, paths: list[FieldPath], text_field: str | None) -> FileError:
    fields = origin.sheet.names if origin.sheet else list(origin.fields or {})
    if paths:
        paths = sorted(paths, key=lambda path: fields.index(path[0]) if path[0] in fields else 0)
        cause = f"the text could be in {' or '.join(excerpt('.'.join(path)) for path in paths[:5])}."
    else:
        cause = "no field holds running text." if text_field is None else f"no field {text_field!r}."
    names = ", ".join(excerpt(key, 40) for key in fields[:30]) + ", ..." * (len(fields) > 30)
    message = f"{cause} The fields are {names or 'none'}. Name that of the text with --text-field."
    return (NoRecords if paths else NoText)(origin.file, origin.line, message)


def with_texts(records: Records, text_field: str | None, said: set[str] | None = None) -> Texts:
    """Each record with its text. A choice that is in `said` is not noted again."""
    if not (first := next(filter(None, records), None)):
        return
    records, said = chain([first], records), set() if said is None else said
    is_workbook = first.sheet and first.sheet.is_table
    try:
        yield from (_from_workbook if is_workbook else _with_texts)(records, text_field, said)
    except NoRecords as fault:
        if is_workbook or not first.written:  # Excel and Parquet cannot be read as prose instead
            raise FileError(fault.file, fault.line, fault.message) from None
        raise


def _from_workbook(records: Records, text_field: str | None, said: set[str]) -> Texts:
    """Every sheet with a text. A few rows under no header are a cover note, unless there is nothing else."""
    faults, notes, is_read = [], [], False
    for _, rows in groupby(records, attrgetter("file")):
        first = list(islice(filter(None, rows), _NOTE_ROWS))
        if len(first) < _NOTE_ROWS and first[0].sheet and not first[0].sheet.header:
            notes.append(first)
            continue
        try:
            yield from _with_texts(chain(first, rows), text_field, said)  # noqa: B031
            is_read = True
        except NoText as fault:
            faults.append(fault)
    if not is_read and faults:
        raise faults[0]
    if not is_read:
        yield from _with_texts(iter(notes.pop(0)), text_field, said)
    for name in [fault.file for fault in faults] + [first[0].file for first in notes]:
        log.info(f"{name}: left out, since no column of it holds the text.")


def _choose(records: Records, text_field: str | None) -> tuple[FieldPath, list[Origin | None]]:
    """The field that the first records have their text in, and those records."""
    seen: list[Origin | None] = []
    sample, size = [], 0
    for origin in records:
        seen.append(origin)
        if origin:
            sample.append(dict.fromkeys(origin.sheet.names if origin.sheet else ()) | (origin.fields or {}))
            size += len(origin.written)
            if (
                len(sample) == 1
                and type(text := sample[0].get(text_field or "text")) is str
                and word_count(text) > 1
            ):
                break  # the usual case needs no more
        is_full = len(sample) == _SAMPLE_RECORDS or size > _SAMPLE_CHARACTERS
        if is_full or (origin is None and text_paths(sample, text_field)):
            break
    if len(paths := text_paths(sample, text_field)) != 1:
        raise _question(next(filter(None, seen)), paths, text_field)
    return paths[0], seen


def _with_texts(records: Records, text_field: str | None, said: set[str]) -> Texts:
    path, seen = _choose(records, text_field)
    first, name = next(filter(None, seen)), ".".join(path)
    is_numbered = first.sheet and not first.sheet.header
    choice = f"no header; text from column {name}" if is_numbered else f"text from {excerpt(name)}"
    if text_field is None and choice not in said:
        said.add(choice)
        log.info(f"{first.file}: {choice}")
    missing, first_missing = 0, None
    for record in chain(seen, records):
        if record is None:
            yield None
            continue
        fields, record.text_path = record.fields or {}, path
        if record.sheet and len(fields) < len(names := record.sheet.names):
            if path[0] not in fields and not record.sheet.is_table:
                raise wrong_width(record.file, record.line, record.written, len(fields), len(names))
            fields = record.fields = dict.fromkeys(names, "") | fields
        text = fields.get(path[0]) if len(path) == 1 else value_at(fields, path)
        if type(text) is str:
            yield record, text
            continue
        if text is None and text_field is None and path[0] not in fields:
            own = [each for each in text_paths([fields]) if plain_name(each[-1]) in TEXT_FIELDS]
            if len(own) > 1:
                raise _question(record, own, None)
            record.text_path = own[0] if own else path
            text = value_at(fields, record.text_path)
        if text is None or text != text:  # NaN is how pandas writes an empty cell
            text, missing, first_missing = "", missing + 1, first_missing or record.line
        elif type(text) in (int, float):
            text = str(text)
        elif not isinstance(text, str):
            message = f"{name!r} holds {excerpt(text)}, which is no text."
            raise FileError(record.file, record.line, f"{message} Name another field with --text-field.")
        yield record, text
    if missing:
        found = f"{counted(missing, 'record')} without {name!r} read as empty"
        log.info(f"{first.file}: {found} (first at line {first_missing})")
