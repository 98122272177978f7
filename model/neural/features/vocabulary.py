"""The one step from strings to ids, for training and for the export.

A word is known by a 63-bit key of its spelling, and found by binary search. That takes 8
bytes a word, and no hash table has to be filled when a model is loaded.
"""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from chaintag.model.neural.features.spelling import BEYOND, KeyFunction, Spellings, word_keys
from chaintag.model.neural.kernels.packing import Sequences, search


class Vocabulary:
    """Sorted keys under the names `characters`, `learned`, and `vectors0`, `vectors1`, ..."""

    def __init__(self, keys: Mapping[str, np.ndarray], keys_of: KeyFunction = word_keys) -> None:
        self.keys_of = keys_of
        # With one more at the end, a search always ends inside the array.
        self.keys = {
            name: tf.Variable(np.append(each, BEYOND), trainable=False) for name, each in keys.items()
        }

    def size(self, name: str) -> int:
        """The number of ids, with that of "unknown"."""
        return int(self.keys[name].shape[0])

    def ids(self, name: str, wanted: tf.Tensor) -> tf.Tensor:
        # Read as a whole: after one gather from a variable, TensorFlow copies it on every read.
        keys = self.keys[name].value()
        places = search(keys, wanted)
        return tf.where(tf.gather(keys, places) == wanted, places + 1, 0)


class TokenBatch:
    """The tokens of a batch as features read them: each distinct word once. Id 0 is "unknown"."""

    def __init__(self, tokens: tf.Tensor, sentences: Sequences, vocabulary: Vocabulary) -> None:
        self.sentences, self.vocabulary = sentences, vocabulary
        distinct, self.of_token = tf.unique(tokens)
        self.spellings = Spellings(distinct, vocabulary.keys_of)
        self.lengths = self.spellings.lengths
        self._forms = tf.reshape(self.spellings.forms, [-1])

    def learned_ids(self) -> tf.Tensor:
        return self.vocabulary.ids("learned", self.spellings.folded)

    def character_ids(self) -> tf.Tensor:
        """Of all words' characters, flat."""
        return self.vocabulary.ids("characters", tf.cast(self.spellings.points, tf.int64))

    def vector_ids(self, lexicon: str) -> tf.Tensor:
        return first_known(self.vocabulary.ids(lexicon, self._forms))


def first_known(ids: tf.Tensor) -> tf.Tensor:
    """Of the ids of all four forms of each word, flat, the first that is not 0."""
    *earlier, chosen = tf.split(ids, 4)
    for form in reversed(earlier):
        chosen = tf.where(form > 0, form, chosen)
    return chosen
