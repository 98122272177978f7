"""The one step from strings to ids, for training and for the export.

A word is known by a 63-bit fingerprint of its spelling, and found by binary search. That takes 8
bytes a word, and no hash table has to be filled when a model is loaded.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from chaintag.model.neural.packing import search
from chaintag.model.neural.spelling import Spellings, code_points, normalized

_BEYOND = np.iinfo(np.int64).max  # larger than any key, so that a search always ends inside the array


class Words(NamedTuple):
    """The tokens of a batch, with each distinct word encoded once. Id 0 is "unknown"."""

    of_token: tf.Tensor  # [tokens]: which distinct word each token is
    characters: tf.Tensor  # [characters]: the ids of all words' characters, flat
    lengths: tf.Tensor  # [words]
    vector_ids: tuple[tf.Tensor, ...]  # [words] for each pretrained set
    learned_ids: tf.Tensor  # [words]
    casing: tf.Tensor  # [words, 3]: has a capital, is all capitals, has a digit
    lowercased: tf.Tensor  # [words]: a number shared by words that differ only in case


class Vocabulary:
    """Sorted keys under the names `characters`, `learned`, and `vectors0`, `vectors1`, ..."""

    def __init__(self, keys: Mapping[str, np.ndarray]) -> None:
        self.keys = {
            name: tf.Variable(np.append(each, _BEYOND), trainable=False) for name, each in keys.items()
        }
        self.vector_sets = [f"vectors{index}" for index in range(len(keys) - 2)]

    def size(self, name: str) -> int:
        """The number of ids, with that of "unknown"."""
        return int(self.keys[name].shape[0])

    def encode(self, tokens: tf.Tensor) -> Words:
        distinct, of_token = tf.unique(tokens)
        words = normalized(distinct)
        spellings = Spellings(words)
        points, lengths = code_points(words)
        forms = fingerprints(tf.reshape(spellings.forms, [-1]))
        return Words(
            of_token=of_token,
            characters=self._ids("characters", tf.cast(points, tf.int64)),
            lengths=lengths,
            vector_ids=tuple(first_known(self._ids(name, forms)) for name in self.vector_sets),
            learned_ids=self._ids("learned", fingerprints(spellings.folded)),
            casing=tf.cast(
                tf.stack([spellings.has_capital, spellings.is_shouted, spellings.has_digit], 1), tf.float32
            ),
            lowercased=tf.unique(spellings.lower).idx,
        )

    def _ids(self, name: str, wanted: tf.Tensor) -> tf.Tensor:
        # Read as a whole: after one gather from a variable, TensorFlow copies it on every read.
        keys = self.keys[name].value()
        places = search(keys, wanted)
        return tf.where(tf.gather(keys, places) == wanted, places + 1, 0)


def fingerprints(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(strings, _BEYOND)  # documented never to change


def first_known(ids: tf.Tensor) -> tf.Tensor:
    """Of the ids of all four forms of each word, flat, the first that is not 0."""
    *earlier, chosen = tf.split(ids, 4)
    for form in reversed(earlier):
        chosen = tf.where(form > 0, form, chosen)
    return chosen
