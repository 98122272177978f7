"""Scans JSON as a stream of values, each with its line and its spelling."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from chaintag.data_utils.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS
from chaintag.data_utils.records.chunks import Chunk
from chaintag.data_utils.records.origin import NoRecords, too_long
from chaintag.errors import FileError

Value = tuple[int, Any, str]  # the line where it starts, the value, and how it is written
GAP = object()  # in place of a value, for what stands between two

_decode = json.JSONDecoder().raw_decode
_BETWEEN = re.compile(r"[\s,:\ufeff]*+(?:```\w*\s*)?")  # an LLM's answer stands in a Markdown block
# A list is one value if it starts like a row, or is one line of several.
_LIST_VALUE = re.compile(r'\[\s*["\d-]|\[.*\]\s*\n\s*[\[{]')


def json_values(chunks: Iterable[Chunk], name: str, gaps: bool = False) -> Iterator[Value | None]:
    """The values of JSON Lines, or the items of an array; and None wherever the input pauses."""
    text, line, retry_at, in_array, lists_are_values = "", 1, 0, False, False
    for chunk in chunks:
        text += chunk.text
        if len(text) < retry_at and not chunk.final and not (chunk.paused and "\n" in chunk.text):
            continue
        start = end = 0
        while gap := _BETWEEN.match(text, end):
            line += text.count("\n", start, start := gap.end())
            if gaps and gap[0]:
                yield line, GAP, gap[0]
            if start == len(text):
                break
            if text[start] == "[]"[in_array] and not lists_are_values:
                if not (in_array or chunk.final or text[start + 1 : start + 100].strip()):
                    break
                lists_are_values = not in_array and bool(_LIST_VALUE.match(text, start))
                if not lists_are_values:
                    in_array, end = not in_array, start + 1
                    if gaps:
                        yield line, GAP, text[start]
                    continue
            try:
                value, end = _decode(text, start)
            except json.JSONDecodeError as error:
                if chunk.final or text.find("\n", error.pos) >= 0:
                    at = line + text.count("\n", start, error.pos)
                    raise _invalid(name, line, error.msg + f": line {at}" * (at > line + 1)) from None
                # An object that wraps all the records may be far longer than one of them.
                if len(text) - error.pos > MAX_LINE_CHARACTERS or len(text) > MAX_FILE_BYTES:
                    raise too_long(name, line) from None
                break
            except (ValueError, RecursionError):
                raise _invalid(name, line, "too deep or too long a value") from None
            yield line, value, text[start:end]
        text = text[start:]
        retry_at = 2 * len(text)  # keeps the time linear
        if chunk.paused:
            yield None
    if in_array:
        raise FileError(name, line, "the array is never closed, so this is not valid JSON. Copy it again.")


def _invalid(name: str, line: int, cause: str) -> FileError:
    message = f"the record that starts here is not valid JSON ({cause}). Mend it, or export the file again."
    return NoRecords(name, line, message)


def json_members(container: Value, gaps: bool = False) -> Iterator[tuple[str | None, Value]]:
    """The values in a list or an object, each after its key."""
    line, _, written = container
    key, start, last, end = None, 0, 0, 1
    while (gap := _BETWEEN.match(written, end)) and gap.end() < len(written) - 1:
        value, end = _decode(written, gap.end())
        if written[0] == "{" and key is None:
            key = value
            continue
        line += written.count("\n", start, start := gap.end())
        if gaps:
            yield None, (line, GAP, written[last:start])
        yield key, (line, value, written[start:end])
        key, last = None, end
    if gaps:
        yield None, (line, GAP, written[last:])
