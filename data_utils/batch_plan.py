"""Which sentences each step of training sees, and in what form.

An epoch's batches depend only on the seed and the epoch's number, so a run can go on from any epoch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from chaintag.data_utils.encoded import EncodedCorpus, casing_shares

START, LENGTH, GROUP, CASING = range(4)  # the columns of a batch's rows

_BUCKET_POOL = 50  # batches that are sorted by length together
_RUN_ON_TOKENS = 80  # about the most that sentences are joined to
_MISSED_FULL_STOPS = 0.1  # in a group that runs on


@dataclass
class BatchPlan:
    """Training is `epochs` passes over all the data, then `gold_last` passes over the gold data alone.

    Its steps are shared evenly among the epochs. Their number depends on the sentences alone, however
    those are grouped.
    """

    corpus: EncodedCorpus
    batch_size: int  # the mean number of sentences
    seed: int
    epochs: int = 1
    context_dropout: float = 0.0  # the share of sentences that stand alone
    recase: float = 0.0  # the share of groups in another letter case
    run_on: float = 0.0  # the share of groups whose sentences are joined, as a splitter of raw text may
    gold_repeats: int = 1  # in a pass over all the data
    gold_last: int = 0

    @property
    def steps_per_epoch(self) -> int:
        return sum(self._steps) // self.epochs

    def epoch(self, number: int) -> Iterator[np.ndarray]:
        """For each batch, its rows `[sentences, 4]`."""
        start = sum(self._steps) - (self.epochs - number) * self.steps_per_epoch
        end = start + self.steps_per_epoch
        for index, steps in enumerate(self._steps):
            if start < steps and end > 0:
                yield from islice(self._pass(index), max(start, 0), end)
            start, end = start - steps, end - steps

    @cached_property
    def _steps(self) -> list[int]:
        sizes = self.corpus.group_sizes
        passes = range(self.epochs + self.gold_last)
        return [-(-int(sizes[self._groups(index)].sum()) // self.batch_size) for index in passes]

    def _groups(self, index: int) -> np.ndarray:
        gold, every = np.arange(self.corpus.gold_groups), np.arange(len(self.corpus.group_sizes))
        return np.concatenate([every, *[gold] * (self.gold_repeats - 1)]) if index < self.epochs else gold

    def _pass(self, index: int) -> Iterator[np.ndarray]:
        random, steps = np.random.default_rng([self.seed % 2**63, index]), self._steps[index]
        first_sentences, sizes = self._chunks(self._groups(index), random)
        order = random.permutation(len(sizes))
        if sizes.max() == 1:  # lone sentences: like lengths go together
            pools = np.arange(len(order)) // (_BUCKET_POOL * self.batch_size)
            order = order[np.lexsort((self.corpus.lengths[first_sentences[order]], pools))]
            boundaries = np.arange(1, steps) * self.batch_size
        else:  # whole chunks: as even as they allow, and no batch empty
            ends, later = np.cumsum(sizes[order]), np.arange(1, steps)
            boundaries = np.searchsorted(ends - sizes[order] / 2, later * ends[-1] / steps)
            boundaries = np.maximum.accumulate(np.clip(boundaries - later, 0, len(sizes) - steps)) + later
        casings = random.choice(len(self.corpus.casings), len(sizes), p=casing_shares(self.recase))
        runs_on = random.random(len(sizes)) < self.run_on
        batches = np.split(order, boundaries)
        for chosen in map(batches.__getitem__, random.permutation(steps)):
            yield self._rows(first_sentences[chosen], sizes[chosen], casings[chosen], runs_on[chosen], random)

    def _chunks(self, groups: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each group's first sentence and size. One too large for a batch is split anew each time."""
        all_sizes = self.corpus.group_sizes
        first_sentences, sizes = (np.cumsum(all_sizes) - all_sizes)[groups], all_sizes[groups]
        owners, places = _members(sizes)
        shifts = random.integers(self.batch_size, size=len(sizes))[owners]
        is_split = (sizes[owners] > self.batch_size) & ((places + shifts) % self.batch_size == 0)
        begins = np.flatnonzero((places == 0) | is_split)
        return (first_sentences[owners] + places)[begins], np.diff(begins, append=len(owners))

    def _rows(
        self,
        first_sentences: np.ndarray,
        sizes: np.ndarray,
        casings: np.ndarray,
        runs_on: np.ndarray,
        random: np.random.Generator,
    ) -> np.ndarray:
        groups, places = _members(sizes)
        sentences = first_sentences[groups] + places
        starts, lengths = self.corpus.starts[sentences], self.corpus.lengths[sentences]
        is_open = ~self.corpus.has_full_stop[sentences - 1] | (
            random.random(len(groups)) < _MISSED_FULL_STOPS
        )
        is_near = starts // _RUN_ON_TOKENS == (starts - np.roll(lengths, 1)) // _RUN_ON_TOKENS
        begins = np.flatnonzero(~(runs_on[groups] & (places > 0) & is_open & is_near))
        groups = groups[begins]
        is_alone = random.random(len(begins)) < self.context_dropout
        contexts = np.where(is_alone, len(sizes) + begins, groups)
        return np.stack([starts[begins], np.add.reduceat(lengths, begins), contexts, casings[groups]], 1)


def _members(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each member of groups of these sizes, its group and its place in it."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
