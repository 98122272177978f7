"""Checks of settings against the dataclasses that declare them.

A field's annotation gives its type, and its metadata may hold `help`, `metavar`, `choices`, `min`, `max`,
and `files=True` for a list of files that training reads.
"""

import difflib
import math
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import asdict, field, fields
from typing import Any, NamedTuple, TypeVar

from chaintag.errors import ChaintagError

T = TypeVar("T")

_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


class Setting(NamedTuple):
    name: str
    kinds: tuple[type, ...]  # the members of its annotation, NoneType among them if it is optional
    metadata: Mapping[str, Any]
    default: Any


def setting(default: T, help: str, **rules: Any) -> T:
    """A dataclass field that is a flag, a TOML key and a Python keyword."""
    return field(default=default, metadata={"help": help, **rules})


def settings_of(*dataclass_types: type) -> dict[str, Setting]:
    """The fields of these dataclasses, by name."""
    found = {}
    for dataclass_type in dataclass_types:
        hints = typing.get_type_hints(dataclass_type)
        for each in fields(dataclass_type):
            hint = hints[each.name]
            is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
            members = typing.get_args(hint) if is_union else (hint,)
            kinds = tuple(typing.get_origin(member) or member for member in members)
            found[each.name] = Setting(each.name, kinds, each.metadata, each.default)
    return found


def checked(dataclass_type: type[T], given: Mapping[str, Any]) -> T:
    """The dataclass with the given values, each of a known name, of its type and in its range."""
    return dataclass_type(**checked_values(settings_of(dataclass_type), given))


def checked_together(dataclass_types: Iterable[type], given: Mapping[str, Any]) -> dict[str, Any]:
    """All fields of several dataclasses, with the given values in place of the defaults."""
    dataclass_types = list(dataclass_types)
    values = checked_values(settings_of(*dataclass_types), given)
    for dataclass_type in dataclass_types:
        own = {each.name: values[each.name] for each in fields(dataclass_type) if each.name in values}
        values |= asdict(dataclass_type(**own))
    return values


def checked_values(settings: Mapping[str, Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Only the given values, checked."""
    for name in given:
        if name not in settings:
            raise ChaintagError(f"There is no setting {name!r}.{suggestion(name, settings)}")
    return {name: _checked_value(settings[name], value) for name, value in given.items()}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def suggestion(word: object, known: Iterable[object]) -> str:
    """A sentence to append to a message, or nothing when no known word is close."""
    close = difflib.get_close_matches(str(word).lower(), [str(item) for item in known], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _checked_value(setting: Setting, value: Any) -> Any:
    if value is None and types.NoneType in setting.kinds:
        return None
    value = _as_declared(setting, value)
    name, choices = flag(setting.name), setting.metadata.get("choices")
    if choices is not None and value not in choices:
        listed = ", ".join(map(str, choices))
        raise ChaintagError(f"{name} must be one of {listed}, not {value!r}.{suggestion(value, choices)}")
    if isinstance(value, int | float):
        least, most = setting.metadata.get("min", -math.inf), setting.metadata.get("max", math.inf)
        if isinstance(value, float) and not math.isfinite(value):
            raise ChaintagError(f"{name} must be a finite number, not {value}.")
        if value < least:
            raise ChaintagError(f"{name} must be at least {least}, not {value}.")
        if value > most:
            raise ChaintagError(f"{name} must be at most {most}, not {value}.")
    return value


def _as_declared(setting: Setting, value: Any) -> Any:
    """The value as a plain Python one of the setting's type."""
    if getattr(value, "shape", None) == ():  # a NumPy scalar, as a parameter search gives
        value = value.item()
    # Exact types, since True is an int to isinstance.
    if type(value) in setting.kinds:
        return value
    if type(value) is int and float in setting.kinds:
        return float(value)
    if isinstance(value, list | tuple | str):
        for kind in {list, tuple}.intersection(setting.kinds):
            return kind([value] if isinstance(value, str) else value)
    expected = " or ".join(
        _TYPE_NAMES.get(kind, "a list") for kind in setting.kinds if kind is not types.NoneType
    )
    raise ChaintagError(f"{flag(setting.name)} must be {expected}, not {value!r}.")
