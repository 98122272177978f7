"""The one score format.

A path gives each token a state. Its score is the sum, over tokens, of the state's emission and of
the transition into it from the one or two states before, plus a last transition into the boundary.
-inf rules a path out. The probability of a path is proportional to exp(score / temperature).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

MAX_PATHS = 1000  # that a search keeps for one sentence
_MAX_EXPONENT = 30.0  # how far a score may pass its row's old maximum before the factors are recomputed


class ScoredPath(NamedTuple):
    states: np.ndarray  # [tokens of the sentence]
    probability: float


def as_array(values: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """One memory layout for all inputs, so that each kernel is compiled once."""
    return np.require(values, dtype, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])


def starts_of(counts: np.ndarray) -> np.ndarray:
    """Where each of several runs starts, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


class Transitions:
    """Transition scores among K states. Index K is the boundary, before and after each sentence.

    Args:
        table: [rows, K + 1], as `[history, next]`. In a first-order model the row is the previous state.
        history_rows: [K + 1, K + 1] for a second-order model: the row for `[second previous, previous]`.
            Histories that were never seen share rows, so the table is far smaller than K cubed.
        local: normalise each step over the token's candidates, as a maximum-entropy Markov model does.
    """

    def __init__(self, table: ArrayLike, history_rows: ArrayLike | None = None, local: bool = False) -> None:
        self.table = as_array(table, np.float32)
        self.state_count = self.table.shape[1] - 1
        self.second_order = history_rows is not None
        self.history_rows = as_array(np.zeros((0, 0)) if history_rows is None else history_rows, np.int32)
        self.local = local
        self._factors: tuple[float, np.ndarray, np.ndarray] | None = None

    @classmethod
    def first_order(cls, transitions: ArrayLike, begin: ArrayLike, end: ArrayLike) -> Transitions:
        """From `transitions[previous, next]` and the scores of the first and the last state."""
        count = len(np.asarray(begin))
        if np.shape(transitions) != (count, count) or np.shape(end) != (count,):
            raise ValueError(
                f"Expected transitions {(count, count)} and end {(count,)}, "
                f"got {np.shape(transitions)} and {np.shape(end)}."
            )
        table = np.zeros((count + 1, count + 1), np.float32)
        table[:count, :count], table[count, :count], table[:count, count] = transitions, begin, end
        return cls(table)

    def factors(self, temperature: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's maximum, and exp(row - maximum), at a temperature. The last answer is kept."""
        kept = self._factors
        if kept is None or kept[0] != temperature:
            scaled = self.table.astype(np.float64) / temperature
            row_maxima = np.nan_to_num(scaled.max(axis=1), neginf=0.0)
            scaled -= row_maxima[:, None]
            kept = self._factors = (temperature, row_maxima, np.exp(scaled, out=scaled))
        return kept[1], kept[2]

    def update(self, places: np.ndarray, scores: np.ndarray) -> None:
        """Change some entries of the flattened table, at a cost that follows their number."""
        self.table.ravel()[places] = scores
        if self._factors is not None:
            temperature, row_maxima, factors = self._factors
            exponents = scores.astype(np.float64) / temperature - row_maxima[places // self.table.shape[1]]
            if exponents.max(initial=0.0) > _MAX_EXPONENT:
                self._factors = None
            else:
                factors.ravel()[places] = np.exp(exponents)


@dataclass(frozen=True)
class ChainScores:
    """The scores of many sentences, laid end to end. Each token has some or all states as candidates."""

    transitions: Transitions
    lengths: np.ndarray  # [sentences]
    starts: np.ndarray  # [tokens + 1]: where each token's candidates start
    states: np.ndarray  # [candidates], rising within a token; may be empty if every token has all K
    emissions: np.ndarray  # [candidates]

    def __post_init__(self) -> None:
        # The compiled decoders check no index.
        widths, count = np.diff(self.starts), self.state_count
        if len(widths) != self.lengths.sum() or self.starts[-1] != len(self.emissions):
            raise ValueError("The lengths, starts and emissions do not describe the same tokens.")
        fewest = 1 if len(self.states) == len(self.emissions) else count
        if len(widths) and not (fewest <= widths.min() and widths.max() <= count):
            raise ValueError(f"Each token needs {fewest} to {count} candidates.")

    @classmethod
    def first_order(
        cls,
        emissions: ArrayLike,
        lengths: ArrayLike,
        transitions: ArrayLike,
        begin: ArrayLike,
        end: ArrayLike,
    ) -> ChainScores:
        """From emissions [tokens, K], lengths [sentences], transitions [K, K], begin [K] and end [K]."""
        return cls.dense(emissions, lengths, Transitions.first_order(transitions, begin, end))

    @classmethod
    def dense(cls, emissions: ArrayLike, lengths: ArrayLike, transitions: Transitions) -> ChainScores:
        """From emissions [tokens, K]: every state is a candidate everywhere."""
        emissions, count = np.asarray(emissions), transitions.state_count
        expected = (int(np.asarray(lengths).sum()), count)
        if emissions.shape != expected:
            raise ValueError(f"Expected emissions of shape {expected}, got {emissions.shape}.")
        return cls.sparse(np.arange(len(emissions) + 1) * count, [], emissions.ravel(), lengths, transitions)

    @classmethod
    def sparse(
        cls,
        starts: ArrayLike,
        states: ArrayLike,
        emissions: ArrayLike,
        lengths: ArrayLike,
        transitions: Transitions,
    ) -> ChainScores:
        """From the three arrays of a compressed sparse row matrix [tokens, K]."""
        return cls(
            transitions,
            as_array(lengths, np.int64),
            as_array(starts, np.int64),
            as_array(states, np.int32),
            as_array(emissions, np.float32),
        )

    def only(self, stays: np.ndarray) -> ChainScores:
        """With some of the candidates, given as booleans. The `states` must be spelled out."""
        kept = np.flatnonzero(stays)
        starts = kept.searchsorted(self.starts)
        return ChainScores.sparse(
            starts, self.states[kept], self.emissions[kept], self.lengths, self.transitions
        )

    @property
    def state_count(self) -> int:
        return self.transitions.state_count

    @property
    def token_count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sentence_starts(self) -> np.ndarray:
        """[sentences + 1]: each sentence's first token."""
        return starts_of(self.lengths)


def path_scores(scores: ChainScores, states: ArrayLike) -> np.ndarray:
    """Each sentence's score for the given states [tokens]; -inf if the path is ruled out."""
    transitions, boundary = scores.transitions, scores.state_count
    totals = np.zeros(len(scores.lengths))
    for sentence, path in enumerate(np.split(np.asarray(states), scores.sentence_starts[1:])[:-1]):
        history = [boundary, boundary, *path]
        rows = (
            transitions.history_rows[history[:-1], history[1:]] if transitions.second_order else history[1:]
        )
        for token, (state, row) in enumerate(zip(path, rows, strict=False), scores.sentence_starts[sentence]):
            own = slice(scores.starts[token], scores.starts[token + 1])
            candidates = scores.states[own] if len(scores.states) else np.arange(boundary)
            steps = scores.emissions[own].astype(np.float64) + transitions.table[row, candidates]
            step = steps[candidates == state].max(initial=-np.inf)
            if transitions.local and step > -np.inf:
                step -= np.logaddexp.reduce(steps)
            totals[sentence] += step
        totals[sentence] += transitions.table[rows[-1], boundary]
    return totals
