"""What the ONNX file is built from: a trained network as plain arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class PhraseRule(NamedTuple):
    """How the word lists' keys and flags are made."""

    primes: tuple[int, int]
    factors: tuple[int, ...]  # one for each token of the longest phrase
    flag_scale: float


class TrainedNetwork(NamedTuple):
    arrays: Mapping[str, np.ndarray]  # under the SavedModel's names
    settings: Mapping[str, Any]
    state_tags: list[str]
    has_entities: bool
    transitions: np.ndarray  # [states + 1, states + 1] as `[previous, next]`; the last is the boundary
    temperature: float
    phrases: PhraseRule

    def keys(self, lexicon: str) -> np.ndarray:
        return self.arrays[f"keys/{lexicon}"][:-1]

    def lexicons(self, prefix: str) -> list[str]:
        return sorted(name[5:] for name in self.arrays if name.startswith(f"keys/{prefix}"))

    def linear(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self.arrays[f"{layer}/kernel"], self.arrays[f"{layer}/bias"]
