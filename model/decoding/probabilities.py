"""Forward-backward: the partition function, marginals, and the probability of a run of states.

A backward pass finds `log_beta`, the log of the summed weight of all ways from each node to the end.
That turns the model into a Markov chain, so the forward pass moves true probabilities along it.
A step multiplies by exp(transitions), made once; where that underflows, the step is redone with logs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chaintag.model.decoding.chain_scores import ChainScores, as_array, starts_of
from chaintag.model.decoding.compiling import compiled
from chaintag.model.decoding.trellis import Trellis, trellises

_UNDERFLOW = 1e-200
_NEGLIGIBLE = 1e-40  # a node that is less probable passes nothing on


class _Backward(NamedTuple):
    scale: float  # 1 / temperature
    row_maxima: np.ndarray  # [rows]
    factors: np.ndarray  # [rows, K + 1]: exp(scale * table - row_maxima)
    log_beta: np.ndarray  # [nodes]


def log_partitions(scores: ChainScores, temperature: float = 1.0) -> np.ndarray:
    """For each sentence, the log of the sum of exp(score / temperature) over all paths."""
    partitions = np.empty(len(scores.lengths))
    for sentences, _, trellis, backward in _backward_passes(scores, temperature):
        partitions[sentences] = backward.log_beta[_first_nodes(trellis)]
    return partitions


def marginals(scores: ChainScores, temperature: float = 1.0) -> np.ndarray:
    """[tokens, K]: the probability of each state at each token."""
    posteriors = np.minimum(expectations(scores, temperature)[1], 1.0)
    if not len(scores.states):
        return posteriors.reshape(-1, scores.state_count)
    dense = np.zeros((scores.token_count, scores.state_count))
    dense[np.repeat(np.arange(scores.token_count), np.diff(scores.starts)), scores.states] = posteriors
    return dense


def expectations(
    scores: ChainScores, temperature: float = 1.0, transition_counts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The log partitions, and each candidate's probability.

    The expected counts are added to `transition_counts`, a float64 array like the table. Those and
    the probabilities are the gradient of the partitions' sum, which is what training a CRF needs.
    """
    if transition_counts is None:
        transition_counts = np.zeros((0, 0))
    elif transition_counts.shape != scores.transitions.table.shape:
        raise ValueError(
            f"Expected counts of shape {scores.transitions.table.shape}, got {transition_counts.shape}."
        )
    partitions, posteriors = np.empty(len(scores.lengths)), np.zeros(len(scores.emissions))
    for sentences, _, trellis, backward in _backward_passes(scores, temperature):
        partitions[sentences] = backward.log_beta[_first_nodes(trellis)]
        _forward_pass(trellis, backward, np.zeros(len(backward.log_beta)), posteriors, transition_counts)
    return partitions, posteriors


def segment_probabilities(
    scores: ChainScores,
    starts: ArrayLike,
    ends: ArrayLike,
    set_ids: ArrayLike,
    sets: ArrayLike,
    temperature: float = 1.0,
) -> np.ndarray:
    """For each run of tokens, the probability that every token of it is in a given set of states.

    Args:
        starts, ends: [segments], half-open and counted over all tokens. A segment has at least one
            token and stays inside one sentence. Segments may overlap and come in any order.
        set_ids: for each token of each segment in turn, its row of `sets`.
        sets: [sets, K] booleans.
    """
    starts, ends, set_ids = (as_array(values, np.int64) for values in (starts, ends, set_ids))
    sets = as_array(sets, np.bool_).reshape(-1, scores.state_count)
    places, bounds = starts_of(ends - starts), scores.sentence_starts
    owners = bounds.searchsorted(starts, side="right") - 1
    if np.any((starts < 0) | (starts >= ends) | (ends > bounds[np.minimum(owners + 1, len(bounds) - 1)])):
        raise ValueError("A segment needs at least one token, and must stay inside one sentence.")
    if len(set_ids) != places[-1] or np.any((set_ids < 0) | (set_ids >= len(sets))):
        raise ValueError(f"Expected {places[-1]} set ids, each from 0 to {len(sets) - 1}.")
    order = np.argsort(starts)
    ordered_starts, found = starts[order], np.zeros(len(starts))
    posteriors = np.zeros(len(scores.emissions))
    for sentences, tokens, trellis, backward in _backward_passes(scores, temperature):
        own = order[slice(*ordered_starts.searchsorted([tokens.start, tokens.stop]))]
        node_marginals = np.zeros(len(backward.log_beta))
        _forward_pass(trellis, backward, node_marginals, posteriors, np.zeros((0, 0)))
        segments = np.column_stack(
            [owners[own] - sentences.start, starts[own] - tokens.start, ends[own] - tokens.start, places[own]]
        )
        found[own] = _sum_segments(trellis, backward, node_marginals, segments, set_ids, sets)
    return np.minimum(found, 1.0)


def _first_nodes(trellis: Trellis) -> np.ndarray:
    return trellis.columns[trellis.bounds[:-1] + np.arange(len(trellis.bounds) - 1)]


def _backward_passes(
    scores: ChainScores, temperature: float
) -> Iterator[tuple[slice, slice, Trellis, _Backward]]:
    if not 0 < temperature < np.inf:
        raise ValueError(f"The temperature must be a positive number, not {temperature}.")
    row_maxima, factors = scores.transitions.factors(temperature)
    for sentences, tokens, trellis in trellises(scores):
        backward = _Backward(1.0 / float(temperature), row_maxima, factors, np.empty(len(trellis.rows)))
        _backward_pass(trellis, backward)
        yield sentences, tokens, trellis, backward


@compiled
def _step_weights(
    emissions: np.ndarray,
    start: int,
    log_beta: np.ndarray,
    target: int,
    width: int,
    scale: float,
    out: np.ndarray,
) -> float:
    """Put exp(emission + log_beta - maximum) of each candidate into `out`, and return `maximum`."""
    maximum = -np.inf
    for j in range(width):
        out[j] = scale * emissions[start + j] + log_beta[target + j]
        maximum = max(maximum, out[j])
    for j in range(width):
        out[j] = np.exp(out[j] - maximum) if out[j] > -np.inf else 0.0
    return maximum


@compiled
def _step_weights_from_logs(
    trellis: Trellis, backward: _Backward, token: int, row: int, target: int, out: np.ndarray
) -> tuple[float, float]:
    """Like `_step_weights`, with the transition in the exponent. Returns the maximum and the sum."""
    start, width = trellis.starts[token], trellis.starts[token + 1] - trellis.starts[token]
    maximum, total = -np.inf, 0.0
    for j in range(width):
        state = j if width == trellis.table.shape[1] - 1 else trellis.states[start + j]
        step = np.float64(trellis.emissions[start + j]) + trellis.table[row, state]
        out[j] = backward.scale * step + backward.log_beta[target + j]
        maximum = max(maximum, out[j])
    for j in range(width):
        out[j] = np.exp(out[j] - maximum) if out[j] > -np.inf else 0.0
        total += out[j]
    return maximum, total


@compiled
def _backward_pass(trellis: Trellis, backward: _Backward) -> None:
    bounds, starts, states, emissions, table, columns, rows, offsets = trellis
    scale, row_maxima, factors, log_beta = backward
    count = table.shape[1] - 1
    weights, spare = np.empty(count), np.empty(count)
    for sentence in range(len(bounds) - 1):
        last = bounds[sentence + 1] + sentence
        for node in range(columns[last], columns[last + 1]):
            log_beta[node] = scale * table[rows[node], count]
        for token in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
            start, width = starts[token], starts[token + 1] - starts[token]
            here, following = columns[token + sentence], columns[token + sentence + 1]
            groups = (columns[token + sentence + 2] - following) // width
            for group in range(groups):
                target = following + group * width
                maximum = _step_weights(emissions, start, log_beta, target, width, scale, weights)
                for node in range(here + group, following, groups):
                    row, total = rows[node], 0.0
                    if width == count:
                        for j in range(width):
                            total += factors[row, j] * weights[j]
                    else:
                        for j in range(width):
                            total += factors[row, states[start + j]] * weights[j]
                    shift = maximum + row_maxima[row]
                    if total < _UNDERFLOW:
                        shift, total = _step_weights_from_logs(
                            trellis, backward, token, np.int64(row), target, spare
                        )
                    log_beta[node] = scale * offsets[node] + shift + np.log(total)


@compiled
def _advance(
    trellis: Trellis,
    backward: _Backward,
    sentence: int,
    first: int,
    last: int,
    node_marginals: np.ndarray,
    transition_counts: np.ndarray,
    work: np.ndarray,
) -> None:
    """Carry `node_marginals` over the tokens `first` up to `last`, counting transitions."""
    _, starts, states, emissions, table, columns, rows, _ = trellis
    scale, _, factors, log_beta = backward
    count = table.shape[1] - 1
    weights, steps = work[0], work[1]
    for token in range(first, last):
        start, width = starts[token], starts[token + 1] - starts[token]
        here, following = columns[token + sentence], columns[token + sentence + 1]
        groups = (columns[token + sentence + 2] - following) // width
        for group in range(groups):
            target = following + group * width
            _step_weights(emissions, start, log_beta, target, width, scale, weights)
            arrivals = node_marginals[target : target + width]
            for j in range(width):
                arrivals[j] = 0.0
            for node in range(here + group, following, groups):
                if node_marginals[node] < _NEGLIGIBLE:
                    continue
                row, total = rows[node], 0.0
                if width == count:
                    for j in range(width):
                        steps[j] = factors[row, j] * weights[j]
                        total += steps[j]
                else:
                    for j in range(width):
                        steps[j] = factors[row, states[start + j]] * weights[j]
                        total += steps[j]
                if total < _UNDERFLOW:
                    total = _step_weights_from_logs(trellis, backward, token, np.int64(row), target, steps)[1]
                share = node_marginals[node] / total if total > 0.0 else 0.0
                for j in range(width):
                    arrivals[j] += share * steps[j]
                if len(transition_counts):
                    for j in range(width):
                        transition_counts[row, j if width == count else states[start + j]] += share * steps[j]


@compiled
def _forward_pass(
    trellis: Trellis,
    backward: _Backward,
    node_marginals: np.ndarray,
    posteriors: np.ndarray,
    transition_counts: np.ndarray,
) -> None:
    bounds, starts, _, _, table, columns, rows, _ = trellis
    count = table.shape[1] - 1
    work = np.empty((2, count))
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        node_marginals[columns[first + sentence]] = 1.0
        _advance(trellis, backward, sentence, first, last, node_marginals, transition_counts, work)
        for token in range(first, last):
            start, width = starts[token], starts[token + 1] - starts[token]
            for target in range(columns[token + sentence + 1], columns[token + sentence + 2], width):
                for j in range(width):
                    posteriors[start + j] += node_marginals[target + j]
        if len(transition_counts):
            for node in range(columns[last + sentence], columns[last + sentence + 1]):
                transition_counts[rows[node], count] += node_marginals[node]


@compiled
def _sum_segments(
    trellis: Trellis,
    backward: _Backward,
    node_marginals: np.ndarray,
    segments: np.ndarray,
    set_ids: np.ndarray,
    sets: np.ndarray,
) -> np.ndarray:
    """`segments` has rows of sentence, first token, end token and place in `set_ids`."""
    _, starts, states, _, table, columns, _, _ = trellis
    count = table.shape[1] - 1
    found, inside = np.empty(len(segments)), np.empty(len(node_marginals))
    work, no_counts = np.empty((2, count)), np.empty((0, 0))
    for segment in range(len(segments)):
        sentence, first = segments[segment, 0], segments[segment, 1]
        for token in range(first, segments[segment, 2]):
            if token > first:
                _advance(trellis, backward, sentence, token, token + 1, inside, no_counts, work)
            start, width = starts[token], starts[token + 1] - starts[token]
            allowed, total = set_ids[segments[segment, 3] + token - first], 0.0
            for target in range(columns[token + sentence + 1], columns[token + sentence + 2], width):
                for j in range(width):
                    share = inside[target + j] if token > first else node_marginals[target + j]
                    if not sets[allowed, j if width == count else states[start + j]]:
                        share = 0.0
                    inside[target + j] = share
                    total += share
            found[segment] = total
    return found
