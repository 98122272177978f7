"""Which package trains and loads each tagger. `job.py` says what such a family provides."""

import importlib
from dataclasses import dataclass
from functools import cache
from types import ModuleType

from chaintag.model.core.setting_checks import Setting, settings_of

DEFAULT_TAGGER = "bilstm"
TAGGERS = {DEFAULT_TAGGER: "neural"} | dict.fromkeys(("baseline", "hmm", "hmm3", "memm", "crf"), "classical")


@dataclass(frozen=True)
class Abilities:
    """What a family declares that it can do, so that a run need not know it by name."""

    vectors: bool = False  # it learns from the files of --vectors
    tensorboard: bool = False
    mixes_pseudo_labels: bool = False  # it schedules them beside the gold data itself
    trains_at_once: bool = False  # on one sentence, so `compare` can keep its imports out of the timing


def family(tagger: str) -> ModuleType:
    return importlib.import_module(f"chaintag.model.{TAGGERS[tagger]}.family")


def abilities(tagger: str) -> Abilities:
    return family(tagger).ABILITIES


def taggers_with(ability: str) -> str:
    """Their names, for a message."""
    return " or ".join(tagger for tagger in TAGGERS if getattr(abilities(tagger), ability))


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
