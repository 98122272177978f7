"""Word vectors: pretrained and frozen, or learned."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from chaintag.model.neural.mode import Mode


class FrozenVectors(keras.layers.Layer):
    """Looks ids `[words]` up in a float16 table that is never trained, giving `[words, size]`."""

    def __init__(self, table: np.ndarray, **kwargs: Any) -> None:
        super().__init__(trainable=False, **kwargs)
        self.size = table.shape[1]
        self.table = self.add_weight(
            name="table", shape=table.shape, dtype="float16", initializer="zeros", trainable=False
        )
        self.table.assign(table)
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.cast(gather_rows(self.table, ids), tf.float32)

    def named_weights(self) -> dict[str, Any]:
        return {"table": self.table}


class LearnedVectors(keras.layers.Layer):
    """Looks ids `[words]` up in a trained table, giving `[words, size]`.

    In training, a word seen n times is read as unknown with probability 1 / (1 + n), so that the
    network meets unknown words where new text will have them.
    """

    def __init__(self, counts: np.ndarray, size: int, from_zero: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self._forgetting = tf.constant(1 / (1 + counts), tf.float32)
        initializer = "zeros" if from_zero else keras.initializers.RandomNormal(stddev=0.1)
        self.table = self.add_weight(name="table", shape=(len(counts), size), initializer=initializer)
        self.built = True

    def call(self, ids: tf.Tensor, mode: Mode) -> tf.Tensor:
        if mode.training:
            ids = tf.where(mode.chance(tf.size(ids), tf.gather(self._forgetting, ids)), 0, ids)
        return gather_rows(self.table, ids)

    def named_weights(self) -> dict[str, Any]:
        return {"table": self.table}


def gather_rows(table: Any, ids: tf.Tensor) -> tf.Tensor:
    """Through a read of the whole variable, which copies nothing and acts alike in both Keras versions."""
    return tf.gather(tf.convert_to_tensor(table), ids)
