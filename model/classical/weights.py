"""The weights of a linear model: a sparse matrix [features, K], and the loops over it.

A feature has weights for the states that it was seen with, or for all if those are many.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from chaintag.model.decoding.chain_scores import as_array
from chaintag.model.decoding.compiling import compiled


class Rows(NamedTuple):
    """Some of K states for each feature, or each token. The states of a full row are never read."""

    starts: np.ndarray
    states: np.ndarray
    state_count: int

    @classmethod
    def of(cls, matrix: csr_array) -> "Rows":
        return cls(as_array(matrix.indptr, np.int64), as_array(matrix.indices, np.int32), matrix.shape[1])

    @classmethod
    def full(cls, rows: int, state_count: int) -> "Rows":
        return cls(
            np.arange(rows + 1) * state_count,
            np.tile(np.arange(state_count, dtype=np.int32), rows),
            state_count,
        )

    def repeat(self, values: np.ndarray) -> np.ndarray:
        """A value of each row, once for each of its states."""
        return np.repeat(values, np.diff(self.starts))


@compiled
def emission_scores(features: np.ndarray, layout: Rows, weights: np.ndarray, candidates: Rows) -> np.ndarray:
    """For each candidate of each token, the sum of its weights over the token's features."""
    starts, states, count = layout
    sums, scores = np.zeros(count, np.float32), np.empty(candidates.starts[-1], np.float32)
    for token in range(len(features)):
        first = candidates.starts[token]
        own = candidates.states[first : candidates.starts[token + 1]]
        for state in own:
            sums[state] = 0.0
        for column in range(features.shape[1]):
            feature = features[token, column]
            if feature < 0:
                continue
            # Unsigned indices spare Numba its test for negative ones, which would stop vectorising.
            start, end = np.uint64(starts[feature]), np.uint64(starts[feature + 1])
            if end - start < count:
                for place in range(start, end):
                    sums[np.uint32(states[place])] += weights[place]
            elif len(own) == count:
                for state in range(np.uint64(count)):
                    sums[state] += weights[start + state]
            else:
                for state in own:
                    sums[np.uint32(state)] += weights[start + np.uint32(state)]
        for j in range(len(own)):
            scores[first + j] = sums[own[j]]
    return scores


@compiled
def accumulate_gradient(
    features: np.ndarray,
    layout: Rows,
    emission_gradient: np.ndarray,
    candidates: Rows,
    tolerance: float,
    gradient: np.ndarray,
) -> np.ndarray:
    """The transpose of `emission_scores`: add each emission's gradient to that of its weights.

    Tokens with no gradient above `tolerance` are passed over. Returns which were not.
    """
    starts, states, count = layout
    by_state, active = np.zeros(count, np.float32), np.zeros(len(features), np.bool_)
    for token in range(len(features)):
        first = candidates.starts[token]
        own = candidates.states[first : candidates.starts[token + 1]]
        for j in range(len(own)):
            by_state[own[j]] = emission_gradient[first + j]
            active[token] |= abs(emission_gradient[first + j]) > tolerance
        for column in range(features.shape[1] if active[token] else 0):
            feature = features[token, column]
            if feature < 0:
                continue
            start, end = np.uint64(starts[feature]), np.uint64(starts[feature + 1])
            if end - start < count:
                for place in range(start, end):
                    gradient[place] += by_state[np.uint32(states[place])]
            elif len(own) == count:
                for state in range(np.uint64(count)):
                    gradient[start + state] += by_state[state]
            else:
                for state in own:
                    gradient[start + np.uint32(state)] += by_state[np.uint32(state)]
        for state in own:
            by_state[state] = 0.0
    return active


@compiled
def adagrad(
    rows: np.ndarray,
    starts: np.ndarray,
    gradient: np.ndarray,
    accumulator: np.ndarray,
    rate: float,
    weights: np.ndarray,
) -> None:
    """One step of AdaGrad on the weights of the given rows, whose gradient is then cleared."""
    done = np.zeros(len(starts) // 8 + 1, np.uint8)  # a bit for each row
    for row in rows:
        if row < 0 or done[row >> 3] & (1 << (row & 7)):
            continue
        done[row >> 3] |= 1 << (row & 7)
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            accumulator[place] += gradient[place] * gradient[place]
            weights[place] -= np.float32(rate) * gradient[place] / np.sqrt(accumulator[place])
            gradient[place] = 0.0
