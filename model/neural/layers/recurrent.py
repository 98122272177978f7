"""A recurrent layer over flat sequences, with Keras's weights and three ways to run them."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Packing, Sequences
from chaintag.model.neural.kernels.recurrence import Weights, run_lstm, run_lstm_padded, run_rnn, train_lstm
from chaintag.model.neural.layers.weights import Weight
from chaintag.model.neural.private_apis import layers_within


class Recurrent(keras.layers.Layer):
    """Reads the `rows [items]` of `table [*, input_size]` as sequences, none of them empty.

    It gives every output `[items, size]`, or the last of each direction `[sequences, size]`. On the CPU,
    the table is projected once, however often its rows are read, and the packed recurrence runs; a
    sentence or two are tagged faster by the fused one. With `mode.keras_rnn`, the same weights run through
    Keras's own layer, as cuDNN needs.
    """

    def __init__(self, kind: str, input_size: int, units: int, return_sequences: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind, self.return_sequences = kind, return_sequences
        self._few_cells = min(20_000 // units, 400)  # about where the two took the same time
        self.size = 2 * units if kind == "bilstm" else units
        one_way = (keras.layers.SimpleRNN if kind == "rnn" else keras.layers.LSTM)(
            units, return_sequences=return_sequences
        )
        self.keras_rnn = keras.layers.Bidirectional(one_way) if kind == "bilstm" else one_way
        # The mask ends here, by design; Keras 3 would warn of that.
        for layer in layers_within(self.keras_rnn):
            layer.supports_masking = True
        self.keras_rnn.build((None, None, input_size))
        self.built = True

    def call(
        self, table: tf.Tensor, rows: tf.Tensor, sequences: Sequences, mode: Mode, frozen_columns: int = 0
    ) -> tf.Tensor:
        if mode.keras_rnn or (self.kind == "rnn" and mode.training):
            mask = tf.sequence_mask(sequences.lengths, sequences.longest)
            outputs = self.keras_rnn(sequences.pad(tf.gather(table, rows)), mask=mask)
            return sequences.flatten(outputs) if self.return_sequences else outputs
        if mode.training or self.kind == "rnn":
            return self._packed(table, rows, sequences, mode, frozen_columns)
        is_small = sequences.count * sequences.longest <= self._few_cells
        return tf.cond(
            is_small,
            lambda: self._padded(table, rows, sequences),
            lambda: self._packed(table, rows, sequences, mode),
        )

    def _packed(
        self, table: tf.Tensor, rows: tf.Tensor, sequences: Sequences, mode: Mode, frozen_columns: int = 0
    ) -> tf.Tensor:
        packing = Packing(sequences, bucketed=True)
        directions = []
        for weights, slots in zip(self._cell_weights(), (packing.forward, packing.backward), strict=False):
            packed_rows = packing.pack(tf.expand_dims(rows, 1), slots)
            if mode.training:
                outputs = train_lstm(table, packed_rows, weights, packing, mode.dtype, frozen_columns)
            else:
                run = run_rnn if self.kind == "rnn" else run_lstm
                outputs = run(table, packed_rows, weights, packing)
            # Both directions end in the same slot.
            wanted = slots if self.return_sequences else tf.gather(packing.forward, sequences.last)
            directions.append(tf.gather(outputs, wanted))
        return tf.concat(directions, 1)

    def _padded(self, table: tf.Tensor, rows: tf.Tensor, sequences: Sequences) -> tf.Tensor:
        cells = [tf.stack([time, sequences.segment_ids], 1) for time in (sequences.time, sequences.remaining)]
        directions = []
        for weights, own in zip(self._cell_weights(), cells, strict=False):
            outputs = run_lstm_padded(
                table, tf.scatter_nd(own, rows, [sequences.longest, sequences.count]), weights
            )
            wanted = own if self.return_sequences else tf.gather(cells[0], sequences.last)
            directions.append(tf.gather_nd(outputs, wanted))
        return tf.ensure_shape(tf.concat(directions, 1), [None, self.size])

    def _cell_weights(self) -> list[Weights]:
        return [
            Weights(*(tf.convert_to_tensor(getattr(cell, name)) for name in Weights._fields))
            for cell in self._cells()
        ]

    def declared_weights(self) -> dict[str, Weight]:
        return {
            f"{direction}/{name}": Weight(getattr(cell, name))
            for direction, cell in zip(("forward", "backward"), self._cells(), strict=False)
            for name in Weights._fields
        }

    def _cells(self) -> list[Any]:
        if self.kind == "bilstm":
            return [self.keras_rnn.forward_layer.cell, self.keras_rnn.backward_layer.cell]
        return [self.keras_rnn.cell]
