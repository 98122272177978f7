"""The parts of a corpus that stay whole when it is split or resampled: documents, or runs of sentences.

Names repeat within a story, so a model scores too well on one that it has half seen, and its errors there go
together. Most files do not mark where a story ends. A run therefore ends where the fewest rare words are
shared across the cut, as in topic segmentation by lexical cohesion.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.seen import sentence_key

LONG_RUN = 200  # sentences: few stories are longer, so few of a run's names are in the next run
LARGEST_DOCUMENT = 2 / 3  # of a corpus: beside a larger one, too little is left to compare it with
_REACH = 30  # sentences, within which a word that returns ties them together

Unit = list[int]  # the numbers of sentences that stay together


class Units:
    """A copy of a document, or of a sentence in a file without marks, is in the unit of the first."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.keys = [sentence_key(sentence.tokens) for sentence in corpus.sentences]

    def runs(self, size: float, longest: float = math.inf) -> list[Unit]:
        """Unbroken runs of about `size` sentences, in the order of the corpus.

        A run ends inside a document only if that has more than `longest` sentences.
        """
        copies: dict[frozenset[str], list[range]] = {}
        for document in numbered(self._corpus):
            for piece in (range(n, n + 1) for n in document) if len(document) > longest else [document]:
                keys = frozenset(self.keys[piece.start : piece.stop])
                copies.setdefault(keys, []).append(piece)
        pieces = [each for each in copies.values() if each[0]]
        firsts = [each[0] for each in pieces]
        places = np.cumsum([0, *map(len, firsts)])
        cuts = _cuts(places, self._cohesion[[*(each.start for each in firsts), 0]], max(size, 1))
        return [sorted(chain.from_iterable(chain.from_iterable(pieces[a:b]))) for a, b in pairwise(cuts)]

    def without_shared(self, units: list[Unit]) -> list[Unit]:
        """Without the sentences that stand in several units, such as a signature."""
        holders = Counter(key for unit in units for key in {self.keys[number] for number in unit})
        return [[number for number in unit if holders[self.keys[number]] == 1] for unit in units]

    @cached_property
    def _cohesion(self) -> np.ndarray:
        """For the gap before each sentence: how much sooner than by chance words return across it."""
        sentences = self._corpus.sentences
        ids: dict[str, int] = defaultdict(count().__next__)
        tokens = chain.from_iterable(sentence.tokens for sentence in sentences)
        words = np.fromiter(map(ids.__getitem__, map(str.lower, tokens)), np.int64)
        total = len(sentences) + 1
        homes = np.repeat(np.arange(len(sentences)), [len(sentence.tokens) for sentence in sentences])
        words, homes = np.divmod(np.unique(words * total + homes), total)
        distances = np.diff(homes)
        near = np.flatnonzero((np.diff(words) == 0) & (distances <= _REACH))
        by_chance = len(sentences) / np.bincount(words)[words[near]]
        # Whole numbers, so that every processor finds the same ties.
        weights = np.maximum(np.floor(np.log2(by_chance / distances[near]) + 1e-9), 0) ** 2
        opened, closed = (np.bincount(homes[at] + 1, weights, total) for at in (near, near + 1))
        return np.cumsum(opened - closed)


def _cuts(places: np.ndarray, cohesion: np.ndarray, size: float) -> list[int]:
    """Indices into `places`. Each is the weakest gap from a half to one and a half steps after the last."""
    cuts, last = [0], len(places) - 1
    for runs_left in range(max(round(places[last] / size), 1), 1, -1):
        start = places[cuts[-1]]
        step = max((places[last] - start) / runs_left, size / 2)
        low = int(places.searchsorted(start + step / 2, "right"))
        if low >= last:
            break
        window = slice(low, min(max(int(places.searchsorted(start + 1.5 * step)), low + 1), last))
        cuts.append(low + int(np.lexsort([abs(places[window] - start - step), cohesion[window]])[0]))
    return [*cuts, last] if last else []


def numbered(corpus: Corpus) -> list[range]:
    """The numbers of each document's sentences."""
    documents, first = [], 0
    for document in corpus.documents:
        documents.append(range(first, first := first + len(document)))
    return documents
