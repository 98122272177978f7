"""Trades precision for recall: to the entities of the best path, the marginals add less likely ones.

A token outside the best path's entities joins a new one if the probability that it is in any entity
reaches the threshold. It opens that entity unless it more probably continues one, and the entity has the
type that is most probable over its tokens. The best path's own entities stay as they are: stretching
them over doubtful neighbours would lose as many exact matches as the new ones gain.
"""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.schemes import split_tag
from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import ChainModel, Document
from chaintag.model.tagging.confidence import states_and_marginals

if TYPE_CHECKING:
    from chaintag.model.decoding import ChainScores


def with_threshold(model: ChainModel, threshold: float | None, nbest: int = 0) -> ChainModel:
    if nbest and threshold is not None:
        raise ChaintagError("--nbest ranks whole sequences, and --threshold picks tokens. Give one of them.")
    return model if threshold is None else ThresholdModel(model, threshold)


class ThresholdModel(ChainModel):
    """Another model, with the entities that a threshold adds."""

    def __init__(self, model: ChainModel, threshold: float) -> None:
        if not isinstance(threshold, float | Real) or not 0 < threshold < 1:
            raise ChaintagError(f"--threshold is a probability above 0 and below 1, not {threshold!r}.")
        if not model.info.has_entities:
            raise ChaintagError("--threshold is for entity tags, and this model gives plain tags.")
        self._model, self._threshold = model, float(threshold)
        self.info, self.seen, self.uses_context = model.info, model.seen, model.uses_context

        prefixes, labels = (np.array(part) for part in zip(*map(split_tag, model.state_tags), strict=True))
        types = sorted(set(labels.tolist()) - {""})
        self._of_type = (labels[:, None] == np.array(types)).astype(float)  # [states, types]
        self._opening = (prefixes == "B").astype(float) - (prefixes == "I")  # [states]
        self._is_outside = prefixes == OUTSIDE
        state_of = {tag: state for state, tag in enumerate(model.state_tags)}
        # [types, 2]: a state that opens an entity, and one that continues it.
        self._entity_states = np.array(
            [[state_of[f"{prefix}-{label}"] for prefix in "BI"] for label in types]
        )

    @property
    def state_tags(self) -> list[str]:
        return self._model.state_tags

    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        return self._model.chain_scores(documents)

    def write_parameters(self, folder: Path) -> None:
        self._model.write_parameters(folder)

    def best_states(self, documents: Sequence[Document]) -> np.ndarray:
        return self.states_by_threshold(documents, [self._threshold])[1]

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[np.ndarray, ChainScores]:
        from chaintag.model.decoding import marginals  # loads Numba

        best, scores = self._model.states_and_scores(documents)
        state_marginals = marginals(scores, self.info.temperature)
        return self._states(documents, best, state_marginals, [self._threshold])[0], scores

    def states_by_threshold(
        self, documents: Sequence[Document], thresholds: Sequence[float]
    ) -> list[np.ndarray]:
        """The best path's states, and then those at each threshold, from one run of the model."""
        best, state_marginals = states_and_marginals(self._model, documents)
        return [best, *self._states(documents, best, state_marginals, thresholds)]

    def _states(
        self,
        documents: Sequence[Document],
        best: np.ndarray,
        state_marginals: np.ndarray,
        thresholds: Sequence[float],
    ) -> list[np.ndarray]:
        """Each token's state comes out as its tag, but together they need not form a path."""
        type_marginals = state_marginals @ self._of_type  # [tokens, types]
        may_continue = state_marginals @ self._opening < 0
        lengths = np.array([len(sentence) for document in documents for sentence in document])
        may_continue[lengths.cumsum() - lengths] = False
        entity_probability = type_marginals.sum(axis=1) * self._is_outside[best]
        return [
            self._with_added(best, entity_probability >= each, may_continue, type_marginals)
            for each in thresholds
        ]

    def _with_added(
        self, best: np.ndarray, added: np.ndarray, may_continue: np.ndarray, type_marginals: np.ndarray
    ) -> np.ndarray:
        states = best.copy()
        if added.any():
            continues = (may_continue & np.roll(added, 1))[added]  # [added tokens]
            types = np.add.reduceat(type_marginals[added], np.flatnonzero(~continues)).argmax(axis=1)
            states[added] = self._entity_states[types[np.cumsum(~continues) - 1], continues.astype(int)]
        return states
