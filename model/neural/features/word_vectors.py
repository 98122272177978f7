"""Word vectors: pretrained and frozen, learned, or pretrained and then fine-tuned."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.weights import Weight


class FrozenVectors(WordFeature):
    """An int8 table, never trained, with a scale for each row. A flag may mark words without a vector."""

    is_frozen = True

    def __init__(
        self, lexicon: str, table: np.ndarray, scales: np.ndarray, flags_missing: bool, **more: np.ndarray
    ) -> None:
        super().__init__(trainable=False)
        self.lexicon, self.size, self.flag_count = lexicon, table.shape[1], int(flags_missing)
        arrays = {"table": table, "steps": scales, **more}  # under the names that a model folder has for them
        self.arrays = {name: self._fixed(name, each) for name, each in arrays.items()}
        self.built = True

    def _fixed(self, name: str, values: np.ndarray) -> Any:
        weight = self.add_weight(
            name=name, shape=values.shape, dtype=values.dtype.name, initializer="zeros", trainable=False
        )
        weight.assign(values)
        return weight

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        return batch.vector_ids(self.lexicon)

    def call(self, ids: tf.Tensor, mode: Mode) -> Columns:
        if mode.training and mode.recipe.word_dropout:
            ids = tf.where(mode.bernoulli_mask(tf.size(ids), mode.recipe.word_dropout), 0, ids)
        is_missing = tf.cast(ids == 0, tf.float32)[:, None] if self.flag_count else None
        return Columns(self.dequantized(ids), is_missing)

    def dequantized(self, rows: tf.Tensor) -> tf.Tensor:
        quantized, scales = (
            tf.cast(gather_rows(self.arrays[name], rows), tf.float32) for name in ("table", "steps")
        )
        return quantized * scales


class LearnedVectors(WordFeature):
    """A trained table of the training words.

    In training, a word seen n times is read as unknown with probability 1 / (1 + n), so that the
    network meets unknown words where new text will have them.
    """

    def __init__(self, counts: np.ndarray, size: int, from_zero: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self._unknown_probability = tf.constant(1 / (1 + counts), tf.float32)
        initializer = "zeros" if from_zero else keras.initializers.RandomNormal(stddev=0.1)
        self.table = self.add_weight(name="table", shape=(len(counts), size), initializer=initializer)
        self.built = True

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        return batch.learned_ids()

    def call(self, ids: tf.Tensor, mode: Mode) -> Columns:
        if mode.training:
            ids = tf.where(
                mode.bernoulli_mask(tf.size(ids), tf.gather(self._unknown_probability, ids)), 0, ids
            )
        return Columns(gather_rows(self.table, ids))

    def declared_weights(self) -> dict[str, Weight]:
        return {"learned/table": Weight(self.table, lexicon="learned", is_sparse=True)}


class FineTunedVectors(WordFeature):
    """Only the rows of training words would change, so only their changes are held."""

    def __init__(self, frozen: Sequence[FrozenVectors], counts: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.flag_count = (
            sum(each.size for each in frozen),
            sum(each.flag_count for each in frozen),
        )
        self.parts = [*frozen, LearnedVectors(counts, self.size, from_zero=True)]
        self.built = True

    def encode(self, batch: TokenBatch) -> tuple[tf.Tensor, ...]:
        return tuple(part.encode(batch) for part in self.parts)

    def call(self, encoded: tuple[tf.Tensor, ...], mode: Mode) -> Columns:
        *frozen, changes = (part(ids, mode=mode) for part, ids in zip(self.parts, encoded, strict=True))
        flags = tf.concat([each.flags for each in frozen], 1) if self.flag_count else None
        return Columns(tf.concat([each.values for each in frozen], 1) + changes.values, flags)

    def declared_weights(self) -> dict[str, Weight]:
        return self.parts[-1].declared_weights()


def gather_rows(table: Any, ids: tf.Tensor) -> tf.Tensor:
    """Through a read of the whole variable, which copies nothing and acts alike in both Keras versions."""
    return tf.gather(tf.convert_to_tensor(table), ids)
