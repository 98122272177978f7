"""A recurrent layer over the rows of a table."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from chaintag.model.onnx.builder import Tensor, cond, constant, nodes, op, scan, zeros
from chaintag.model.onnx.layout import Group, up_to
from chaintag.model.onnx.trained_network import TrainedNetwork

_MANY_ITEMS = 2048  # of a batch, in which rows then repeat enough to project them beforehand
_MANY_SEQUENCES = 24  # of a group, for which a step's fixed cost no longer counts


class Recurrent:
    """Reads the `rows [items]` of `table`.

    ONNX's LSTM projects its input at every item. In a large batch whose rows repeat, the table is
    projected once instead, and a loop does the rest.
    """

    def __init__(
        self, trained: TrainedNetwork, layer: str, table: Tensor, rows: Tensor, rows_repeat: bool = True
    ) -> None:
        self._table, self._rows = table, rows
        self._weights = [
            [trained.arrays[f"{layer}/{direction}/{name}"] for name in ("kernel", "recurrent_kernel", "bias")]
            for direction in ("forward", "backward")
            if f"{layer}/{direction}/kernel" in trained.arrays
        ]
        self._units, gates = self._weights[0][1].shape
        self._is_lstm, self._projected = gates > self._units, []
        self._stacked = self._in_onnx_order()
        if self._is_lstm and rows_repeat:
            self._is_large = op.Size(rows) >= _MANY_ITEMS
            self._projected = cond(
                self._is_large,
                lambda: [op.Gemm(table, kernel, bias) for kernel, _, bias in self._weights],
                lambda: [constant(np.zeros((0, gates), np.float32)) for _ in self._weights],
            )

    def outputs(self, group: Group) -> Tensor:
        """`[time, sequences, directions * units]`."""

        def stepped() -> Tensor:
            forward, *backward = self._stepped(group)
            return op.Concat(forward, *map(group.reversed, backward), axis=2)

        return self._either(
            group, stepped, lambda: op.Transpose(self._fused(group)[0], perm=[0, 2, 1, 3]).reshape(0, 0, -1)
        )

    def last_outputs(self, group: Group) -> Tensor:
        """`[sequences, directions * units]`."""

        def stepped() -> Tensor:
            count = group.lengths.rows()
            cells = (group.lengths - 1) * count + up_to(count)
            return op.Concat(*(each.reshape(-1, self._units)[cells] for each in self._stepped(group)), axis=1)

        return self._either(
            group, stepped, lambda: op.Transpose(self._fused(group)[1], perm=[1, 0, 2]).reshape(0, -1)
        )

    def _either(self, group: Group, stepped: Callable[[], Tensor], fused: Callable[[], Tensor]) -> Tensor:
        if group.is_small or not self._projected:
            return fused()
        is_wide = self._is_large & (op.Size(group.lengths) >= _MANY_SEQUENCES)
        return cond(is_wide, lambda: [stepped()], lambda: [fused()])[0]

    def _in_onnx_order(self) -> list[Tensor]:
        def stacked(weights: Sequence[np.ndarray]) -> np.ndarray:
            both = np.stack([each.T for each in weights])
            if not self._is_lstm:
                return both
            input_gate, forget_gate, candidate, output_gate = np.split(both, 4, axis=1)
            return np.concatenate([input_gate, output_gate, forget_gate, candidate], axis=1)

        kernel, recurrent, bias = map(stacked, zip(*self._weights, strict=True))
        return list(map(constant, (kernel, recurrent, np.hstack([bias, np.zeros_like(bias)]))))

    def _fused(self, group: Group) -> list[Tensor]:
        return nodes(
            "LSTM" if self._is_lstm else "RNN",
            self._table[self._rows[group.items]],
            *self._stacked,
            group.lengths.cast(np.int32),
            dtypes=[np.float32] * 2,
            hidden_size=self._units,
            direction="bidirectional" if len(self._weights) == 2 else "forward",
        )

    def _stepped(self, group: Group) -> list[Tensor]:
        """The outputs `[time, sequences, units]` of each direction, in the order that it reads."""
        start = zeros(op.Concat(group.lengths.rows(), [self._units], axis=0), np.float32)
        return [
            scan(
                partial(_lstm_step, projected, recurrent),
                [start, start],
                [self._rows[items]],
                ranks=(2, 2, 2),
            )
            for projected, (_, recurrent, _), items in zip(
                self._projected, self._weights, (group.items, group.items_backwards), strict=False
            )
        ]


def _lstm_step(
    projected: Tensor, recurrent: np.ndarray, hidden: Tensor, cell: Tensor, rows: Tensor
) -> list[Tensor]:
    gates = op.Gemm(hidden, recurrent, projected[rows])
    input_gate, forget_gate, candidate, output_gate = nodes(
        "Split", gates, dtypes=[np.float32] * 4, axis=1, num_outputs=4
    )
    cell = op.Sigmoid(forget_gate) * cell + op.Sigmoid(input_gate) * op.Tanh(candidate)
    hidden = op.Sigmoid(output_gate) * op.Tanh(cell)
    return [hidden, cell, op.Identity(hidden)]
