"""Brings the record of a model that an earlier release saved up to date.

A new field of `ModelInfo`, or a new setting, is listed here with the value that says what the models
before it did. `tests/released/` holds models of every released format.
"""

from collections.abc import Callable
from typing import Any

FORMAT_VERSION = 2

Record = dict[str, Any]

# By tagger, the settings that format 1 lacks.
_SETTINGS_SINCE_2: dict[str, Record] = {
    "bilstm": {
        "word_lists": None,
        "transformer": None,
        "projection": 0,
        "recase": 0.0,
        "run_on": 0.0,
        "weight_decay": 0.0,
        "tie_tags": False,
    },
    "memm": {"recase": 0.0},
    "crf": {"recase": 0.0},
}


def _from_format_1(record: Record) -> Record:
    record = {"conventions": None, "provenance": {}} | record
    if isinstance(record.get("settings"), dict):
        record["settings"] = _SETTINGS_SINCE_2.get(str(record.get("tagger")), {}) | record["settings"]
    return record


_STEPS: dict[int, Callable[[Record], Record]] = {1: _from_format_1}


def upgraded(record: Record) -> Record:
    """The record of a format up to `FORMAT_VERSION`, as this chaintag would have written it."""
    for version in range(record["format_version"], FORMAT_VERSION):
        record = _STEPS[version](record)
    return record
