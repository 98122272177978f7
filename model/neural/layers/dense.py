"""Dense layers that keep the number of matrix shapes small."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.kernels.mode import with_bucketed_rows
from chaintag.model.neural.layers.weights import Weight


class Linear(keras.layers.Dense):
    """`[rows, input_size]` to `[rows, size]`, with no activation."""

    def __init__(self, input_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(size, **kwargs)
        self.build((None, input_size))

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.nn.bias_add(tf.matmul(with_bucketed_rows(inputs), self.kernel), self.bias)[
            : tf.shape(inputs)[0]
        ]

    def declared_weights(self) -> dict[str, Weight]:
        return {"kernel": Weight(self.kernel), "bias": Weight(self.bias)}


class TagScores(Linear):
    """The output layer, with a score for each tag. A tag that is added later starts as unlikely."""

    def declared_weights(self) -> dict[str, Weight]:
        return {
            "kernel": Weight(self.kernel, tag_axes=(1,), is_tied=True),
            "bias": Weight(self.bias, tag_axes=(0,), new_tag_value=-2.0),
        }
