"""The graph that every decoder walks, whatever the model's order.

A sentence of n tokens has n + 1 columns of nodes. A node is a history: in a first-order model one
candidate of the token before it, in a second-order model a pair of candidates of the two before it.
Column 0 has the one empty history. Choosing candidate j, of `width`, at node i leads to node
`(i % groups) * width + j` of the next column, where `groups` is that column's size over `width`.
Token t of sentence s lies between the columns t + s and t + s + 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chaintag.model.decoding.chain_scores import ChainScores
from chaintag.model.decoding.compiling import compiled

_CHUNK_NODES = 1 << 16  # keeps the working arrays small, however many sentences there are


class Trellis(NamedTuple):
    """A run of whole sentences. Tokens count from the run's first; candidates keep their places."""

    bounds: np.ndarray  # [sentences + 1]: each sentence's first token
    starts: np.ndarray  # [tokens + 1]: each token's first candidate
    states: np.ndarray  # [candidates]; not read for a token that has all states
    emissions: np.ndarray  # [candidates]
    table: np.ndarray  # [rows, K + 1]
    columns: np.ndarray  # [tokens + sentences + 1]: each column's first node
    rows: np.ndarray  # [nodes]: the node's row of the table
    offsets: np.ndarray  # [nodes]: added to every step from the node; minus the local normaliser


def trellises(scores: ChainScores) -> Iterator[tuple[slice, slice, Trellis]]:
    """The trellis in chunks, each with the slices of its sentences and of its tokens."""
    transitions, bounds = scores.transitions, scores.sentence_starts
    columns = np.empty(scores.token_count + len(bounds), np.int64)
    _count_nodes(bounds, scores.starts, transitions.second_order, columns)
    first_nodes = columns[bounds + np.arange(len(bounds))]
    first = 0
    while first < len(scores.lengths):
        last = min(int(first_nodes.searchsorted(first_nodes[first] + _CHUNK_NODES)), len(scores.lengths))
        start, end, nodes = int(bounds[first]), int(bounds[last]), first_nodes[last] - first_nodes[first]
        trellis = Trellis(
            bounds[first : last + 1] - start,
            scores.starts[start : end + 1],
            scores.states,
            scores.emissions,
            transitions.table,
            columns[start + first : end + last + 1] - first_nodes[first],
            np.empty(nodes, np.int32),
            np.zeros(nodes),
        )
        _find_rows(trellis, transitions.history_rows)
        if transitions.local:
            _normalise_steps(trellis)
        yield slice(first, last), slice(start, end), trellis
        first = last


@compiled
def _count_nodes(bounds: np.ndarray, starts: np.ndarray, second_order: bool, columns: np.ndarray) -> None:
    columns[0] = 0
    for sentence in range(len(bounds) - 1):
        column = bounds[sentence] + sentence + 1
        columns[column] = columns[column - 1] + 1
        groups = 1
        for token in range(bounds[sentence], bounds[sentence + 1]):
            width = starts[token + 1] - starts[token]
            column += 1
            columns[column] = columns[column - 1] + groups * width
            if second_order:
                groups = width


@compiled
def _find_rows(trellis: Trellis, history_rows: np.ndarray) -> None:
    bounds, starts, states, _, table, columns, rows, _ = trellis
    count, second_order = table.shape[1] - 1, len(history_rows) > 0
    for sentence in range(len(bounds) - 1):
        node = columns[bounds[sentence] + sentence]
        rows[node] = history_rows[count, count] if second_order else count
        groups = 1
        for token in range(bounds[sentence], bounds[sentence + 1]):
            start, width = starts[token], starts[token + 1] - starts[token]
            for group in range(groups):
                before = count
                if second_order and token > bounds[sentence]:
                    before = group if groups == count else states[start - groups + group]
                for j in range(width):
                    state = j if width == count else states[start + j]
                    node += 1
                    rows[node] = history_rows[before, state] if second_order else state
            if second_order:
                groups = width


@compiled
def _normalise_steps(trellis: Trellis) -> None:
    bounds, starts, states, emissions, table, columns, rows, offsets = trellis
    count = table.shape[1] - 1
    steps = np.empty(count)
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            start, width = starts[token], starts[token + 1] - starts[token]
            for node in range(columns[token + sentence], columns[token + sentence + 1]):
                top = -np.inf
                for j in range(width):
                    state = j if width == count else states[start + j]
                    steps[j] = np.float64(emissions[start + j]) + table[rows[node], state]
                    top = max(top, steps[j])
                if top > -np.inf:
                    total = 0.0
                    for j in range(width):
                        total += 1.0 if steps[j] == top else np.exp(steps[j] - top)
                    offsets[node] = -top if total == 1.0 else -top - np.log(total)
