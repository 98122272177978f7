"""Learned vectors of prefixes and suffixes. They stand in for rare words, which have none of their own."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.glove import lookup
from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.features.spelling import scrambled
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.features.word_vectors import gather_rows
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.weights import Weight

_DROPOUT = 0.4  # of each affix; without it, their sum soon memorizes the training words


class Affixes(WordFeature):
    """The sum of the vectors of a word's prefixes and suffixes, of those that are common in training."""

    def __init__(self, rows: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        initializer = keras.initializers.RandomNormal(stddev=0.05)
        self.table = self.add_weight(name="table", shape=(rows, size), initializer=initializer)
        # Row 0 stays zero: an affix that --init-from adds starts as that row, and must change nothing.
        self.table.assign(tf.pad(tf.convert_to_tensor(self.table)[1:], [[1, 0], [0, 0]]))
        self.built = True

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        """`[words, affixes]`, by the keys of `lookup.affix_keys`."""
        words, terms = batch.spellings.words, scrambled(batch.spellings.folded_points)[:, None]
        factors = tf.constant(lookup.affix_factors())  # [places, sizes]
        prefixes, suffixes = (
            words.sum(terms * tf.gather(factors, places)) for places in (words.time, words.remaining)
        )
        keys = tf.concat([2 * prefixes, 2 * suffixes + 1], 1)
        return tf.reshape(batch.vocabulary.ids("affixes", tf.reshape(keys, [-1])), [-1, keys.shape[1]])

    def call(self, ids: tf.Tensor, mode: Mode) -> Columns:
        shares = tf.cast(ids > 0, tf.float32)
        if mode.training:
            is_dropped = tf.reshape(mode.bernoulli_mask(tf.size(ids), _DROPOUT), tf.shape(ids))
            shares *= tf.cast(~is_dropped, tf.float32) / (1 - _DROPOUT)
        return Columns(tf.reduce_sum(gather_rows(self.table, ids) * shares[..., None], 1))

    def declared_weights(self) -> dict[str, Weight]:
        return {"affixes/table": Weight(self.table, lexicon="affixes", is_sparse=True)}
