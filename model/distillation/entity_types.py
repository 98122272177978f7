"""The file of `--types`: a line is `TYPE: description`."""

from pathlib import Path

import regex

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.limits import MAX_LABELS
from chaintag.data_utils.sources import read_text
from chaintag.errors import FileError
from chaintag.wording import excerpt

_FIX = "Write a type a line, as in PER: the name of a person."
_WORD = r"\w[\w./&-]{0,60}"  # unlike re's, this \w takes the vowel signs of Indic scripts
_LINE = regex.compile(
    rf"(?P<name>{_WORD}( {_WORD}){{0,4}})\s*[:\uff1a]\s*(?P<description>.*)|(?P<bare>{_WORD})"
)


def read_types(path: str, encoding: str) -> dict[str, str]:
    """The description of each type, in the file's order. It may be empty."""
    file = Path(path).expanduser()
    if not file.exists() and path != "-":
        raise FileError(path, None, f"no such file. --types takes a file. {_FIX}")
    types: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, read_text(file, encoding).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise FileError(path, number, f"{excerpt(line)} is no type with its description. {_FIX}")
        name = match["name"] or match["bare"]
        if name == OUTSIDE:
            raise FileError(
                path, number, f"{OUTSIDE} is the tag of words outside entities. Remove this line."
            )
        if name.casefold() in map(str.casefold, types):
            raise FileError(path, number, f"{name} stands here a second time. Join its descriptions.")
        if len(types) == MAX_LABELS:
            raise FileError(path, number, f"over the limit of {MAX_LABELS:,} types. Give fewer.")
        types[name] = match["description"] or ""
    if not types:
        raise FileError(path, None, f"it names no type. {_FIX}")
    return types
