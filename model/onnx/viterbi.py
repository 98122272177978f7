"""Viterbi's algorithm. It keeps only maxima, and backtracking recomputes the backpointers."""

import numpy as np

from chaintag.model.onnx.builder import Tensor, constant, nodes, op, scan, zeros
from chaintag.model.onnx.layout import Group, Sequences, for_each_item

FEW_STATES = 48  # with more, it pays to prune
_CELLS_FOR_MANY = 256  # a group tries as many states as its least certain sentence needs


class Viterbi:
    def __init__(self, transitions: np.ndarray) -> None:
        self._size, self._incoming = len(transitions), constant(transitions.T)
        if self._size <= FEW_STATES:
            self._outgoing = constant(transitions[:, :, None])
        else:
            # [best, state]: the most that the state can gain on the best one in the next transition
            self._max_gains = constant(np.stack([(transitions - row).max(axis=1) for row in transitions]))
            self._outgoing = constant(transitions)

    def best_states(self, scores: Tensor, sentences: Sequences, lengths: Tensor) -> Tensor:
        """`[tokens]`. A sentence whose entry of `lengths` is 0 is not searched."""
        is_few = self._size <= FEW_STATES

        def search(group: Group) -> list[Tensor]:
            own = scores[group.items]
            own -= op.ReduceMax(own, [2])  # so that a long sentence's sums stay small and exact
            start = zeros(op.Shape(own, start=1), np.float32)
            if is_few:  # with the sentences as the last axis, which is the longer one
                transposed = op.Transpose(own, perm=[0, 2, 1])
                best = scan(self._full_step, [op.Transpose(start)], [transposed], ranks=(2, 2))
                best = op.Transpose(best, perm=[0, 2, 1])
            else:
                best = scan(self._pruned_step, [start], [own], ranks=(2, 2))
            states = scan(self._backtrack, [start], [group.reversed(best)], ranks=(2, 1))
            return [group.reversed(states).reshape(-1)]

        cells = 2**21 // self._size**2 if is_few else _CELLS_FOR_MANY
        return for_each_item(sentences, search, cells, 0.75, lengths)[0]

    def _full_step(self, arriving: Tensor, own: Tensor) -> list[Tensor]:
        best = arriving + own
        return [op.ReduceMax(best.with_axis(1) + self._outgoing, [0], keepdims=0), best]

    def _pruned_step(self, arriving: Tensor, own: Tensor) -> list[Tensor]:
        """Exact pruning: a state whose upper bound is below the best state's score is on no best path."""
        best = arriving + own
        upper_bounds = best + self._max_gains[op.ArgMax(best, axis=1, keepdims=0)]
        counts = op.ReduceSum((upper_bounds >= op.ReduceMax(best, [1])).cast(np.float32), [1], keepdims=0)
        most = op.ReduceMax(counts).cast(np.int64)
        _, candidates = nodes("TopK", upper_bounds, most, dtypes=[np.float32, np.int64], sorted=0)
        leaving = self._outgoing[candidates] + op.GatherElements(best, candidates, axis=1).with_axis(2)
        return [op.ReduceMax(leaving, [1], keepdims=0), best]

    def _backtrack(self, leaving: Tensor, best: Tensor) -> list[Tensor]:
        states = op.ArgMax(best + leaving, axis=1, keepdims=0)
        return [self._incoming[states], states]
