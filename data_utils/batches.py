"""Training batches through `tf.data`, each padded to its own longest sentence.

An epoch's batches depend only on the seed and the epoch's number, so a run can go on from any epoch.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from chaintag.data_utils.corpus import Sentence
from chaintag.data_utils.schemes import possible_tags

_BUCKET_POOL = 50  # batches that are sorted by length together


class Batch(NamedTuple):
    tokens: tf.Tensor  # [batch, time], padded with ""
    lengths: tf.Tensor  # [batch]
    targets: tf.Tensor  # [batch, time]: rows of `EncodedCorpus.possible`
    documents: tf.Tensor  # [batch]: a number, from 0, shared by sentences that are context for one another
    weights: tf.Tensor  # [batch]: 1, or 0 for the filler of a replica that got no sentence
    step: tf.Tensor  # counted from 0 over all epochs
    seed: tf.Tensor  # for this batch's noise


class EncodedCorpus:
    """Groups of sentences that stay together in a batch, in 8 bytes a token."""

    def __init__(self, groups: Sequence[Sequence[Sentence]], tags: Sequence[str], scheme: str) -> None:
        sentences = list(chain.from_iterable(groups))
        self.group_sizes = np.fromiter(map(len, groups), np.int32)
        self.lengths = np.fromiter((len(sentence.tokens) for sentence in sentences), np.int32)
        word_ids: dict[str, int] = defaultdict(count().__next__)
        tokens = chain.from_iterable(sentence.tokens for sentence in sentences)
        self.tokens = np.fromiter(map(word_ids.__getitem__, tokens), np.int32)
        self.words = list(word_ids)
        # A target is a set of tags. The first are the tags themselves; the others come from `?`.
        target_ids: dict[tuple[str, ...] | None, int] = defaultdict(count(len(tags)).__next__)
        target_ids.update({(tag,): index for index, tag in enumerate(tags)})
        targets = chain.from_iterable(possible_tags(sentence.tags, scheme) for sentence in sentences)
        self.targets = np.fromiter(map(target_ids.__getitem__, targets), np.int32)
        self.possible = np.zeros((len(target_ids), len(tags)), bool)
        for target, row in target_ids.items():
            self.possible[row, slice(None) if target is None else [target_ids[tag,] for tag in target]] = True


@dataclass
class BatchPlan:
    corpus: EncodedCorpus
    batch_size: int  # the mean number of sentences
    seed: int
    context_dropout: float = 0.0

    @property
    def steps_per_epoch(self) -> int:
        return min(-(-len(self.corpus.lengths) // self.batch_size), len(self.corpus.group_sizes))

    def epoch(self, number: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each batch, its sentences and their groups."""
        random = np.random.default_rng([self.seed % 2**63, number])
        sizes, steps = self.corpus.group_sizes, self.steps_per_epoch
        order = random.permutation(len(sizes))
        if len(sizes) == len(self.corpus.lengths):  # lone sentences: like lengths go together
            pools = np.arange(len(order)) // (_BUCKET_POOL * self.batch_size)
            order = order[np.lexsort((self.corpus.lengths[order], pools))]
            cuts = np.arange(1, steps) * self.batch_size
        else:  # whole groups: as even as they allow, and no batch empty
            ends, index = np.cumsum(sizes[order]), np.arange(1, steps)
            cuts = np.searchsorted(ends - sizes[order] / 2, index * ends[-1] / steps)
            cuts = np.maximum.accumulate(np.clip(cuts - index, 0, len(sizes) - steps)) + index
        batches, starts = np.split(order, cuts), np.cumsum(sizes) - sizes
        for index in random.permutation(steps):
            chosen = batches[index]
            groups = np.repeat(np.arange(len(chosen)), sizes[chosen])
            offsets = starts[chosen] - (np.cumsum(sizes[chosen]) - sizes[chosen])
            places = np.arange(len(groups))
            is_alone = random.random(len(groups)) < self.context_dropout
            yield offsets[groups] + places, np.where(is_alone, len(chosen) + places, groups)

    def dataset(
        self, epochs: range = range(1), replicas: Sequence[int] = (0,), of: int = 1
    ) -> tf.data.Dataset:
        """Each batch is split by groups into `of` shares, and those of `replicas` are given."""

        def plan(number: int) -> tuple[np.ndarray, ...]:
            shares = [_share(*batch, replica, of) for batch in self.epoch(number) for replica in replicas]
            steps = number * self.steps_per_epoch + np.arange(self.steps_per_epoch).repeat(len(replicas))
            seeds = (self.seed % 2**23 << 40) + steps * of + np.tile(replicas, self.steps_per_epoch)
            return np.concatenate(shares), *np.array([list(map(len, shares)), steps, seeds], np.int64)

        corpus = self.corpus
        words, tokens, targets = (
            tf.constant(corpus.words),
            tf.constant(corpus.tokens),
            tf.constant(corpus.targets),
        )
        all_lengths, starts = tf.constant(corpus.lengths), tf.cumsum(corpus.lengths, exclusive=True)

        def batches(number: tf.Tensor) -> tf.data.Dataset:
            rows, *vectors = tf.numpy_function(plan, [number], [tf.int32, tf.int64, tf.int64, tf.int64])
            rows = tf.ensure_shape(rows, [None, 3])
            sizes, steps, seeds = (tf.ensure_shape(each, [None]) for each in vectors)

            @tf.autograph.experimental.do_not_convert
            def padded(begin: tf.Tensor, size: tf.Tensor, step: tf.Tensor, seed: tf.Tensor) -> Batch:
                sentences, groups, weights = tf.unstack(rows[begin : begin + size], axis=1)
                lengths = tf.gather(all_lengths, sentences)
                mask = tf.sequence_mask(lengths)
                places = tf.where(
                    mask, tf.gather(starts, sentences)[:, None] + tf.range(tf.shape(mask)[1]), 0
                )
                strings = tf.where(mask, tf.gather(words, tf.gather(tokens, places)), "")
                padded_targets = tf.where(mask, tf.gather(targets, places), 0)
                documents = tf.unique(groups).idx
                return Batch(
                    strings, lengths, padded_targets, documents, tf.cast(weights, tf.float32), step, seed
                )

            begins = tf.cumsum(sizes, exclusive=True)
            return tf.data.Dataset.from_tensor_slices((begins, sizes, steps, seeds)).map(padded)

        return tf.data.Dataset.range(epochs.start, epochs.stop).flat_map(
            tf.autograph.experimental.do_not_convert(batches)
        )


def _share(sentences: np.ndarray, groups: np.ndarray, replica: int, of: int) -> np.ndarray:
    """Rows of sentence, group and weight. An empty share gets one row of weight 0."""
    rows = np.stack([sentences, groups, np.ones_like(groups)], axis=1).astype(np.int32)
    own = rows[groups % of == replica]
    return own if len(own) else rows[:1] * np.array([1, 1, 0], np.int32)
