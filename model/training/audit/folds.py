"""The cross-validation folds of an audit: each model's train and test sentences."""

import math
from collections import Counter
from itertools import chain
from typing import NamedTuple

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.evaluation.units import LARGEST_DOCUMENT, LONG_RUN, Unit, Units, numbered
from chaintag.model.training.audit.votes import labelled_spans
from chaintag.model.training.holding_out import shuffled

MIN_SENTENCES = 20
_LEAST_TRAIN = 0.25  # of the different sentences
_COMMON = 20  # examples of a label
_MOST_OF_A_LABEL = 0.8  # in one fold


class Fold(NamedTuple):
    """Sentences by their numbers. No text is on both sides."""

    train: set[int]
    test: set[int]


class Folds:
    """Over whole documents where there are any, and else over long runs. A document is in one fold, so
    there may be fewer folds than were asked for."""

    def __init__(self, corpus: Corpus, count: int, seed: int) -> None:
        units = Units(corpus)
        self._keys, different = units.keys, len(set(units.keys))
        if different < max(MIN_SENTENCES, count):
            raise ChaintagError(
                f"An audit needs {max(MIN_SENTENCES, count)} different sentences, and the data has "
                f"{different}. Label more."
            )
        for longest in (LARGEST_DOCUMENT * different, 1):
            runs, tests = _deal(corpus, units, count, longest)
            self.splits = [Fold(self._others(test), test) for test in tests if test]
            # Documents that are made of the same few sentences would leave a fold nothing to train on.
            if all(len(train) >= _LEAST_TRAIN * different for train, _ in self.splits):
                break
        in_documents = sum(len(each) for each in numbered(corpus) if 1 < len(each) <= longest)
        self.by_document = 2 * in_documents > len(self._keys)
        self._order = list(chain.from_iterable(shuffled(runs, seed)))

    def samples(self, share: float) -> list[Fold]:
        """The same folds, each with this share of its training runs. Smaller samples lie within larger ones.

        Each fold starts at another place in the shuffled corpus, so that all parts of it are used alike.
        """
        samples = []
        for index, (train, test) in enumerate(self.splits):
            start = index * len(self._order) // len(self.splits)
            numbers = [number for number in self._order[start:] + self._order[:start] if number in train]
            samples.append(Fold(set(numbers[: round(share * len(numbers))]), test))
        return samples

    def _others(self, numbers: set[int]) -> set[int]:
        """The sentences that are neither these nor copies of them."""
        taken = {self._keys[number] for number in numbers}
        return {number for number, key in enumerate(self._keys) if key not in taken}


def _deal(corpus: Corpus, units: Units, count: int, longest: float) -> tuple[list[Unit], list[set[int]]]:
    """The runs, and each fold's sentences. A cut may split a story, so a fold is one run if that will do."""
    size = len(set(units.keys)) / count
    fewest = math.ceil(size / LONG_RUN)
    for runs_in_fold in (fewest, 2 * fewest, 4 * fewest):
        runs = units.runs(size / runs_in_fold, longest)
        tests: list[set[int]] = [set() for _ in range(count)]
        for run in runs:
            min(tests, key=len).update(run)
        if all(tests) and not _is_sorted_by_label(corpus, tests):
            break
    return runs, tests


def _is_sorted_by_label(corpus: Corpus, tests: list[set[int]]) -> bool:
    """Whether a fold has nearly all of a common label, which its model then could not learn."""
    labels = [
        [span.label for span in labelled_spans(each.tags, corpus.has_entities)] for each in corpus.sentences
    ]
    totals = Counter(chain.from_iterable(labels))
    return any(
        totals[label] >= _COMMON and count > _MOST_OF_A_LABEL * totals[label]
        for test in tests
        for label, count in Counter(label for number in test for label in labels[number]).items()
    )
