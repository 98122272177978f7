"""A frozen transformer that gives each word the mean of its subwords, at every second layer."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chaintag.model.core.chain_model import Document
from chaintag.model.transformer.feature_cache import FeatureCache
from chaintag.model.transformer.loading import load_pretrained, save_pretrained
from chaintag.model.transformer.opening import open_transformer
from chaintag.model.transformer.passages import Passage

_FLOAT16_MAX = 6e4  # the largest value that float16 holds, about


class Encoder:
    """`precision` is float32, bfloat16, int8, or auto for the fastest on this processor."""

    def __init__(self, name: str | Path, precision: str = "float32") -> None:
        self.name = path.absolute() if (path := Path(name).expanduser()).exists() else name
        self._model, self._reader, self.precision = open_transformer(
            name, precision, _layers, before_converting=self._describe
        )
        self._cache: FeatureCache | None = None
        self.shape = next(self._computed(self._reader.passages([["a"]])))[1].shape[
            1:
        ]  # of one word's features

    def _describe(self, model: Any) -> None:
        self.checksum = _checksum(model)

    def enable_cache(self) -> None:
        """Keep features on disk from now on. Only for training: what a loaded model tags leaves no trace."""
        self._cache = FeatureCache(f"{self.checksum}-{self.precision}")

    def features(self, documents: Sequence[Document]) -> np.ndarray:
        """`[words, layers, size]` in float16, for all words of the documents in order."""
        passages = [passage for document in documents for passage in self._reader.passages(document)]
        found = [self._cache and self._cache.get(passage, self.shape) for passage in passages]
        missing = [index for index, features in enumerate(found) if features is None]
        for index, features in self._computed([passages[index] for index in missing]):
            found[missing[index]] = features
            if self._cache:
                self._cache.put(passages[missing[index]], features)
        return np.concatenate(found)  # type: ignore[arg-type]

    def save(self, folder: Path) -> None:
        """The weights as they came, so that another processor can choose its own precision."""
        save_pretrained(*load_pretrained(self.name), folder)

    def _computed(self, passages: Sequence[Passage]) -> Iterator[tuple[int, np.ndarray]]:
        import torch

        for batch, inputs in self._reader.batches(passages):
            with torch.inference_mode():
                layers = _layers(self._model, inputs)
            for row, index in zip(layers, batch, strict=True):
                counts = torch.tensor(passages[index].counts, device=row.device)
                means = torch.segment_reduce(
                    self._reader.subword_outputs(row, passages[index]).float(), "mean", lengths=counts
                )
                yield index, means.clamp(-_FLOAT16_MAX, _FLOAT16_MAX).half().cpu().numpy()


def _layers(model: Any, inputs: dict[str, Any]) -> Any:
    """`[batch, width, layers, size]`. The shortened layers of Funnel and CANINE are left out."""
    import torch

    hidden = model(**inputs, output_hidden_states=True).hidden_states
    whole = [layer for layer in hidden if layer.shape == (*inputs["input_ids"].shape, hidden[-1].shape[-1])]
    return torch.stack(whole[(len(whole) - 1) % 2 :: 2], 2)


def _checksum(model: Any) -> str:
    """Of values spread over each weight: it tells checkpoints apart, whatever they are called."""
    digest = hashlib.sha256()
    for name, weight in sorted(model.state_dict().items()):
        if "pooler" not in name:  # unused, and random where a checkpoint has none
            values = weight.flatten()
            digest.update(values[:: len(values) // 4096 + 1].cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
