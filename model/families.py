"""Which package trains and loads each tagger. `model.job` says what such a family provides."""

import importlib
from functools import cache
from types import ModuleType

from chaintag.model.settings import Setting, settings_of

NEURAL = "bilstm"
TAGGERS = {NEURAL: "neural"} | dict.fromkeys(("baseline", "hmm", "hmm3", "memm", "crf"), "classical")


def family(tagger: str) -> ModuleType:
    return importlib.import_module(f"chaintag.model.{TAGGERS[tagger]}")


@cache
def tagger_settings(tagger: str) -> dict[str, Setting]:
    return settings_of(*family(tagger).setting_types(tagger))


def file_settings() -> list[str]:
    """The settings whose values are lists of files."""
    declared = taggers_by_setting().items()
    return [name for name, each in declared if any(own.metadata.get("files") for own in each.values())]


def taggers_by_setting() -> dict[str, dict[str, Setting]]:
    """For each setting's name, the taggers that have it and how each declares it."""
    found: dict[str, dict[str, Setting]] = {}
    for tagger in TAGGERS:
        for name, setting in tagger_settings(tagger).items():
            found.setdefault(name, {})[tagger] = setting
    return found
