"""The CPU's LSTM: one direction over packed sequences.

Only the recurrent product stays inside the loop over time. The input projection, and in training the
gradients of the weights, are large products outside it. Gates are in Keras's order.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from chaintag.model.neural.kernels.mode import with_bucketed_rows
from chaintag.model.neural.kernels.packing import Packing, Tensors, matrix

_WIDEST_INPUT = 100  # that the fused LSTM takes as it is


class Weights(NamedTuple):
    kernel: tf.Tensor  # [inputs, 4 * units]
    recurrent_kernel: tf.Tensor  # [units, 4 * units]
    bias: tf.Tensor  # [4 * units]


class _Step(NamedTuple):
    input_gate: tf.Tensor
    forget_gate: tf.Tensor
    candidate: tf.Tensor
    output_gate: tf.Tensor
    old_cell: tf.Tensor
    cell_tanh: tf.Tensor


def run_lstm(table: tf.Tensor, rows: tf.Tensor, weights: Weights, packing: Packing) -> tf.Tensor:
    """The outputs `[slots, units]` for packed `rows [slots, 1]` of `table`, which is projected only once."""
    projected = tf.nn.bias_add(tf.matmul(with_bucketed_rows(table), weights.kernel), weights.bias)
    state = matrix(weights.recurrent_kernel.shape[0])

    def step(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        gates = tf.gather_nd(projected, inputs[0]) + tf.matmul(state[0], weights.recurrent_kernel)
        hidden, cell, _ = _cell(gates, state[1])
        return [hidden, cell], [hidden]

    return packing.scan(step, [rows], [state, state], [state])[0].concat()


def run_rnn(table: tf.Tensor, rows: tf.Tensor, weights: Weights, packing: Packing) -> tf.Tensor:
    """`run_lstm` for the plain recurrent network."""
    projected = tf.nn.bias_add(tf.matmul(with_bucketed_rows(table), weights.kernel), weights.bias)
    state = matrix(weights.recurrent_kernel.shape[0])

    def step(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        hidden = tf.tanh(tf.gather_nd(projected, inputs[0]) + tf.matmul(state[0], weights.recurrent_kernel))
        return [hidden], [hidden]

    return packing.scan(step, [rows], [state], [state])[0].concat()


def run_lstm_padded(table: tf.Tensor, rows: tf.Tensor, weights: Weights) -> tf.Tensor:
    """The outputs `[time, sequences, units]` for a few `rows [time, sequences]` of `table`.

    This is TensorFlow's fused LSTM: it computes the padding too, but has next to no cost for a step.
    """
    kernel, recurrent, bias = weights
    units, shape = recurrent.shape[0], tf.shape(rows)
    if kernel.shape[0] <= _WIDEST_INPUT:
        inputs = tf.gather(table, rows)
    else:  # each step reads all weights, so they become the few projected rows, picked by one-hot inputs
        kernel = tf.matmul(with_bucketed_rows(tf.gather(table, tf.reshape(rows, [-1]))), kernel)
        inputs = tf.one_hot(tf.reshape(tf.range(tf.size(rows)), shape), tf.shape(kernel)[0])
    start, no_peepholes = tf.zeros([shape[1], units]), tf.zeros([units])
    return tf.raw_ops.BlockLSTMV2(
        seq_len_max=tf.cast(shape[0], tf.int64), x=inputs, cs_prev=start, h_prev=start,
        w=tf.concat([kernel, recurrent], 0), wci=no_peepholes, wcf=no_peepholes, wco=no_peepholes, b=bias,
    ).h  # fmt: skip


def train_lstm(
    table: tf.Tensor,
    rows: tf.Tensor,
    weights: Weights,
    packing: Packing,
    dtype: tf.DType,
    frozen_columns: int,
) -> tf.Tensor:
    """`run_lstm` with gradients: for the weights, and for all but the first columns of `table`."""
    units = weights.recurrent_kernel.shape[0]
    state, operand = matrix(units), matrix(units, dtype)

    @tf.custom_gradient
    def outputs_of(table: tf.Tensor, *weights: tf.Tensor) -> tuple[tf.Tensor, Any]:
        inputs, kernel, recurrent = (tf.cast(tf.stop_gradient(each), dtype) for each in (table, *weights[:2]))
        inputs = with_bucketed_rows(inputs)
        projected = tf.nn.bias_add(
            tf.cast(tf.matmul(inputs, kernel), tf.float32), tf.stop_gradient(weights[2])
        )

        def forward(state: Tensors, given: Tensors) -> tuple[Tensors, Tensors]:
            old_hidden = tf.cast(state[0], dtype)
            gates = tf.gather_nd(projected, given[0]) + tf.cast(tf.matmul(old_hidden, recurrent), tf.float32)
            hidden, cell, step = _cell(gates, state[1])
            return [hidden, cell], [hidden, old_hidden, *step]

        outputs = [state, operand, *[state] * len(_Step._fields)]
        hidden, old_hidden, *steps = packing.scan(forward, [rows], [state, state], outputs)

        transposed = tf.transpose(recurrent)  # a small product that transposes takes twice as long

        def backward(state: Tensors, given: Tensors) -> tuple[Tensors, Tensors]:
            gate_gradients, old_cell_gradient = _cell_backward(
                _Step(*given[1:]), given[0] + state[0], state[1]
            )
            gate_gradients = tf.cast(gate_gradients, dtype)
            old_hidden_gradient = tf.cast(tf.matmul(gate_gradients, transposed), tf.float32)
            return [old_hidden_gradient, old_cell_gradient], [gate_gradients]

        def gradient(upstream: Any) -> list[tf.Tensor]:
            given = [tf.ensure_shape(tf.convert_to_tensor(upstream), state.shape), *steps]
            (by_step,) = packing.scan(
                backward, given, [state, state], [matrix(4 * units, dtype)], reverse=True
            )
            gate_gradients = by_step.concat()
            recurrent_gradient = _kernel_gradient(
                with_bucketed_rows(old_hidden.concat()), with_bucketed_rows(gate_gradients)
            )
            projected_gradient = tf.math.unsorted_segment_sum(
                tf.cast(gate_gradients, tf.float32), rows[:, 0], tf.shape(inputs)[0]
            )
            bias_gradient, projected_gradient = (
                tf.raw_ops.BiasAddGrad(out_backprop=projected_gradient),
                tf.cast(projected_gradient, dtype),
            )
            count = tf.shape(table)[0]
            table_gradient = tf.matmul(projected_gradient, kernel[frozen_columns:], transpose_b=True)[:count]
            table_gradient = tf.concat(
                [tf.zeros([count, frozen_columns]), tf.cast(table_gradient, tf.float32)], 1
            )
            return [
                table_gradient,
                _kernel_gradient(inputs, projected_gradient),
                recurrent_gradient,
                bias_gradient,
            ]

        return hidden.concat(), gradient

    return outputs_of(table, *weights)


def _kernel_gradient(inputs: tf.Tensor, output_gradients: tf.Tensor) -> tf.Tensor:
    """Of `kernel` in `outputs = inputs @ kernel`."""
    return tf.cast(tf.matmul(inputs, output_gradients, transpose_a=True), tf.float32)


def _cell(gates: tf.Tensor, old_cell: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, _Step]:
    """The new state and cell, and what their gradient needs."""
    input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=1)
    input_gate, forget_gate, candidate, output_gate = (
        tf.sigmoid(input_gate),
        tf.sigmoid(forget_gate),
        tf.tanh(candidate),
        tf.sigmoid(output_gate),
    )
    cell = forget_gate * old_cell + input_gate * candidate
    cell_tanh = tf.tanh(cell)
    return (
        output_gate * cell_tanh,
        cell,
        _Step(input_gate, forget_gate, candidate, output_gate, old_cell, cell_tanh),
    )


def _cell_backward(
    step: _Step, hidden_gradient: tf.Tensor, cell_gradient: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The gradients of the gates, before their activations, and of the old cell."""
    cell_gradient += tf.raw_ops.TanhGrad(y=step.cell_tanh, dy=hidden_gradient * step.output_gate)
    gate_gradients = [
        tf.raw_ops.SigmoidGrad(y=step.input_gate, dy=cell_gradient * step.candidate),
        tf.raw_ops.SigmoidGrad(y=step.forget_gate, dy=cell_gradient * step.old_cell),
        tf.raw_ops.TanhGrad(y=step.candidate, dy=cell_gradient * step.input_gate),
        tf.raw_ops.SigmoidGrad(y=step.output_gate, dy=hidden_gradient * step.cell_tanh),
    ]
    return tf.concat(gate_gradients, 1), cell_gradient * step.forget_gate
