"""The classical taggers as a family.

This module imports nothing heavy, since `--help` reads the settings.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from chaintag.installs import importing_for
from chaintag.model.classical.settings import SETTING_TYPES
from chaintag.model.core.families import Abilities
from chaintag.model.core.setting_checks import checked_together

if TYPE_CHECKING:
    from pathlib import Path

    from chaintag.model.classical.base import ClassicalTagger
    from chaintag.model.core.info import ModelInfo
    from chaintag.model.core.job import TrainingJob

ABILITIES = Abilities(trains_at_once=True)

_CLASSES = {
    "baseline": ("baseline", "BaselineTagger"),
    "hmm": ("hmm", "HmmTagger"),
    "hmm3": ("hmm", "HmmTagger"),
    "memm": ("memm", "MemmTagger"),
    "crf": ("feature_crf", "CrfTagger"),
}


def setting_types(tagger: str) -> tuple[type, ...]:
    return SETTING_TYPES[tagger]


def resolve_settings(
    tagger: str, given: Mapping[str, Any], base: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`base` holds the settings of `--init-from`. That model has its word lists inside, so needs no files."""
    kept = {name: value for name, value in (base or {}).items() if name != "word_lists"}
    settings = checked_together(setting_types(tagger), {**kept, **given})
    return {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}


def train(job: TrainingJob) -> ClassicalTagger:
    return _tagger_class(job.tagger).train(job)


def load(folder: Path, info: ModelInfo) -> ClassicalTagger:
    return _tagger_class(info.tagger).load(folder, info)


def _tagger_class(tagger: str) -> type[ClassicalTagger]:
    module, name = _CLASSES[tagger]
    with importing_for(f"The tagger {tagger}"):
        return getattr(importlib.import_module(f"{__package__}.{module}"), name)
