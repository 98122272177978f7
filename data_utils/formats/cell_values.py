"""Lists and objects that were written into a string: a spreadsheet's cell, or an LLM's answer."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_ITEM = re.compile(
    r"""[\s,]*+(?:np\.\w+\()?('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9]{1,12}\b\.?0?|\.\.\.)\)?"""
)


def parse_cell(cell: str) -> Any:
    """A list or an object as JSON, Python or NumPy writes it; else the cell as it is."""
    text = cell.strip().removeprefix("```").removeprefix("json").removesuffix("```").strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy writes no commas, and Python would join ['Ada' 'left'] into one string.
        items, position = [], 1
        while item := _ITEM.match(text, position):
            written, position = item[1], item.end()
            if written[0] in "'\"":
                items.append(ast.literal_eval(written) if "\\" in written else written[1:-1])
            else:
                items.append(written if written == "..." else int(float(written)))
        if not text[position:-1].strip(", \t\r\n"):
            return items
        return json.loads(json.dumps(ast.literal_eval(text)))
    return cell
