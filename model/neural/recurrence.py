"""The CPU's LSTM: one direction over packed sequences, with a gradient written by hand.

The input projection comes in as a table, so a step is a lookup and one matrix product. On the way
back, all that does not depend on the next step is computed outside the loop, in large operations.
Gates are in Keras's order: input, forget, candidate, output.
"""

from typing import Any

import tensorflow as tf

from chaintag.model.neural.mode import Mode, with_round_rows
from chaintag.model.neural.packing import Packing, Tensors, matrix


def run_lstm(table: tf.Tensor, rows: tf.Tensor, recurrent: tf.Tensor, packing: Packing, mode: Mode) -> tf.Tensor:
    """The packed states `[slots, units]`, for packed `rows [slots, 1]` of `table [*, 4 * units]`."""
    units = recurrent.shape[0]

    def loop(table: tf.Tensor, recurrent: tf.Tensor) -> list[tf.Tensor]:
        def step(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            hidden, cell = state
            sums = tf.gather_nd(table, inputs[0]) + tf.cast(tf.matmul(hidden, recurrent), tf.float32)
            keep_new, keep_old, candidate, show = _gates(sums)
            cell = keep_old * cell + keep_new * candidate
            hidden = show * tf.tanh(cell)
            return [tf.cast(hidden, mode.dtype), cell], [sums, cell] if mode.training else [hidden]

        outputs = [matrix(4 * units), matrix(units)] if mode.training else [matrix(units)]
        return packing.scan(step, [rows], [matrix(units, mode.dtype), matrix(units)], outputs)

    @tf.custom_gradient
    def differentiable(table: tf.Tensor, recurrent: tf.Tensor) -> tuple[tf.Tensor, Any]:
        recurrent = tf.cast(recurrent, mode.dtype)
        sums, cell = loop(table, recurrent)
        keep_new, keep_old, candidate, show = _gates(sums)
        squashed = tf.tanh(cell)
        hidden = show * squashed

        def gradient(upstream: Any) -> tuple[tf.Tensor, tf.Tensor]:
            slopes = [  # of the cell by the first three sums, and of the state by the fourth
                tf.raw_ops.SigmoidGrad(y=keep_new, dy=candidate),
                tf.raw_ops.SigmoidGrad(y=keep_old, dy=packing.previous(cell)),
                tf.raw_ops.TanhGrad(y=candidate, dy=keep_new),
                tf.raw_ops.SigmoidGrad(y=show, dy=squashed),
            ]
            by_cell = tf.raw_ops.TanhGrad(y=squashed, dy=show)
            inputs = [dense(upstream), by_cell, keep_old, tf.concat(slopes, 1)]
            of_sums = _back_in_time(inputs, recurrent, packing)
            of_recurrent = tf.matmul(
                with_round_rows(tf.cast(packing.previous(hidden), mode.dtype)),
                with_round_rows(tf.cast(of_sums, mode.dtype)),
                transpose_a=True,
            )
            of_table = tf.math.unsorted_segment_sum(of_sums, tf.reshape(rows, [-1]), tf.shape(table)[0])
            return of_table, tf.cast(of_recurrent, tf.float32)

        return hidden, gradient

    return differentiable(table, recurrent) if mode.training else loop(table, recurrent)[0]


def dense(gradient: tf.Tensor | tf.IndexedSlices) -> tf.Tensor:
    """A gradient that came through `tf.gather`, as a plain tensor."""
    if isinstance(gradient, tf.IndexedSlices):
        return tf.math.unsorted_segment_sum(gradient.values, gradient.indices, gradient.dense_shape[0])
    return gradient


def _gates(sums: tf.Tensor) -> Tensors:
    keep_new, keep_old, candidate, show = tf.split(sums, 4, axis=1)
    return tf.sigmoid(keep_new), tf.sigmoid(keep_old), tf.tanh(candidate), tf.sigmoid(show)


def _back_in_time(inputs: Tensors, recurrent: tf.Tensor, packing: Packing) -> tf.Tensor:
    """The gradient of the gates' sums, `[slots, 4 * units]`."""
    units = recurrent.shape[0]

    def step(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        upstream, by_cell, keep_old, slopes = inputs
        of_hidden = upstream + state[0]
        of_cell = of_hidden * by_cell + state[1]
        of_sums = tf.concat([of_cell, of_cell, of_cell, of_hidden], 1) * slopes
        passed_back = tf.matmul(tf.cast(of_sums, recurrent.dtype), recurrent, transpose_b=True)
        return [tf.cast(passed_back, tf.float32), of_cell * keep_old], [of_sums]

    return packing.scan(step, inputs, [matrix(units)] * 2, [matrix(4 * units)], reverse=True)[0]
