"""The spellings and keys of `glove.lookup` in TensorFlow, so that the export has them too.

All is done on code points: TensorFlow's string operations follow the locale, and some stop at NUL.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from chaintag.glove import lookup
from chaintag.glove.lookup import MAX_CHARACTERS, Table
from chaintag.model.neural.kernels.packing import Sequences, search

BEYOND = np.iinfo(np.int64).max  # larger than any key

# From several spellings of the same words, `[characters, spellings]`, to their keys `[words, spellings]`.
KeyFunction = Callable[[tf.Tensor, Sequences], tf.Tensor]


def word_keys(points: tf.Tensor, words: Sequences) -> tf.Tensor:
    factors = tf.gather(tf.constant(lookup.KEY_FACTORS, tf.int64, [MAX_CHARACTERS, 1]), words.time)
    return words.sum(scrambled(points) * factors)


def scrambled(points: tf.Tensor) -> tf.Tensor:
    return tf.cast(points + 1, tf.int64) * lookup.KEY_SCRAMBLER % lookup.KEY_MODULUS


def fingerprints(points: tf.Tensor, words: Sequences) -> tf.Tensor:
    """The keys of format 1, which only TensorFlow computes. Models fine-tuned from it keep them."""
    splits = tf.pad(words.last + 1, [[1, 0]])
    strings = [
        tf.raw_ops.UnicodeEncode(input_values=each, input_splits=splits, output_encoding="UTF-8")
        for each in tf.unstack(points, axis=1)
    ]
    return tf.strings.to_hash_bucket_fast(tf.stack(strings, 1), BEYOND)


class Spellings:
    """What is known of each of some strings: its normalized characters, its shape and its keys."""

    def __init__(self, strings: tf.Tensor, keys_of: KeyFunction = word_keys) -> None:
        self.points, self.lengths = points, lengths = normalized(strings)
        self.words = words = Sequences(lengths)
        shift, is_small = tf.unstack(looked_up(lookup.case_table(), points), axis=1)
        is_final_sigma = (points == ord(lookup.CAPITAL_SIGMA)) & (words.remaining == 0) & (words.time > 0)
        lower = tf.where(is_final_sigma, ord(lookup.FINAL_SIGMA), points + shift)
        is_digit = (points >= ord("0")) & (points <= ord("9"))
        counts = words.sum(tf.stack([tf.abs(shift), is_small, tf.cast(is_digit, tf.int32)], 1))
        self.has_capital, has_small, self.has_digit = tf.unstack(counts > 0, axis=1)
        self.is_all_caps = self.has_capital & ~has_small

        spellings = (
            tf.where(words.time > 0, lower, points),
            points,
            lower,
            tf.where(is_digit, ord("0"), lower),
        )
        self.folded_points = spellings[-1]
        keys = keys_of(tf.stack(spellings, 1), words)
        title, self.exact, self.lower, self.folded = tf.unstack(keys, axis=1)
        self.is_shouted = self.is_all_caps & (lengths >= lookup.SHORTEST_SHOUTED_WORD)
        first, self.title_points = tf.where(self.is_shouted, title, self.exact), spellings[0]
        self.forms = tf.stack([first, self.exact, self.lower, self.folded])  # as `lookup_forms` has them


def normalized(strings: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The flat code points of the normalized words, and their lengths."""
    splits, points = tf.raw_ops.UnicodeDecode(input=strings, input_encoding="UTF-8", Tsplits=tf.int32)
    lengths = splits[1:] - splits[:-1]
    is_plain = (tf.reduce_max(points) < 0x80) & (tf.reduce_max(lengths) <= MAX_CHARACTERS)
    return tf.cond(is_plain, lambda: (points, lengths), lambda: _shortened(*_decomposed(points, lengths)))


def _decomposed(points: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    pieces = looked_up(lookup.decomposition_table(), points)
    pieces = tf.concat([tf.where(pieces[:, :1] < 0, points[:, None], pieces[:, :1]), pieces[:, 1:]], 1)
    places = tf.where(pieces >= 0)
    points, segment_ids = (
        tf.gather_nd(pieces, places),
        tf.gather(Sequences(lengths).segment_ids, places[:, 0]),
    )
    classes = tf.cast(looked_up(lookup.combining_table(), points), tf.int64)
    letters = tf.cumsum(tf.cast(classes == 0, tf.int64)) + tf.cast(segment_ids, tf.int64)
    order = tf.argsort(letters * 256 + classes, stable=True)
    lengths = tf.math.unsorted_segment_sum(tf.ones_like(segment_ids), segment_ids, tf.size(lengths))
    return tf.gather(points, order), lengths


def _shortened(points: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    words = Sequences(lengths)
    is_kept = tf.minimum(words.time, words.remaining) < MAX_CHARACTERS // 2
    return tf.gather_nd(points, tf.where(is_kept)), tf.minimum(lengths, MAX_CHARACTERS)


def looked_up(table: Table, points: tf.Tensor) -> tf.Tensor:
    listed = tf.constant(np.append(table.points, 0x110000), tf.int32)
    rows = search(listed, points)
    return tf.gather(table.rows, tf.where(tf.gather(listed, rows) == points, rows, len(table.points)))
