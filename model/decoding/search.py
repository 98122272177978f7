"""Finding paths: Viterbi, n-best, beam and greedy.

All four are one left-to-right search that keeps the best few prefixes. Beam and greedy rank a prefix
by its own score. Viterbi and n-best first run the Viterbi recursion from right to left, and add
each prefix's best completion; the k best prefixes then contain the k best paths, so both are exact.
"""

from collections.abc import Iterator

import numpy as np

from chaintag.errors import ChaintagError
from chaintag.model.decoding.chain_scores import MAX_PATHS, ChainScores, ScoredPath
from chaintag.model.decoding.compiling import compiled
from chaintag.model.decoding.probabilities import log_partitions
from chaintag.model.decoding.trellis import Trellis, trellises

_ILLEGAL_GAP = 1000.0  # a path this far below the best has crossed a large negative stand-in for -inf


def viterbi(scores: ChainScores) -> np.ndarray:
    """The state of each token on its sentence's best path."""
    return _best_states(scores, 1, exact=True)


def beam(scores: ChainScores, width: int) -> np.ndarray:
    """The best path that survives when only `width` prefixes are kept after each token."""
    return _best_states(scores, width, exact=False)


def greedy(scores: ChainScores) -> np.ndarray:
    """Each token's best state given the choices before it."""
    return beam(scores, 1)


def nbest(scores: ChainScores, k: int, temperature: float = 1.0) -> list[list[ScoredPath]]:
    """For each sentence its `k` best paths, best first; fewer if fewer are legal."""
    partitions, found = log_partitions(scores, temperature), []
    for sentences, _, bounds, paths, totals in _searches(scores, k, exact=True):
        probabilities = np.minimum(np.exp(totals / temperature - partitions[sentences, None]), 1.0).tolist()
        counts = (totals > totals[:, :1] - _ILLEGAL_GAP).sum(axis=1)
        for start, end, count, path_probabilities in zip(
            bounds[:-1], bounds[1:], counts, probabilities, strict=True
        ):
            found.append(
                [ScoredPath(paths[rank, start:end], path_probabilities[rank]) for rank in range(count)]
            )
    return found


def _best_states(scores: ChainScores, width: int, exact: bool) -> np.ndarray:
    states = np.empty(scores.token_count, np.int32)
    for _, tokens, _, paths, _ in _searches(scores, width, exact):
        states[tokens] = paths[0]
    return states


def _searches(
    scores: ChainScores, width: int, exact: bool
) -> Iterator[tuple[slice, slice, np.ndarray, np.ndarray, np.ndarray]]:
    if not 1 <= width <= MAX_PATHS:
        raise ChaintagError(f"Cannot keep {width} paths per sentence. Ask for 1 to {MAX_PATHS}.")
    for sentences, tokens, trellis in trellises(scores):
        best_suffix = np.zeros(len(trellis.rows))
        _viterbi_backward(trellis, exact, best_suffix)
        paths = np.zeros((width, trellis.bounds[-1]), np.int32)
        totals = np.full((len(trellis.bounds) - 1, width), -np.inf)
        _beam_search(trellis, best_suffix, paths, totals)
        if not np.isfinite(totals[:, 0]).all():
            raise ValueError("The search found no legal path through a sentence.")
        yield sentences, tokens, trellis.bounds, paths, totals


@compiled
def _viterbi_backward(trellis: Trellis, exact: bool, best_suffix: np.ndarray) -> None:
    """Fill in the best score from each node to the end; unless `exact`, for last columns only."""
    bounds, starts, states, emissions, table, columns, rows, offsets = trellis
    count = table.shape[1] - 1
    gains = np.empty(count, np.float32)
    for sentence in range(len(bounds) - 1):
        last = bounds[sentence + 1] + sentence
        for node in range(columns[last], columns[last + 1]):
            best_suffix[node] = table[rows[node], count]
        if not exact:
            continue
        for token in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
            start, width = starts[token], starts[token + 1] - starts[token]
            here, following = columns[token + sentence], columns[token + sentence + 1]
            groups = (columns[token + sentence + 2] - following) // width
            for group in range(groups):
                target = following + group * width
                # Measured from their maximum, the gains fit float32 however long the sentence is.
                maximum = -np.inf
                for j in range(width):
                    maximum = max(maximum, emissions[start + j] + best_suffix[target + j])
                if maximum == -np.inf:
                    maximum = 0.0
                for j in range(width):
                    gains[j] = emissions[start + j] + best_suffix[target + j] - maximum
                for node in range(here + group, following, groups):
                    row, best = rows[node], np.float32(-np.inf)
                    if width == count:
                        for j in range(width):
                            best = max(best, table[row, j] + gains[j])
                    else:
                        for j in range(width):
                            best = max(best, table[row, states[start + j]] + gains[j])
                    best_suffix[node] = offsets[node] + maximum + best


@compiled
def _beam_search(trellis: Trellis, best_suffix: np.ndarray, paths: np.ndarray, totals: np.ndarray) -> None:
    """Fill in `paths` [k, tokens] and their scores `totals` [sentences, k], best first."""
    bounds, starts, states, emissions, table, columns, rows, offsets = trellis
    count, k = table.shape[1] - 1, len(paths)
    parents, choices = np.empty(paths.shape, np.int32), np.empty(paths.shape, np.int32)
    nodes, prefixes = np.empty((2, k), np.int64), np.empty((2, k))  # before and after a token, in turns
    ranking = np.empty(k)
    for sentence in range(len(bounds) - 1):
        old, alive = 0, 1
        nodes[0, 0], prefixes[0, 0] = columns[bounds[sentence] + sentence], 0.0
        ranking[0] = best_suffix[nodes[0, 0]]
        for token in range(bounds[sentence], bounds[sentence + 1]):
            start, width = starts[token], starts[token + 1] - starts[token]
            here, following = columns[token + sentence], columns[token + sentence + 1]
            groups = (columns[token + sentence + 2] - following) // width
            new, kept = 1 - old, 0
            for parent in range(alive):
                node = nodes[old, parent]
                target = following + (node - here) % groups * width
                for j in range(width):
                    state = j if width == count else states[start + j]
                    prefix = prefixes[old, parent] + offsets[node] + emissions[start + j]
                    prefix += table[rows[node], state]
                    value = prefix + best_suffix[target + j]
                    if value <= (ranking[k - 1] if kept == k else -np.inf):
                        continue
                    kept = min(kept + 1, k)
                    rank = kept - 1
                    while rank > 0 and ranking[rank - 1] < value:
                        ranking[rank], prefixes[new, rank] = ranking[rank - 1], prefixes[new, rank - 1]
                        nodes[new, rank] = nodes[new, rank - 1]
                        parents[rank, token] = parents[rank - 1, token]
                        choices[rank, token] = choices[rank - 1, token]
                        rank -= 1
                    ranking[rank], prefixes[new, rank], nodes[new, rank] = value, prefix, target + j
                    parents[rank, token], choices[rank, token] = parent, state
            old, alive = new, kept
        for rank in range(alive):
            totals[sentence, rank] = ranking[rank]
            parent = rank
            for token in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
                paths[rank, token] = choices[parent, token]
                parent = parents[parent, token]
