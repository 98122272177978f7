"""What a frozen transformer says about a token in its context."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.dense import Linear
from chaintag.model.neural.layers.weights import Weight

_DROPOUT, _TOKEN_DROPOUT = 0.3, 0.15
_MIX_PACE = 10.0  # Adam moves each weight alike, and these few have far to go


class TransformerLayers(WordFeature):
    """A learned mix of the given layers `[tokens, layers, width]`, standardised and then narrowed.

    `scale [2, layers, width]` has each dimension's mean and deviation in the training data.
    """

    per_token = True
    size = 256

    def __init__(self, scale: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.given_spec = tf.TensorSpec([None, *scale.shape[1:]], tf.float16)
        self.scale = self.add_weight(name="scale", shape=scale.shape, initializer="zeros", trainable=False)
        self.scale.assign(scale)
        self.mix = self.add_weight(name="mix", shape=(scale.shape[1], 1), initializer="zeros")
        # From small, since few labels give too few steps to overwrite a random projection.
        start = keras.initializers.VarianceScaling(0.04, "fan_avg", "uniform")
        self.narrow = Linear(scale.shape[2], self.size, kernel_initializer=start)
        self.built = True

    def call(self, layers: tf.Tensor, mode: Mode) -> Columns:
        mean, deviation = tf.unstack(tf.convert_to_tensor(self.scale))
        factors = tf.nn.softmax(_MIX_PACE * tf.convert_to_tensor(self.mix), 0) / deviation
        mixed = tf.reduce_sum(tf.cast(layers, tf.float32) * factors, 1) - tf.reduce_sum(mean * factors, 0)
        if mode.training:  # or the network would learn nothing from the other features
            mixed *= tf.cast(~mode.chance(tf.shape(mixed)[0], _TOKEN_DROPOUT), tf.float32)[:, None]
        return Columns(self.narrow(mode.drop(mixed, _DROPOUT)))

    def declared_weights(self) -> dict[str, Weight]:
        own = {"scale": Weight(self.scale), "mix": Weight(self.mix), **self.narrow.declared_weights()}
        return {f"transformer/{name}": weight for name, weight in own.items()}
