"""Tells running text from ids, numbers, dates and lists."""

import re
from collections.abc import Iterator
from typing import Any

from chaintag.data_utils.records.origin import FieldPath, Fields

_MAX_DEPTH = 4
_CODE = re.compile(
    r"[\W\d_]*|(?=[!-~]*(\d|@|://))[!-~]+"
    r"|(\w{3},? (\d\d? )?\w{3} )?[\d\s:./+-]{8,30}([AP]M|[A-Z]{2}T|UTC|Z)?( \d{4})?"  # dates with letters
)
_STRUCTURE = re.compile(r"""\[\s*([\[{("'\]]|-?[\d.]+[,\s])|\{\s*["'}]""")
_LETTER = re.compile(r"[^\W\d_]")
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no space between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def is_code(value: str) -> bool:
    """Whether this is a number, a date, an id or an address, and so holds no word."""
    return bool(_CODE.fullmatch(value.strip()))


def is_structure(value: str) -> bool:
    """Whether this is a list or an object, written into a string."""
    return bool(_STRUCTURE.match(value)) and value.rstrip().endswith(("]", "}"))


def word_count(value: str) -> int:
    """Roughly, and of the start of a long text. A date in words has none."""
    if is_code(start := value[:1000]) or is_structure(value):
        return 0
    parts = start.split()
    words = sum(1 for part in parts if _LETTER.search(part))
    return (words if 3 * words > len(parts) or words > 3 else 0) + len(_UNSPACED.findall(start)) // 4


def leaves(fields: Fields, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Each value that is no object, after its path. Lists are not entered."""
    for name, value in fields.items():
        if not isinstance(value, dict):
            yield (*path, name), value
        elif len(path) < _MAX_DEPTH:
            yield from leaves(value, (*path, name))


def value_at(fields: Any, path: FieldPath) -> Any:
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields
