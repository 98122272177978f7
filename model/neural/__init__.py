"""The BiLSTM-CRF tagger. TensorFlow is loaded when a model is trained or opened, not before."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.model.neural import settings
from chaintag.model.neural.startup import start_tensorflow

if TYPE_CHECKING:
    from chaintag.model.info import ModelInfo
    from chaintag.model.job import TrainingJob
    from chaintag.model.tagger import Tagger


def setting_types(tagger: str) -> tuple[type, ...]:
    return settings.SETTING_TYPES


def resolve_settings(
    tagger: str, given: Mapping[str, Any], base: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    return settings.resolve(given, base)


def train(job: TrainingJob) -> Tagger:
    start_tensorflow()
    from chaintag.model.neural.training import train_network

    return train_network(job)


def load(folder: Path, info: ModelInfo) -> Tagger:
    start_tensorflow()
    from chaintag.model.neural.tagger import NeuralTagger

    return NeuralTagger.load(folder, info)
