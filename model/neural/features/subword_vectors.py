"""The mean of a word's subword vectors. The split is that of `glove.subwords`, in TensorFlow."""

from typing import Any

import numpy as np
import tensorflow as tf

from chaintag.glove import SubwordVectors, lookup, subwords
from chaintag.glove.subwords import MAX_SUBWORD_LENGTH, MAX_SUBWORDS
from chaintag.glove.vectors import VECTOR_LENGTH
from chaintag.model.neural.features.feature import Columns
from chaintag.model.neural.features.spelling import looked_up, scrambled
from chaintag.model.neural.features.tables import Arrays, quantized_table
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.features.word_vectors import FrozenVectors, gather_rows
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences


def subword_tables(name: str, vectors: SubwordVectors) -> Arrays:
    """The whole table, whatever the training words are."""
    keys, order = np.unique(np.fromiter(map(subwords.subword_key, vectors.words), np.int64), True)
    return quantized_table(name, vectors.matrix, np.arange(len(vectors.matrix)), VECTOR_LENGTH) | {
        f"keys/{name}": keys,
        f"{name}/rows": np.append(0, vectors.row_ids[order] + 1).astype(np.int32),
        f"{name}/characters": vectors.characters,
    }


def frozen_vectors(name: str, tables: Arrays, flags_missing: bool) -> FrozenVectors:
    """The feature for a table of either kind. It takes the table out of `tables`, to free its memory."""
    common = name, tables.pop(f"{name}/table"), tables[f"{name}/steps"], flags_missing
    if f"{name}/rows" in tables:
        return FrozenSubwords(*common, rows=tables[f"{name}/rows"], characters=tables[f"{name}/characters"])
    return FrozenVectors(*common)


class FrozenSubwords(FrozenVectors):
    """`rows` has the table's row for each key's id, and `characters` is as in `SubwordVectors`."""

    def __init__(self, *args: Any, rows: np.ndarray, characters: np.ndarray) -> None:
        super().__init__(*args, rows=rows, characters=characters)
        self._characters = lookup.Table(characters[:, 0], np.pad(characters[:, 1:], [(0, 1), (0, 0)]))

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        """`[words, MAX_SUBWORDS]`: the ids of each word's subwords, filled with 0."""
        points, flags, words = self._folded(batch)
        ids, lengths = self._longest_matches(points, flags, words, batch)
        # Pointer doubling. After a word's last subword comes `end`, which has id 0 and leads to itself.
        end = tf.size(points)
        following = tf.concat([tf.where(lengths > words.remaining, end, words.items + lengths), [end]], 0)
        starts = tf.where(words.lengths > 0, words.last + 1 - words.lengths, end)[:, None]
        for _ in range(MAX_SUBWORDS.bit_length() - 1):
            starts = tf.concat([starts, tf.gather(following, starts)], 1)
            following = tf.gather(following, following)
        return tf.gather(tf.pad(ids, [[0, 1]]), starts)

    def call(self, ids: tf.Tensor, mode: Mode) -> Columns:
        count = tf.shape(ids)[0]
        if mode.training and mode.recipe.word_dropout:
            ids = tf.where(mode.bernoulli_mask(count, mode.recipe.word_dropout)[:, None], 0, ids)
        places = tf.where(ids > 0)
        rows = gather_rows(self.arrays["rows"], tf.gather_nd(ids, places))
        sums = tf.math.unsorted_segment_sum(self.dequantized(rows), places[:, 0], count)
        is_missing = tf.cast(tf.reduce_max(ids, 1, keepdims=True) == 0, tf.float32)
        return Columns(VECTOR_LENGTH * tf.math.l2_normalize(sums, 1), is_missing if self.flag_count else None)

    def _folded(self, batch: TokenBatch) -> tuple[tf.Tensor, tf.Tensor, Sequences]:
        spellings, words = batch.spellings, batch.spellings.words
        follows_letter = tf.pad(spellings.points, [[1, 0]])[:-1] >= subwords.FIRST_LETTER
        is_lowered = tf.gather(spellings.is_shouted, words.segment_ids) & follows_letter
        points = tf.where(is_lowered, spellings.title_points, spellings.points)
        shift, flags = tf.unstack(looked_up(self._characters, points), axis=1)
        is_kept = ~_has(flags, subwords.DROPPED) | (words.time == 0)
        kept = tf.where(is_kept)
        lengths = words.sum(tf.cast(is_kept, tf.int32))
        return tf.gather_nd(points + shift, kept), tf.gather_nd(flags, kept), Sequences(lengths)

    def _longest_matches(
        self, points: tf.Tensor, flags: tf.Tensor, words: Sequences, batch: TokenBatch
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The id and length of the longest subword that starts at each character; for none, 0 and 1."""
        later = tf.range(MAX_SUBWORD_LENGTH)
        places = words.items[:, None] + later  # [characters, MAX_SUBWORD_LENGTH]
        runs = tf.gather(tf.pad(scrambled(points), [[0, MAX_SUBWORD_LENGTH]]), places)
        keys = tf.cumsum(runs * tf.constant(lookup.KEY_FACTORS[:MAX_SUBWORD_LENGTH], tf.int64), 1)
        is_separate = _has(flags, subwords.SEPARATE)
        starts_word = (words.time == 0) | is_separate | tf.concat([[False], is_separate], 0)[:-1]
        keys += tf.cast(starts_word, tf.int64)[:, None] * subwords.WORD_START_KEY
        is_attached = _has(flags, subwords.ATTACHED) & (words.time > 0)
        is_boundary = ~tf.gather(tf.pad(is_attached, [[0, MAX_SUBWORD_LENGTH]]), places + 1)
        candidates = tf.where(is_boundary & (later <= words.remaining[:, None]))
        found = batch.vocabulary.ids(self.lexicon, tf.gather_nd(keys, candidates))
        ids = tf.scatter_nd(candidates, found, tf.shape(keys, tf.int64))
        last = tf.reduce_max(tf.where(ids > 0, later, 0), 1)
        return tf.gather(ids, last, batch_dims=1), last + 1


def _has(flags: tf.Tensor, flag: int) -> tf.Tensor:
    return tf.bitwise.bitwise_and(flags, flag) > 0
