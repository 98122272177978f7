"""The character BiLSTM, and the CNN that can stand in for it."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.dense import Linear
from chaintag.model.neural.layers.recurrent import Recurrent
from chaintag.model.neural.layers.weights import Weight


class CharacterLayer(keras.layers.TimeDistributed):
    """Runs a character BiLSTM or CNN over the words of a batch, giving `[words, size]`.

    Keras's own `TimeDistributed` runs its layer at every place of the padded batch, and Keras 3 gets a
    time axis of unknown length wrong. This one takes the batch's distinct words as flat character
    ids with `lengths`, and runs each once.
    """

    def __init__(self, kind: str, alphabet_size: int, character_size: int, units: int, **kwargs: Any) -> None:
        if kind == "bilstm":
            reader = Recurrent(kind, character_size, units, return_sequences=False)
        else:
            reader = Convolution(character_size, 2 * units)
        super().__init__(reader, **kwargs)
        self.size = reader.size
        self.table = self.add_weight(
            name="table",
            shape=(alphabet_size, character_size),
            initializer=keras.initializers.RandomNormal(0, 0.3),
        )
        self.built = True

    def build(self, input_shape: Any = None) -> None:
        """All weights are made from the sizes given to the constructor."""

    def call(self, characters: tf.Tensor, lengths: tf.Tensor, mode: Mode) -> tf.Tensor:
        return self.layer(
            tf.convert_to_tensor(self.table), characters, sequences=Sequences(lengths), mode=mode
        )

    def declared_weights(self) -> dict[str, Weight]:
        return {"table": Weight(self.table, lexicon="characters"), **self.layer.declared_weights()}


class Convolution(keras.layers.Layer):
    """A convolution of width 3 over a word's characters, max-pooled: `[words, size]`."""

    def __init__(self, input_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.filters = Linear(input_size, 3 * size)
        self.built = True

    def call(self, table: tf.Tensor, rows: tf.Tensor, sequences: Sequences, mode: Mode) -> tf.Tensor:
        # Each character's part in each filter is a row of one table. Its first rows stand for a word's edge.
        parts = tf.reshape(tf.pad(self.filters(table), [[1, 0], [0, 0]]), [-1, self.size])
        rows = 3 * (rows + 1)
        before = tf.where(sequences.time > 0, tf.roll(rows, 1, 0), 0)
        after = tf.where(sequences.remaining > 0, tf.roll(rows, -1, 0), 0)
        responses = tf.add_n([tf.gather(parts, each) for each in (before, rows + 1, after + 2)])
        return tf.tanh(tf.math.unsorted_segment_max(responses, sequences.segment_ids, sequences.count))

    def declared_weights(self) -> dict[str, Weight]:
        return self.filters.declared_weights()
