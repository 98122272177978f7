"""Writes the fields that a command only passes through, each with the value that it had."""

import base64
import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from chaintag.data_utils.records.names import distinct
from chaintag.data_utils.records.origin import FieldPath, Fields, Origin

# Some readers end a line at the first three, and UTF-8 cannot hold half of a surrogate pair.
_TO_ESCAPE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_LONG_DECIMAL = re.compile(r"\d[\d.]{15}|\d[eE][+-]?\d{3}")


@dataclass(frozen=True)
class Number:
    """A number of JSON as it was written, where a float would change its digits."""

    written: str

    def __repr__(self) -> str:
        return self.written


def _number(written: str) -> float | Number:
    return number if repr(number := float(written)) == written else Number(written)


def _object(pairs: list[tuple[str, Any]]) -> Fields:
    """Of equal keys the last keeps its name, as for any reader of JSON."""
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    names = distinct(name for name, _ in reversed(pairs))
    return {name: value for name, (_, value) in zip(reversed(names), pairs, strict=True)}


exact_value = json.JSONDecoder(parse_float=_number, object_pairs_hook=_object).decode


def with_long_decimals(fields: Fields, written: str) -> Fields:
    """An object's fields, with a `Number` for each that a float cannot hold."""
    if float not in map(type, fields.values()) or not _LONG_DECIMAL.search(written):
        return fields
    exact = exact_value(written).items()
    return fields | {k: v for k, v in exact if type(v) is Number and _LONG_DECIMAL.search(v.written)}


def exact_fields(origin: Origin) -> Fields:
    """A record's fields, for `to_json`."""
    if origin.fields is None or origin.sheet or not origin.written.startswith(("{", "[")):
        return origin.fields or {}
    value = exact_value(origin.written)
    return value if isinstance(value, dict) else dict(zip(origin.fields, value, strict=True))


def other_fields(origin: Origin) -> Fields:
    """All of a record's fields but its text."""
    return _replaced(exact_fields(origin), origin.text_path, None)


def fields_with_text(origin: Origin, text: str) -> Fields:
    return _replaced(exact_fields(origin), origin.text_path, text)


def _replaced(fields: Any, path: FieldPath, text: str | None) -> Any:
    if not isinstance(fields, dict) or not path or path[0] not in fields:
        return fields
    if len(path) > 1:
        return fields | {path[0]: _replaced(fields[path[0]], path[1:], text)}
    return (
        {key: value for key, value in fields.items() if key != path[0]}
        if text is None
        else fields | {path[0]: text}
    )


def _as_json_value(value: Any) -> str:
    """For what Parquet has and JSON lacks: bytes, dates and decimals."""
    if isinstance(value, Number):
        raise ValueError("the encoder cannot write a number digit for digit")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_ENCODERS = [
    json.JSONEncoder(
        ensure_ascii=in_ascii, check_circular=False, allow_nan=False, default=_as_json_value
    ).encode
    for in_ascii in (False, True)
]


def to_json(value: Any, in_ascii: bool = False) -> str:
    """One line that any reader takes: JSON has no NaN, so that is null."""
    try:
        return one_line(_ENCODERS[in_ascii](value))
    except ValueError:
        if isinstance(value, dict):
            members = (f"{to_json(key, in_ascii)}: {to_json(each, in_ascii)}" for key, each in value.items())
            return f"{{{', '.join(members)}}}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(to_json(each, in_ascii) for each in value)}]"
        return value.written if isinstance(value, Number) else "null"


def one_line(written: str) -> str:
    """The same JSON value, without line breaks."""
    if "\n" in written or "\r" in written:
        written = " ".join(filter(None, (line.strip(" \t") for line in re.split("[\r\n]", written))))
    return written if written.isascii() else _TO_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)
