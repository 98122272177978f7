"""A second look at each token, knowing the rest of its document."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.dense import Linear
from chaintag.model.neural.layers.weights import Weight, weights_of

_PRIOR_WEIGHT = 0.5  # the weight of a zero vector in a word's mean, so that few mentions count for less


class DocumentContext(keras.layers.Layer):
    """Corrections `[tokens, tags]` to the scores of the sentence's outputs `[tokens, input_size]`.

    Each token's output is summarised and weighted. A token then reads its own summary, the mean at the
    other places where its word occurs in the document, and the mean of the whole document.
    """

    def __init__(self, input_size: int, units: int, tags: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.tags = units, tags
        self.summary = Linear(input_size, units + 1)
        self.mixer = Linear(3 * units + 1, units)
        self.scores = Linear(units, tags * 3)  # each tag's score for the next, this and the previous token
        self.built = True

    def call(
        self, outputs: tf.Tensor, words: tf.Tensor, documents: tf.Tensor, sentences: Sequences, mode: Mode
    ) -> tf.Tensor:
        """`words [tokens]` and `documents [sentences]` are numbers from 0."""
        rate = mode.recipe.dropout / 2
        summary, salience = tf.split(tf.tanh(self.summary(outputs)), [self.units, 1], 1)
        weight = tf.exp(3 * salience)  # bounded, so that a token can be subtracted from a sum accurately
        weighted = tf.concat([weight * summary, weight], 1)

        document_of_token = tf.cast(tf.gather(documents, sentences.segment_ids), tf.int64)
        pairs, mention = tf.unique(document_of_token * 2**32 + tf.cast(words, tf.int64))
        others = _group_sums(weighted, mention, tf.size(pairs)) - weighted
        elsewhere = others / (others[:, -1:] + _PRIOR_WEIGHT)
        whole = _group_sums(sentences.sum(weighted), documents, sentences.count)
        topic = tf.gather(mode.dropout(whole[:, :-1] / whole[:, -1:], rate), sentences.segment_ids)

        mixed = mode.dropout(tf.nn.relu(self.mixer(tf.concat([summary, elsewhere, topic], 1))), rate)
        for_next, own, for_previous = tf.unstack(tf.reshape(self.scores(mixed), [-1, self.tags, 3]), axis=2)
        from_previous = (
            tf.pad(for_next[:-1], [[1, 0], [0, 0]]) * tf.cast(sentences.time > 0, tf.float32)[:, None]
        )
        from_next = (
            tf.pad(for_previous[1:], [[0, 1], [0, 0]]) * tf.cast(sentences.remaining > 0, tf.float32)[:, None]
        )
        return from_previous + own + from_next

    def declared_weights(self) -> dict[str, Weight]:
        return weights_of(summary=self.summary, mixer=self.mixer) | {
            "scores/kernel": Weight(self.scores.kernel, tag_axes=(1,), entries_per_tag=3),
            "scores/bias": Weight(self.scores.bias, tag_axes=(0,), entries_per_tag=3),
        }


def _group_sums(values: tf.Tensor, groups: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """For each row, the sum of its group."""
    return tf.gather(tf.math.unsorted_segment_sum(values, groups, count), groups)
