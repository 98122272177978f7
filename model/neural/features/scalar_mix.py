"""Contextual embeddings: a scalar mix of a frozen transformer's layers."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.dense import Linear
from chaintag.model.neural.layers.weights import Weight

_DROPOUT, _TOKEN_DROPOUT = 0.3, 0.15
_MIX_MULTIPLIER = 10.0  # acts as a learning-rate multiplier: these few weights have far to go


class ScalarMix(WordFeature):
    """A learned weighted mean of the standardised layers `[tokens, layers, width]`, then projected.

    `statistics [2, layers, width]` has each dimension's mean and deviation in the training data.
    """

    per_token = True
    size = 256

    def __init__(self, statistics: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.precomputed_spec = tf.TensorSpec([None, *statistics.shape[1:]], tf.float16)
        self.statistics = self.add_weight(
            name="scale", shape=statistics.shape, initializer="zeros", trainable=False
        )
        self.statistics.assign(statistics)
        self.mix = self.add_weight(name="mix", shape=(statistics.shape[1], 1), initializer="zeros")
        # A small initialization, since few labels give too few steps to overwrite a random projection.
        initializer = keras.initializers.VarianceScaling(0.04, "fan_avg", "uniform")
        self.projection = Linear(statistics.shape[2], self.size, kernel_initializer=initializer)
        self.built = True

    def call(self, layers: tf.Tensor, mode: Mode) -> Columns:
        mean, deviation = tf.unstack(tf.convert_to_tensor(self.statistics))
        factors = tf.nn.softmax(_MIX_MULTIPLIER * tf.convert_to_tensor(self.mix), 0) / deviation
        mixed = tf.reduce_sum(tf.cast(layers, tf.float32) * factors, 1) - tf.reduce_sum(mean * factors, 0)
        if mode.training:  # or the network would learn nothing from the other features
            mixed *= tf.cast(~mode.bernoulli_mask(tf.shape(mixed)[0], _TOKEN_DROPOUT), tf.float32)[:, None]
        return Columns(self.projection(mode.dropout(mixed, _DROPOUT)))

    def declared_weights(self) -> dict[str, Weight]:
        own = {
            "scale": Weight(self.statistics),
            "mix": Weight(self.mix),
            **self.projection.declared_weights(),
        }
        return {f"transformer/{name}": weight for name, weight in own.items()}
