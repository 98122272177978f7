"""A recurrent layer over flat sequences, with stock Keras weights and two ways to run them."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.mode import Mode
from chaintag.model.neural.packing import Packing, Sequences
from chaintag.model.neural.recurrence import Weights, run_lstm, train_lstm


class Recurrent(keras.layers.Layer):
    """Reads the `rows [items]` of `table [*, input_size]` as sequences, none of them empty.

    It gives every state `[items, size]`, or the last of each direction `[sequences, size]`. On the CPU,
    the table is projected once, however often its rows are read, and the packed recurrence runs. With
    `mode.stock`, the same weights run through Keras's own layer, as cuDNN needs.
    """

    def __init__(self, kind: str, input_size: int, units: int, every_state: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind, self.every_state = kind, every_state
        self.size = 2 * units if kind == "bilstm" else units
        one_way = (keras.layers.SimpleRNN if kind == "rnn" else keras.layers.LSTM)(
            units, return_sequences=every_state
        )
        self.stock = keras.layers.Bidirectional(one_way) if kind == "bilstm" else one_way
        # The mask ends here, by design; Keras 3 would warn of that.
        for layer in self.stock._flatten_layers():
            layer.supports_masking = True
        self.stock.build((None, None, input_size))
        self.built = True

    def call(
        self, table: tf.Tensor, rows: tf.Tensor, sequences: Sequences, mode: Mode, frozen_columns: int = 0
    ) -> tf.Tensor:
        if mode.stock or self.kind == "rnn":
            mask = tf.sequence_mask(sequences.lengths, sequences.longest)
            states = self.stock(sequences.pad(tf.gather(table, rows)), mask=mask)
            return sequences.flatten(states) if self.every_state else states
        packing = Packing(sequences, rounded=True)
        directions = []
        for cell, slots in zip(self._cells(), (packing.forward, packing.backward), strict=False):
            weights = Weights(*(tf.convert_to_tensor(getattr(cell, name)) for name in Weights._fields))
            packed_rows = packing.pack(tf.expand_dims(rows, 1), slots)
            if mode.training:
                inputs = tf.gather(table, tf.reshape(packed_rows, [-1]))
                states = train_lstm(inputs, weights, packing, mode.dtype, frozen_columns)
            else:
                states = run_lstm(table, packed_rows, weights, packing)
            # Both directions end in the same slot.
            wanted = slots if self.every_state else tf.gather(packing.forward, sequences.last)
            directions.append(tf.gather(states, wanted))
        return tf.concat(directions, 1)

    def named_weights(self) -> dict[str, Any]:
        return {
            f"{direction}/{name}": getattr(cell, name)
            for direction, cell in zip(("forward", "backward"), self._cells(), strict=False)
            for name in Weights._fields
        }

    def _cells(self) -> list[Any]:
        if self.kind == "bilstm":
            return [self.stock.forward_layer.cell, self.stock.backward_layer.cell]
        return [self.stock.cell]
