"""The taggers that need no TensorFlow: baseline, hmm, hmm3, memm and crf.

This module imports nothing heavy, since `--help` reads the settings.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.classical.settings import SETTING_TYPES
from chaintag.model.settings import checked_together

if TYPE_CHECKING:
    from pathlib import Path

    from chaintag.model.classical.base import ClassicalTagger
    from chaintag.model.info import ModelInfo
    from chaintag.model.job import TrainingJob

_CLASSES = {
    "baseline": ("baseline", "BaselineTagger"),
    "hmm": ("hmm", "HmmTagger"),
    "hmm3": ("hmm", "HmmTagger"),
    "memm": ("memm", "MemmTagger"),
    "crf": ("crf", "CrfTagger"),
}


def setting_types(tagger: str) -> tuple[type, ...]:
    return SETTING_TYPES[tagger]


def resolve_settings(tagger: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return checked_together(setting_types(tagger), given)


def train(job: TrainingJob) -> ClassicalTagger:
    if job.init_from is not None:
        old = job.init_from.info
        if old.tagger != job.tagger:
            raise ChaintagError(
                f"--init-from is a {old.tagger} model, which cannot start a {job.tagger}. "
                f"Give --tagger {old.tagger}, or train from nothing."
            )
        if old.has_entities != job.train.has_entities:
            kinds = ("entities", "plain tags") if old.has_entities else ("plain tags", "entities")
            raise ChaintagError(
                f"--init-from is a model of {kinds[0]}, but the new data has {kinds[1]}. "
                "Pick the same --column, or train from nothing."
            )
    return _tagger_class(job.tagger).train(job)


def load(folder: Path, info: ModelInfo) -> ClassicalTagger:
    return _tagger_class(info.tagger).load(folder, info)


def _tagger_class(tagger: str) -> type[ClassicalTagger]:
    module, name = _CLASSES[tagger]
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
