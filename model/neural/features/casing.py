"""The shape of a word."""

import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode


class Casing(WordFeature):
    """Three flags: has a capital, is all capitals, has a digit."""

    flag_count = 3

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        forms = batch.spellings
        return tf.cast(tf.stack([forms.has_capital, forms.is_all_caps, forms.has_digit], 1), tf.float32)

    def call(self, encoded: tf.Tensor, mode: Mode) -> Columns:
        return Columns(flags=encoded)
