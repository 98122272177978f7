"""What every part of the word representation implements."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.weights import Weight


class Columns(NamedTuple):
    """A feature's part of the representation, with a row for each distinct word, or for each token."""

    values: tf.Tensor | None = None  # [rows, size]
    flags: tf.Tensor | None = None  # [rows, flag_count]: zeros and ones, which dropout leaves alone


class WordFeature(keras.layers.Layer):
    """`encode` turns strings into ids, on the CPU and with no weights. `call` turns those into `Columns`."""

    size = 0
    flag_count = 0
    per_token = False  # whether it tells the tokens of one word apart
    is_frozen = False  # whether its values need no gradient
    precomputed_spec: tf.TensorSpec | None = None  # of an input that the caller gives in place of `encode`'s

    def encode(self, batch: TokenBatch) -> Any:
        raise NotImplementedError

    def call(self, encoded: Any, mode: Mode) -> Columns:
        raise NotImplementedError

    def declared_weights(self) -> dict[str, Weight]:
        """Its trained weights, under the names that a model folder has for them."""
        return {}
