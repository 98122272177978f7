"""A training corpus as arrays of numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, PLAIN, UNLABELLED, Sentence
from chaintag.data_utils.recasing import CASINGS
from chaintag.data_utils.schemes import possible_tags

MAX_ROW_TOKENS = 500  # tokens; a batch is padded to its longest row
_SENTENCE_ENDS = frozenset(".!?\u2026\u3002\uff01\uff1f\u061f\u0964\"')")

Groups = Sequence[Sequence[Sentence]]


class EncodedCorpus:
    """Groups of sentences that are context for one another, in 8 bytes a token. The gold ones come first."""

    def __init__(self, gold: Groups, pseudo_labelled: Groups, tags: Sequence[str], scheme: str) -> None:
        groups = [[list(_row_lengths(each, scheme)) for each in group] for group in (*gold, *pseudo_labelled)]
        sentences = list(chain(*gold, *pseudo_labelled))
        self.gold_groups = len(gold)
        self.group_sizes = np.fromiter((sum(map(len, group)) for group in groups), np.int32)
        self.lengths = np.fromiter(chain.from_iterable(chain.from_iterable(groups)), np.int32)
        self.starts = np.cumsum(self.lengths, dtype=np.int32) - self.lengths

        word_ids: dict[str, int] = defaultdict(count().__next__)
        tokens = chain.from_iterable(sentence.tokens for sentence in sentences)
        self.tokens = np.fromiter(map(word_ids.__getitem__, tokens), np.int32)
        written = list(word_ids)
        recased = ([word_ids[recase(word)] for word in written] for recase, _ in CASINGS)
        self.casings = np.array([range(len(written)), *recased], np.int32)  # [casings, words as written]
        self.words = list(word_ids)
        last_words = self.tokens[self.starts + self.lengths - 1].tolist()
        self.has_full_stop = np.array([written[word][-1] in _SENTENCE_ENDS for word in last_words])

        # A target is a set of tags. The first are the tags themselves; the others come from `?`.
        target_ids: dict[tuple[str, ...] | None, int] = defaultdict(count(len(tags)).__next__)
        target_ids.update({(tag,): index for index, tag in enumerate(tags)})
        targets = chain.from_iterable(possible_tags(sentence.tags, scheme) for sentence in sentences)
        self.targets = np.fromiter(map(target_ids.__getitem__, targets), np.int32)
        self.possible = np.zeros((len(target_ids), len(tags)), bool)
        for target, row in target_ids.items():
            self.possible[row, slice(None) if target is None else [target_ids[tag,] for tag in target]] = True

    def word_counts(self, recase: float) -> tuple[list[str], np.ndarray]:
        """The words that training meets, and how often on average in one pass."""
        written = np.bincount(self.tokens)
        counts = np.bincount(self.casings.ravel(), np.outer(casing_shares(recase), written).ravel())
        met = np.flatnonzero(counts)
        return [self.words[index] for index in met.tolist()], counts[met].round(6)


def casing_shares(recase: float) -> list[float]:
    """Of text as written, and in each of `CASINGS`."""
    return [1 - recase, *(recase * part for _, part in CASINGS)]


def _row_lengths(sentence: Sentence, scheme: str) -> Iterator[int]:
    """A very long sentence is learned in several rows, split where no entity goes on."""
    tags, start = sentence.tags, 0
    for end in range(MAX_ROW_TOKENS, len(tags)):
        may_split = scheme == PLAIN or tags[end] == OUTSIDE or tags[end][0] == "B"
        if end - start >= MAX_ROW_TOKENS and (may_split or tags[end - 1] == tags[end] == UNLABELLED):
            yield end - start
            start = end
    yield len(tags) - start
