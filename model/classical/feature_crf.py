"""A linear-chain conditional random field.

    P(tags | words) = exp(sum of feature weights and transitions) / the same summed over all legal tags

The loss is log Z over all paths minus log Z over the paths that the labels allow: one path, unless
there is a `?`. Its gradient is the difference of the two sets of expectations, which the shared decoder
gives. Training is AdaGrad on small batches, with features dropped at random and weights averaged.
"""

import time
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from tqdm import trange

from chaintag.data_utils.schemes import tag_inventory
from chaintag.model.classical.base import inherited, regularized_states
from chaintag.model.classical.learned_transitions import LearnedTransitions
from chaintag.model.classical.linear import MAX_DENSE_STATES, LinearTagger, TrainingSet
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import UNKNOWN, States, Text
from chaintag.model.classical.weights import Rows, accumulate_gradient, adagrad, emission_scores
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.decoding import ChainScores, Transitions, expectations
from chaintag.model.decoding.chain_scores import starts_of
from chaintag.model.evaluation.evidence import can_choose_on
from chaintag.model.evaluation.scores import score_corpus

BATCH_TOKENS = 400
INITIAL_ACCUMULATOR = 0.01
REGULARIZED_ACCUMULATOR = 30.0  # as if a weight had been trained for long
_MIN_STEPS = 50  # in an epoch
_MIN_GRADIENT = 1e-3


class CrfTagger(LinearTagger):
    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        super().__init__(info, parameters)
        self._transitions = Transitions(np.where(self.states.legal, _transition_table(parameters), -np.inf))

    @classmethod
    def train(cls, job: TrainingJob) -> Self:
        old = inherited(job)
        few = len(tag_inventory(job.train, "iobes")) <= MAX_DENSE_STATES
        states = States.of(job.train, old, "iobes" if few else "iob2")
        trainer = _Trainer(TrainingSet(job, states), states, job, old)
        best, best_score, chooses = None, -1.0, can_choose_on(job.dev)
        history: list[dict[str, float]] = []
        try:
            for epoch in trange(1, job.settings["epochs"] + 1, desc="epochs", leave=False, disable=None):
                started = time.perf_counter()
                loss = trainer.run_epoch()
                tagger = cls.assemble(job, states, trainer.averaged(epoch))
                tagger.info.history, dev_score = history, score_corpus(tagger, job.dev).main
                seconds = time.perf_counter() - started
                history.append({"epoch": epoch, "loss": loss, "dev_score": dev_score, "seconds": seconds})
                if dev_score >= best_score or not chooses:
                    best, best_score = tagger, dev_score
        except KeyboardInterrupt:
            if best is not None:
                raise TrainingInterrupted(best) from None
            raise
        assert best is not None
        best.chose_epoch = chooses and len(history) > 1
        return best

    def text_scores(self, text: Text) -> ChainScores:
        candidates, emissions = self.emissions(text)
        return ChainScores.sparse(
            candidates.starts, candidates.states, emissions, text.lengths, self._transitions
        )


def _transition_table(parameters: Parameters) -> np.ndarray:
    return csr_array(parameters["transitions"]).toarray()  # models of format 1 store it dense


def loss_and_gradients(
    scores: ChainScores, allowed: np.ndarray, pairs: LearnedTransitions
) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss for the `allowed` candidates, and its gradient by emissions and by transition weights."""
    partitions, emission_gradient = expectations(scores, transition_counts=pairs.transition_counts)
    model_counts = pairs.take_counts()
    labelled_partitions, posteriors = expectations(
        scores.only(allowed), transition_counts=pairs.transition_counts
    )
    emission_gradient[allowed] -= posteriors
    loss = float((partitions - labelled_partitions).sum())
    return loss, emission_gradient, model_counts - pairs.take_counts()


class _Trainer:
    def __init__(self, data: TrainingSet, states: States, job: TrainingJob, old: Parameters) -> None:
        self._data = data
        self._rate, self._dropout = job.settings["learning_rate"], job.settings["feature_dropout"]
        self._random = np.random.default_rng(job.seed)
        transitions = np.zeros(states.legal.shape, np.float32)
        if "transitions" in old:
            places = [*range(len(old["states"])), len(states)]
            transitions[np.ix_(places, places)] = _transition_table(old)
        self._pairs = LearnedTransitions(data, states.legal, transitions)
        # One vector, the transitions last, as one more row for AdaGrad.
        self._weights = np.append(data.parameters["weights"].data, self._pairs.initial_weights)
        self._starts = np.append(data.layout.starts, len(self._weights))
        self._gradient, self._mean = np.zeros_like(self._weights), np.zeros_like(self._weights)
        regularized = regularized_states(job, states)
        regularized = np.append(regularized[data.layout.states], self._pairs.among(regularized))
        self._accumulator = np.where(regularized, REGULARIZED_ACCUMULATOR, INITIAL_ACCUMULATOR).astype(
            np.float32
        )
        # Each step updates every transition weight, so many of them call for larger batches.
        max_tokens = max(BATCH_TOKENS, len(self._pairs.initial_weights) // 5)
        self._batch_tokens = max(min(max_tokens, len(data.features) // _MIN_STEPS), 1)

    def run_epoch(self) -> float:
        """Returns the loss per token."""
        text = self._data.text
        order = self._random.permutation(len(text.lengths))
        lengths = text.lengths[order]
        bounds = starts_of(lengths)
        tokens = np.repeat(text.bounds[order] - bounds[:-1], lengths) + np.arange(bounds[-1])
        boundaries = np.unique(
            np.append(bounds.searchsorted(np.arange(0, bounds[-1], self._batch_tokens)), len(order))
        )
        losses = [self._step(tokens[bounds[a] : bounds[b]], lengths[a:b]) for a, b in pairwise(boundaries)]
        return sum(losses) / len(tokens)

    def averaged(self, epoch: int) -> Parameters:
        """The mean of the weights after each epoch so far, in which later epochs count for more."""
        self._mean += (self._weights - self._mean) * (2 / (epoch + 1))
        features, transitions = self._split(self._mean)
        return self._data.with_weights(features) | {"transitions": self._pairs.stored(transitions.copy())}

    def _split(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[: self._starts[-2]], vector[self._starts[-2] :]

    def _step(self, tokens: np.ndarray, lengths: np.ndarray) -> float:
        data, scale = self._data, 1 / (1 - self._dropout)
        features, candidates = data.features[tokens], data.candidates(tokens)
        features[self._random.random(features.shape, np.float32) < self._dropout] = UNKNOWN
        emissions = emission_scores(features, data.layout, self._weights, candidates) * scale
        transitions = self._pairs.at(self._split(self._weights)[1])
        scores = ChainScores.sparse(candidates.starts, candidates.states, emissions, lengths, transitions)
        loss, emission_gradient, transition_gradient = loss_and_gradients(
            scores, self._allowed(tokens, candidates), self._pairs
        )
        emission_gradient = (emission_gradient * scale).astype(np.float32)
        active = accumulate_gradient(
            features, data.layout, emission_gradient, candidates, _MIN_GRADIENT, self._gradient
        )
        self._split(self._gradient)[1][:] = transition_gradient
        rows = np.append(features[active], np.int32(len(self._starts) - 2))
        adagrad(rows, self._starts, self._gradient, self._accumulator, self._rate, self._weights)
        return loss

    def _allowed(self, tokens: np.ndarray, candidates: Rows) -> np.ndarray:
        labels = self._data.labels
        return labels.permitted[candidates.repeat(labels.kind_ids[tokens]), candidates.states]
