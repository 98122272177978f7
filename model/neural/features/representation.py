"""The blog's first stage: a vector for each word, joined from a list of features."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from chaintag.model.neural.features.feature import WordFeature
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.layers.dense import Linear
from chaintag.model.neural.layers.weights import Weight, weights_of


class Words(NamedTuple):
    """The tokens of a batch as numbers, with each distinct word encoded once."""

    of_token: tf.Tensor  # [tokens]: which distinct word each token is
    lowercased: tf.Tensor  # [words]: a number shared by words that differ only in case
    has_capital: tf.Tensor  # [words]
    features: tuple[Any, ...]  # what each feature's `encode` gave


class WordRepresentation(keras.layers.Layer):
    """Gives a table `[*, size]` of all features' values and then their flags, and each token's row in it.

    The table has a row for each distinct word, unless dropout or a feature makes the tokens of one word
    differ. The first `frozen_columns` need no gradient. A `projection` makes each row smaller.
    """

    def __init__(self, features: Sequence[WordFeature], projection: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.features = list(features)
        self.size = sum(each.size + each.flag_count for each in features)
        leading = takewhile(lambda each: each.is_frozen or not each.size, features)
        self.frozen_columns = sum(each.size for each in leading)
        self.projection = Linear(self.size, projection) if projection else None
        if projection:
            self.size, self.frozen_columns = projection, 0
        self.built = True

    def encode(self, batch: TokenBatch, precomputed: Sequence[tf.Tensor]) -> Words:
        forms, remaining = batch.spellings, iter(precomputed)
        encoded = tuple(
            each.encode(batch) if each.precomputed_spec is None else next(remaining) for each in self.features
        )
        lowercased = tf.unique(forms.lower).idx
        return Words(batch.of_token, lowercased, forms.has_capital, encoded)

    def call(self, words: Words, mode: Mode) -> tuple[tf.Tensor, tf.Tensor]:
        by_token = mode.training or any(each.per_token for each in self.features)
        values: list[tf.Tensor] = []
        flags: list[tf.Tensor] = []
        for feature, encoded in zip(self.features, words.features, strict=True):
            for found, part in zip((values, flags), feature(encoded, mode=mode), strict=True):
                if part is not None:
                    found.append(
                        tf.gather(part, words.of_token) if by_token and not feature.per_token else part
                    )
        table = tf.concat(values, 1)
        if mode.training and mode.recipe.name_dropout:
            # The network soon memorizes the training names, and then has no reason to learn from their
            # context. With all its mentions masked, a name looks like an unseen one.
            is_hidden = words.has_capital & mode.bernoulli_mask(
                tf.size(words.has_capital), mode.recipe.name_dropout
            )
            table *= tf.gather(tf.cast(~is_hidden, tf.float32), words.of_token)[:, None]
        table = tf.concat([mode.dropout(table, mode.recipe.input_dropout), *flags], 1)
        if self.projection is not None:
            table = self.projection(table)
        return table, tf.range(tf.size(words.of_token)) if by_token else words.of_token

    def declared_weights(self) -> dict[str, Weight]:
        weights = {name: weight for each in self.features for name, weight in each.declared_weights().items()}
        return weights | weights_of(projection=self.projection)
