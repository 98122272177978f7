"""What a word's characters say about it."""

from typing import Any

import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.characters import CharacterLayer
from chaintag.model.neural.layers.weights import Weight, weights_of
from chaintag.model.neural.settings import Architecture


class Characters(WordFeature):
    def __init__(self, sizes: Architecture, alphabet_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.reader = CharacterLayer(sizes.chars, alphabet_size, sizes.char_size, sizes.char_units)
        self.size = self.reader.size
        self.built = True

    def encode(self, batch: TokenBatch) -> tuple[tf.Tensor, tf.Tensor]:
        return batch.character_ids(), batch.lengths

    def call(self, encoded: tuple[tf.Tensor, tf.Tensor], mode: Mode) -> Columns:
        return Columns(self.reader(*encoded, mode=mode))

    def declared_weights(self) -> dict[str, Weight]:
        return weights_of(characters=self.reader)
