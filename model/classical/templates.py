"""Feature templates, such as `suffix3[0]` or `lower[-1]+lower[0]`.

A template joins attributes of tokens, each at an offset from the token being tagged. Every value
that it takes in the training data is one feature.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chaintag.errors import ChaintagError
from chaintag.model.core.setting_checks import suggestion

ATTRIBUTES = ("word", "lower", "shape", "longshape", "kind", "othercase", "prefixN", "suffixN")
MAX_TEMPLATES = 200

_PART = re.compile(r"\s*([a-z]+)([1-9][0-9]?)?\s*\[\s*([+-]?[0-9]{1,2})\s*\]\s*")

DEFAULT_TEMPLATES = (
    *("word[0]", "lower[0]", "shape[0]", "longshape[0]", "kind[0]+othercase[0]"),
    *("prefix1[0]", "prefix2[0]", "prefix3[0]", "prefix4[0]"),
    *("suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]", "kind[0]+suffix2[0]"),
    *("lower[-2]", "lower[-1]", "lower[1]", "lower[2]", "lower[-1]+lower[0]", "lower[0]+lower[1]"),
    *("suffix3[-1]", "suffix3[1]", "suffix2[1]", "shape[-1]", "shape[1]"),
    *("kind[-1]+kind[0]+kind[1]", "lower[-1]+kind[0]", "kind[0]+lower[1]", "lower[0]+kind[1]"),
    *("kind[-1]+kind[0]+othercase[0]", "kind[0]+kind[1]+kind[2]", "kind[-2]+kind[-1]+kind[0]"),
)


class Part(NamedTuple):
    attribute: str
    letters: int  # of a prefix or suffix; otherwise 0
    offset: int


def parse_template(template: str) -> tuple[Part, ...]:
    if not isinstance(template, str):
        raise ChaintagError(f"A template is text such as 'suffix3[0]', not {template!r}.")
    parts = []
    for written in re.split(r"(?<=\])\s*\+", template):
        match = _PART.fullmatch(written)
        if not match:
            raise ChaintagError(
                f"Cannot read the template {template!r}. Write ATTRIBUTE[OFFSET], with an offset from "
                "-99 to 99, and join several with +, as in 'suffix3[0]' or 'lower[-1]+lower[0]'."
            )
        name, letters, offset = match.groups()
        if name + ("N" if letters else "") not in ATTRIBUTES:
            raise ChaintagError(
                f"The template {template!r} has an unknown attribute. There are {', '.join(ATTRIBUTES)}, "
                f"where N is a number of letters.{suggestion(name, ATTRIBUTES)}"
            )
        parts.append(Part(name, int(letters or 0), int(offset)))
    return tuple(sorted(set(parts)))


def check_templates(templates: Sequence[str]) -> None:
    if not 1 <= len(templates) <= MAX_TEMPLATES:
        raise ChaintagError(f"Give 1 to {MAX_TEMPLATES} templates, not {len(templates)}.")
    for template in templates:
        if template != "default":
            parse_template(template)


def expanded(templates: Sequence[str]) -> list[str]:
    """With the built-in templates in place of the word `default`."""
    return [
        one for template in templates for one in (DEFAULT_TEMPLATES if template == "default" else [template])
    ]
