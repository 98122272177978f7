"""The confidence of a tagger's predictions.

A token's confidence is the probability, over all paths, that it comes out with the tag that it got.
An entity's is the probability that exactly these tokens are one entity of this type: they have
these tags, and the next token does not continue them.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple, TypeGuard

import numpy as np

from chaintag.data_utils.schemes import to_spans
from chaintag.model.core.chain_model import ChainModel, Document
from chaintag.model.core.windows import split_like


class BatchConfidence(NamedTuple):
    """The tags and confidences of one batch. Token indices run over all of it."""

    tags: list[str]
    confidence: np.ndarray
    entity_starts: np.ndarray
    entity_ends: np.ndarray  # exclusive
    entity_confidence: np.ndarray


class ConfidentModel(ChainModel):
    """A model that computes probabilities itself, so that they need no compiled decoder."""

    own_temperature: float  # the one that it computes them at

    @abstractmethod
    def states_and_confidence(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        """For each token: its state on the best legal path, its confidence, and that of its entity."""

    @abstractmethod
    def states_and_marginals(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        """`[tokens]` and `[tokens, states]`."""

    def batch_confidence(self, batch: Sequence[Document]) -> BatchConfidence:
        states, confidence, entity_confidence = self.states_and_confidence(batch)
        opens, continues = self._prefixes[:, states]
        (entity_starts,), (breaks,) = opens.nonzero(), np.append(~continues, True).nonzero()
        entity_ends = breaks[breaks.searchsorted(entity_starts, "right")]
        return BatchConfidence(
            self.tags_of(states), confidence, entity_starts, entity_ends, entity_confidence[entity_starts]
        )

    @cached_property
    def _prefixes(self) -> np.ndarray:
        starts = [[tag.startswith(prefix) for tag in self.state_tags] for prefix in ("B-", "I-")]
        return np.array(starts) & self.info.has_entities


def batch_confidence(model: ChainModel, batch: Sequence[Document]) -> BatchConfidence:
    if _is_confident(model):
        return model.batch_confidence(batch)
    return Prediction(model, batch).with_confidence(model.info.temperature)


def states_and_marginals(model: ChainModel, batch: Sequence[Document]) -> Sequence[np.ndarray]:
    """The best states, and the probability `[tokens, states]` of each at the model's temperature."""
    if _is_confident(model):
        return model.states_and_marginals(batch)
    from chaintag.model.decoding import marginals

    states, scores = model.states_and_scores(batch)
    return states, marginals(scores, model.info.temperature)


def _is_confident(model: ChainModel) -> TypeGuard[ConfidentModel]:
    return isinstance(model, ConfidentModel) and model.own_temperature == model.info.temperature


class Prediction:
    """The tags of one batch of windows, with the scores that give their probabilities."""

    def __init__(self, tagger: ChainModel, batch: Sequence[Document]) -> None:
        self._tagger = tagger
        states, self._scores = tagger.states_and_scores(batch)
        self.tags = split_like(tagger.tags_of(states), chain.from_iterable(batch))
        self.spans = [to_spans(tags) if tagger.info.has_entities else [] for tags in self.tags]

        names, tag_of_state = np.unique(tagger.state_tags, return_inverse=True)
        has_tag = tag_of_state == np.arange(len(names))[:, None]
        # Sets of states: those of each tag, those of any other tag, and all.
        self._sets = np.vstack([has_tag, ~has_tag, np.ones(len(tag_of_state), bool)])
        self._other_than = {name: len(names) + row for row, name in enumerate(names.tolist())}
        self._token_sets = tag_of_state[states]

    def probabilities(self, temperature: float) -> tuple[np.ndarray, np.ndarray]:
        """Of each token's tag and of each entity, both in order over the whole batch."""
        from chaintag.model.decoding import segment_probabilities  # loads Numba

        starts, ends, set_ids = self._entity_segments()
        tokens = np.arange(len(self._token_sets))
        found = segment_probabilities(
            self._scores,
            np.concatenate([tokens, np.array(starts, int)]),
            np.concatenate([tokens + 1, np.array(ends, int)]),
            np.concatenate([self._token_sets, np.array(set_ids, int)]),
            self._sets,
            temperature,
        )
        return found[: len(tokens)], found[len(tokens) :]

    def with_confidence(self, temperature: float) -> BatchConfidence:
        token_confidence, entity_confidence = self.probabilities(temperature)
        starts = accumulate(map(len, self.tags), initial=0)
        bounds = [
            (start + span.start, start + span.end)
            for start, spans in zip(starts, self.spans, strict=False)
            for span in spans
        ]
        entity_starts, entity_ends = np.array(bounds, np.int64).reshape(-1, 2).T
        return BatchConfidence(
            list(chain.from_iterable(self.tags)),
            token_confidence,
            entity_starts,
            entity_ends,
            entity_confidence,
        )

    def best_sequences(self, count: int, temperature: float) -> list[list[tuple[list[str], float]]]:
        from chaintag.model.decoding import nbest

        return [
            [(self._tagger.tags_of(path.states), path.probability) for path in paths]
            for paths in nbest(self._scores, count, temperature)
        ]

    def _entity_segments(self) -> tuple[list[int], list[int], list[int]]:
        starts, ends, set_ids = [], [], []
        token_sets, first = self._token_sets.tolist(), 0
        for tags, spans in zip(self.tags, self.spans, strict=True):
            for start, end, label in spans:
                set_ids += token_sets[first + start : first + end]
                if end < len(tags):
                    set_ids.append(self._other_than.get(f"I-{label}", len(self._sets) - 1))
                starts.append(first + start)
                ends.append(first + min(end + 1, len(tags)))
            first += len(tags)
        return starts, ends, set_ids
