"""The BiLSTM-CRF as a family. Only training, and a model without `model.onnx`, load TensorFlow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.core.families import Abilities
from chaintag.model.neural import settings
from chaintag.model.neural.startup import start_keras, start_tensorflow
from chaintag.model.onnx.runtime import ONNX_FILE

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.core.info import ModelInfo
    from chaintag.model.core.job import TrainingJob
    from chaintag.model.neural.saved_model.graph_model import GraphModel


ABILITIES = Abilities(vectors=True, tensorboard=True, mixes_pseudo_labels=True)


def setting_types(tagger: str) -> tuple[type, ...]:
    return settings.SETTING_TYPES


def resolve_settings(
    tagger: str, given: Mapping[str, Any], base: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    return settings.resolve(given, base)


def train(job: TrainingJob) -> ChainModel:
    start_keras()
    from chaintag.model.neural.saved_model.plain_paths import plain_place
    from chaintag.model.neural.training.loop import train_network

    if job.checkpoints is not None:
        plain_place(job.checkpoints)  # refuses now what would fail at the export
    return train_network(replace(job, init_from=job.init_from and with_weights(job.init_from)))


def load(folder: Path, info: ModelInfo) -> ChainModel:
    if not (folder / ONNX_FILE).exists():
        return load_saved_model(folder, info)
    from chaintag.model.onnx.onnx_model import OnnxModel

    return OnnxModel((folder / ONNX_FILE).absolute(), info)


def load_saved_model(folder: Path, info: ModelInfo) -> GraphModel:
    start_tensorflow()
    from chaintag.model.neural.saved_model.graph_model import GraphModel

    if info.settings["transformer"]:
        from chaintag.model.neural.saved_model.encoder_model import EncoderModel

        model: GraphModel = EncoderModel.load(folder, info)
    else:
        model = GraphModel.load(folder, info)
    model.folder = folder.absolute()
    return model


def with_weights(model: ChainModel) -> ChainModel:
    """The model in the form that fine-tuning needs: only the SavedModel has the weights by name."""
    from chaintag.model.onnx.onnx_model import OnnxModel

    if not isinstance(model, OnnxModel):
        return model
    assert isinstance(model.source, Path)
    if not (model.source.parent / "saved_model.pb").exists():
        raise ChaintagError(
            f"{model.source.parent} has no SavedModel. To fine-tune it, give the folder that training wrote."
        )
    saved = load_saved_model(model.source.parent, model.info)
    saved.seen = model.seen
    return saved
