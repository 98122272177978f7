"""Gazetteer features: whether a token is in an entry of a word list, in any letter case."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from chaintag.model.neural.features.feature import Columns, WordFeature
from chaintag.model.neural.features.spelling import Spellings
from chaintag.model.neural.features.vocabulary import TokenBatch, Vocabulary
from chaintag.model.neural.kernels.mode import Mode

LIST_PREFIX = "list"  # of the lexicons: list0, list1, ...
PHRASE_TOKENS = 6  # a longer entry is found by its runs of this many tokens
# A phrase's key joins two sums, over its tokens, of (the token's key % prime) * (its place's factor).
PRIMES = (2_147_483_647, 2_147_483_629)
FACTORS = (1, 40_503, 2_654_435, 19_349_663, 73_856_093, 83_492_791)
FLAG_SCALE = 3.0  # a flag among hundreds of other inputs would otherwise be learned slowly
_DROPOUT = 0.3


class WordList(WordFeature):
    """Three flags: the token starts an entry, is in one, and ends one. Entries may overlap.

    In training, some matches are dropped, so that the network also learns to find names by itself,
    even if the list holds every training name.
    """

    per_token = True
    flag_count = 3

    def __init__(self, lexicon: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.lexicon = lexicon

    def encode(self, batch: TokenBatch) -> tf.Tensor:
        """`[tokens, PHRASE_TOKENS]`: whether the phrase of each length that starts here is an entry."""
        keys = phrase_keys(tf.gather(batch.spellings.lower, batch.of_token))
        ids = tf.reshape(batch.vocabulary.ids(self.lexicon, tf.reshape(keys, [-1])), [-1, PHRASE_TOKENS])
        return (ids > 0) & (tf.range(PHRASE_TOKENS) <= batch.sentences.remaining[:, None])

    def call(self, is_entry: tf.Tensor, mode: Mode) -> Columns:
        if mode.training:
            is_entry &= ~mode.bernoulli_mask(tf.shape(is_entry)[0], _DROPOUT)[:, None]
        by_length = tf.cast(is_entry, tf.float32)
        reaching = tf.cumsum(by_length, 1, reverse=True)  # entries that are at least so long
        # An entry ends inside its sentence, so nothing comes round from the last token to the first.
        inside, ending = (
            tf.add_n([tf.roll(each[:, later], later, 0) for later in range(PHRASE_TOKENS)])
            for each in (reaching, by_length)
        )
        return Columns(flags=FLAG_SCALE * tf.minimum(tf.stack([reaching[:, 0], inside, ending], 1), 1.0))


def phrase_keys(keys: tf.Tensor) -> tf.Tensor:
    """From the keys `[tokens]`, those of the phrases of each length that start at each token."""
    runs = tf.stack([tf.roll(keys, -later, 0) for later in range(PHRASE_TOKENS)], 1)
    factors = tf.constant(FACTORS, tf.int64)
    high, low = (tf.cumsum(runs % prime * factors, 1) % prime for prime in PRIMES)
    return high * 2**31 + low


def with_lists(vocabulary: Vocabulary, lists: Iterable[Sequence[str]]) -> Vocabulary:
    keys = {name: each.numpy()[:-1] for name, each in vocabulary.keys.items()}
    keys |= {f"{LIST_PREFIX}{index}": _entry_keys(entries, vocabulary) for index, entries in enumerate(lists)}
    return Vocabulary(keys, vocabulary.keys_of)


def _entry_keys(entries: Sequence[str], vocabulary: Vocabulary) -> np.ndarray:
    """The sorted keys of entries whose tokens are joined by spaces."""
    phrases = [
        tokens[start : start + PHRASE_TOKENS]
        for tokens in (entry.split(" ") for entry in entries)
        for start in range(max(len(tokens) - PHRASE_TOKENS, 0) + 1)
    ]
    lengths = np.array(list(map(len, phrases)))
    words = tf.constant([token for phrase in phrases for token in phrase])
    keys = phrase_keys(Spellings(words, vocabulary.keys_of).lower).numpy()
    return np.unique(keys[np.cumsum(lengths) - lengths, lengths - 1])
