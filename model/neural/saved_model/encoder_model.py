"""A network with a frozen transformer: PyTorch encodes the words, and the graph does the rest."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chaintag.model.core.chain_model import Document
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.windows import window_batches
from chaintag.model.neural.saved_model.graph_model import GraphModel
from chaintag.model.transformer.encoder import Encoder
from chaintag.model.transformer.feature_file import WORDS_AT_ONCE
from chaintag.model.transformer.loading import ENCODER_FOLDER, require_extra, torch_threads


class EncoderModel(GraphModel):
    def __init__(self, graph: Any, info: ModelInfo, encoder: Encoder) -> None:
        super().__init__(graph, info)
        self.encoder, self.uses_context = encoder, True

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> EncoderModel:
        require_extra(f"The model in {folder} has a transformer, and")
        # A model that was trained on rounded features runs as fast as this processor allows.
        precision = "float32" if info.settings["transformer_precision"] in (None, "float32") else "auto"
        return cls(GraphModel.load(folder, info).graph, info, Encoder(folder / ENCODER_FOLDER, precision))

    def allow_caching(self) -> None:
        self.encoder.enable_cache()

    def write_parameters(self, folder: Path) -> None:
        super().write_parameters(folder)
        self.encoder.save(folder / ENCODER_FOLDER)

    def _decode(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        """A few words at a time, since their features are large. PyTorch spreads them over the cores."""
        results = map(self._decode_shard, window_batches(documents, WORDS_AT_ONCE))
        return tuple(map(np.concatenate, zip(*results, strict=True)))

    def _precomputed(self, documents: Sequence[Document]) -> list[np.ndarray]:
        with torch_threads(self.threads):
            return [self.encoder.features(documents)]
