"""Brings the record of a model that an earlier release saved up to date.

A new field of `ModelInfo`, or a new setting, is listed here with the value that says what the models
before it did. `tests/released/` holds models of every released format.
"""

from collections.abc import Callable
from typing import Any

from chaintag.model.core.info import SPELLS_RARE_WORDS

FORMAT_VERSION = 3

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
# And those that format 2 lacks.
_SETTINGS_SINCE_3: dict[str, Record] = {"bilstm": {"transformer_precision": None}}


def _from_format_1(record: Record) -> Record:
    return _with_settings({"conventions": None, "provenance": {}} | record, _SETTINGS_SINCE_2)


def _from_format_2(record: Record) -> Record:
    if isinstance(record.get("provenance"), dict):
        record = record | {"provenance": record["provenance"] | {SPELLS_RARE_WORDS: True}}
    return _with_settings(record, _SETTINGS_SINCE_3)


def _with_settings(record: Record, by_tagger: dict[str, Record]) -> Record:
    if not isinstance(record.get("settings"), dict):
        return record
    return record | {"settings": by_tagger.get(str(record.get("tagger")), {}) | record["settings"]}


_STEPS: dict[int, Callable[[Record], Record]] = {1: _from_format_1, 2: _from_format_2}


def upgraded(record: Record) -> Record:
    """The record of a format up to `FORMAT_VERSION`, as this chaintag would have written it."""
    for version in range(record["format_version"], FORMAT_VERSION):
        record = _STEPS[version](record)
    return record
