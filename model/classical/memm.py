"""A maximum-entropy Markov model: logistic regression for each tag, given the words and earlier tags.

    P(tags | words) = product over tokens of softmax(weights . features(words, token, earlier tags))

It is fitted by SciPy's L-BFGS. The weights of the features that look at earlier tags become the
decoder's transitions.
"""

import time
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from chaintag.model.classical.base import frequent_histories, inherited, regularized_states
from chaintag.model.classical.features import hashes
from chaintag.model.classical.linear import LinearTagger, TrainingSet
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import UNKNOWN, Labels, States, Text
from chaintag.model.classical.weights import Rows, accumulate_gradient, emission_scores
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.decoding import ChainScores, Transitions
from chaintag.progress import progress_bar

MARGIN = 6.0  # a state this far below a token's best, before transitions are added, is no candidate
MAX_CANDIDATES = 17  # a step with two earlier tags costs the cube of this
REGULARIZED_L2 = 100.0  # times the penalty, for the states of kept types
_TOLERANCE = 2e-3  # the solver stops once a step lowers the loss by less than this share
_CHUNK_TOKENS = 1 << 14


class MemmTagger(LinearTagger):
    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        super().__init__(info, parameters)
        order, size = info.settings["previous_tags"], len(self.states) + 1
        before, previous, counts = parameters["tag_pairs"][: None if order == 2 else 0].T
        pairs, history_rows = frequent_histories(before % size, previous % size, size, counts)
        before = np.append(np.full(size, size), pairs[:, 0])
        previous = np.append(np.arange(size), pairs[:, 1])
        keys = _history_keys(self.states, before, previous, order)
        features = self._index.find(keys)
        rows, columns = np.nonzero(features != UNKNOWN)
        uses = (np.ones(len(rows), np.float32), (rows, features[rows, columns]))
        summed = csr_array(uses, shape=(len(keys), len(self._index.keys))) @ parameters["weights"]
        summed.resize((len(keys), size))  # the end of a sentence costs nothing
        table = summed.toarray()
        table[~self.states.legal[previous]] = -np.inf
        self._transitions = Transitions(table, history_rows if order == 2 else None, local=True)

    @classmethod
    def train(cls, job: TrainingJob) -> "MemmTagger":
        from scipy.optimize import minimize

        old, order = inherited(job), job.settings["previous_tags"]
        states = States.of(job.train, old)
        data = TrainingSet(
            job, states, lambda *labelled: _history_keys(states, *_histories(*labelled), order)
        )
        objective = _Objective(
            data, states, job.settings["l2"] * np.where(regularized_states(job, states), REGULARIZED_L2, 1.0)
        )
        pairs = _count_pairs(data, old)
        point, started = np.zeros(len(objective.scales)), time.perf_counter()
        history: list[dict[str, float]] = []

        def finished() -> "MemmTagger":
            tagger = cls.assemble(job, states, data.with_weights(objective.weights(point)) | pairs)
            tagger.info.history = history
            return tagger

        def report(intermediate_result: Any) -> None:  # SciPy goes by the argument's name
            nonlocal started
            point[:] = intermediate_result.x
            seconds, started = time.perf_counter() - started, time.perf_counter()
            loss = float(intermediate_result.fun) / len(data.features)
            history.append({"epoch": len(history) + 1, "loss": loss, "seconds": seconds})
            progress.update()

        options = {"maxiter": job.settings["iterations"], "maxcor": 6, "ftol": _TOLERANCE}
        with progress_bar("L-BFGS", total=options["maxiter"]) as progress:
            try:
                minimize(
                    objective, point.copy(), jac=True, method="L-BFGS-B", callback=report, options=options
                )
            except KeyboardInterrupt:
                if history:
                    raise TrainingInterrupted(finished()) from None
                raise
        return finished()

    def text_scores(self, text: Text) -> ChainScores:
        candidates, emissions = self.emissions(text)
        # The mark is set by a state that may follow any other, so no history is left without a way on.
        free = np.where(self.states.legal[-1, candidates.states], emissions, -np.inf)
        best = candidates.repeat(np.maximum.reduceat(free, candidates.starts[:-1]))
        close = emissions >= best - MARGIN
        sizes = np.add.reduceat(close, candidates.starts[:-1], dtype=np.int32)
        for token in np.flatnonzero(sizes > MAX_CANDIDATES):
            own = slice(candidates.starts[token], candidates.starts[token + 1])
            close[own][np.argsort(-emissions[own], kind="stable")[MAX_CANDIDATES:]] = False
            close[own][free[own].argmax()] = True
        scores = ChainScores.sparse(
            candidates.starts, candidates.states, emissions, text.lengths, self._transitions
        )
        return scores.only(close)


def _histories(text: Text, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Each token's second previous and previous state: K for the boundary, UNKNOWN for `?`."""
    boundary = labels.options.shape[1]
    return text.shifted(labels.states, 2, boundary), text.shifted(labels.states, 1, boundary)


def _history_keys(states: States, before: np.ndarray, previous: np.ndarray, order: int) -> np.ndarray:
    """[tokens, order]: the features of the previous state, and of the pair. State K + 1 matches nothing."""
    names = [*(f"tag {name}" for name in states.names), "boundary", "none", "unlabelled"]
    last, second = hashes(names)[previous], hashes([f"before {name}" for name in names])[before]
    return np.column_stack([last, last + second])[:, :order]


def _count_pairs(data: TrainingSet, old: Parameters) -> Parameters:
    """Rows of two earlier states and a count. The boundary is -1, since its number grows with the tags."""
    size = data.labels.options.shape[1] + 1
    before, previous = _histories(data.text, data.labels)
    known = (before != UNKNOWN) & (previous != UNKNOWN)
    codes, counts = np.unique(before[known] * size + previous[known], return_counts=True)
    pairs = np.column_stack([*np.divmod(codes, size), counts])
    pairs[:, :2][pairs[:, :2] == size - 1] = -1
    return {"tag_pairs": np.vstack([old.get("tag_pairs", pairs[:0]), pairs])}


class _Chunk(NamedTuple):
    features: np.ndarray
    candidates: Rows
    illegal: np.ndarray  # places among the candidates
    gold: np.ndarray


class _Objective:
    """Minus the log likelihood, plus `l2` [K] / 2 times the squared distance from the initial weights.

    The solver moves weights divided by `scales`. That evens out the curvature of frequent and rare
    features, and saves most of the iterations.
    """

    def __init__(self, data: TrainingSet, states: States, l2: np.ndarray) -> None:
        self._layout, self._first = data.layout, data.parameters["weights"].data
        self._l2 = l2[data.layout.states].astype(np.float32)
        previous, gold = _histories(data.text, data.labels)[1], data.labels.states
        legal = np.vstack([states.legal, np.ones(len(states) + 1, bool)])  # anything may follow `?`
        useful = (gold != UNKNOWN) & data.has_choice()
        tokens, self._chunks = np.flatnonzero(useful), []
        counts = np.zeros(len(self._first), np.float32)
        for start in range(0, len(tokens), _CHUNK_TOKENS):
            own = tokens[start : start + _CHUNK_TOKENS]
            candidates = data.candidates(own)
            illegal = np.flatnonzero(~legal[candidates.repeat(previous[own]), candidates.states])
            is_gold = candidates.states == candidates.repeat(gold[own])
            self._chunks.append(_Chunk(data.features[own], candidates, illegal, np.flatnonzero(is_gold)))
            accumulate_gradient(
                data.features[own], self._layout, is_gold.astype(np.float32), candidates, 0.0, counts
            )
        self.scales = (self._l2 + 0.05 * counts.astype(np.float64)) ** -0.5

    def weights(self, point: np.ndarray) -> np.ndarray:
        return (self._first + point * self.scales).astype(np.float32)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, moved = self.weights(point), point * self.scales
        loss, gradient = float(self._l2 * moved @ moved) / 2, np.zeros(len(weights), np.float32)
        for features, candidates, illegal, gold in self._chunks:
            scores = emission_scores(features, self._layout, weights, candidates)
            scores[illegal] = -np.inf
            scores -= candidates.repeat(np.maximum.reduceat(scores, candidates.starts[:-1]))
            emission_gradient = np.exp(scores)
            totals = np.add.reduceat(emission_gradient, candidates.starts[:-1])
            loss += float((np.log(totals) - scores[gold]).sum(dtype=np.float64))
            emission_gradient /= candidates.repeat(totals)
            emission_gradient[gold] -= 1
            accumulate_gradient(features, self._layout, emission_gradient, candidates, 1e-5, gradient)
        return loss, (gradient + self._l2 * moved) * self.scales
