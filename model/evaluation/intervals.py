"""95% intervals for scores, by the jackknife over documents or runs of sentences.

Errors cluster (one hard name, many times), so each unit is left out in turn, and the spread of the results
is the score's variance. As Korn and Graubard do for surveys, that variance becomes an effective sample size,
which Student's t shrinks when the units are few. The interval is Wilson's for a sample of that size: it
stays between 0 and 1, and has a width even if no answer is wrong.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chaintag.data_utils.corpus import Corpus
from chaintag.model.evaluation.tally import CORRECT, GOLD, PREDICTED, Tally
from chaintag.model.evaluation.units import LARGEST_DOCUMENT, LONG_RUN, Units

_Z = 1.959964
_MIN_DEGREES = 2  # of freedom: with fewer, any score's interval would be all of 0 to 1
_LEARNING = 0.3  # errors fall about as this power of the amount of training data

Interval = tuple[float, float]


class Counts(NamedTuple):
    """A score is the sum of `right` over the sum of `tried`. Each entry belongs to a sentence."""

    sentence: np.ndarray
    right: np.ndarray
    tried: np.ndarray

    def where(self, chosen: np.ndarray) -> "Counts":
        return Counts(*(column[chosen] for column in self))


def measure_counts(sentence: np.ndarray, kind: np.ndarray, measure: str = "f1") -> Counts:
    """From a `Tally`'s entries. Over all plain tags, F1 is the accuracy."""
    kinds = {"f1": [PREDICTED, GOLD], "precision": [PREDICTED], "recall": [GOLD]}[measure]
    return Counts(sentence, kind == CORRECT, np.isin(kind, kinds) / len(kinds))


class Jackknife:
    """For any predictions on one corpus.

    `folds` are the sentences that each of several models tagged. Where the folds differ by more than their
    units explain, that is the luck of each model's training data, and the interval covers it. Its upper end
    also allows for what a model gains from all of the data, where those had only `trained_on` of it.
    """

    def __init__(self, gold: Corpus, folds: Iterable[Collection[int]] = (), trained_on: float = 1.0) -> None:
        self._errors_left = trained_on**_LEARNING
        units = Units(gold)
        count = len(set(units.keys))
        # The square root is the usual length of a batch for a series of unknown correlation.
        runs = units.runs(count**0.5, max(LARGEST_DOCUMENT * count, LONG_RUN))
        self._groupings = [_group_of_each(len(units.keys), each) for each in (runs, list(folds)) if each]

    def interval(self, counts: Counts) -> Interval:
        return self.intervals(counts, np.zeros(len(counts.sentence), int), 1)[0]

    def of_main(self, tally: Tally) -> Interval:
        return self.interval(measure_counts(tally.sentence, tally.kind))

    def intervals(self, counts: Counts, row: np.ndarray, rows: int) -> list[Interval]:
        """For several scores at once, such as each label's. `row` says to which one each entry adds."""
        if not counts.tried.any():
            return [(0.0, 1.0)] * rows
        cells = [_Cells(counts, grouping, row, rows) for grouping in self._groupings]
        score, tried = cells[0].score, cells[0].tried
        variance = np.max([each.variance(each.shifts) for each in cells], axis=0)
        # Never more than independent answers would give, however alike a few units happen to be.
        size = np.minimum(_divided(score * (1 - score), variance, np.inf), tried)
        spread = _divided(cells[0].t ** 2, size, 1e12)
        middle = (score + spread / 2) / (1 + spread)
        margin = np.sqrt(spread * (score * (1 - score) + spread / 4)) / (1 + spread)
        low = np.where(score > 0, middle - margin, 0.0)
        high = np.where((score < 1) & (tried > 0), 1 - (1 - middle - margin) * self._errors_left, 1.0)
        return list(zip(low.tolist(), high.tolist(), strict=True))

    def of_difference(self, tally: Tally, other: Tally) -> Interval:
        """Of the first main score minus the second. What is hard for both cancels out."""
        sentences = np.arange(len(tally.gold.sentences))
        sides = []
        for each in (tally, other):  # an entry for every sentence, so that both have the same cells
            sentence, *columns = measure_counts(each.sentence, each.kind)
            sides.append(Counts(sentences, *(np.bincount(sentence, one, len(sentences)) for one in columns)))
        pairs = [
            [_Cells(side, grouping, 0 * sentences, 1) for side in sides]
            for grouping in (*self._groupings, sentences)
        ]
        variance = max(first.variance(first.shifts - second.shifts)[0] for first, second in pairs)
        first, second = pairs[0]
        difference, margin = (first.score - second.score)[0], max(first.t[0], second.t[0]) * variance**0.5
        return float(max(difference - margin, -1)), float(min(difference + margin, 1))


def paired_interval(gold: Corpus, predicted: list[list[str]], other: list[list[str]]) -> Interval:
    """The interval of the main score of `predicted` minus that of `other`."""
    return Jackknife(gold).of_difference(Tally(gold, predicted), Tally(gold, other))


def student_t(degrees: np.ndarray) -> np.ndarray:
    """The 97.5th percentile, within 1%, by Fisher's series: an install for tagging alone has no SciPy."""
    return np.polyval([1.5895, 2.5558, 2.8225, 2.3723, _Z], 1 / degrees)


class _Cells:
    """The sums of each row in each unit that has entries for it: many rare labels cost what they count."""

    def __init__(self, counts: Counts, unit_of_sentence: np.ndarray, row: np.ndarray, rows: int) -> None:
        width = len(unit_of_sentence)
        cells, cell = np.unique(row * width + unit_of_sentence[counts.sentence], return_inverse=True)
        self._row, self._rows = cells // width, rows
        right, tried = np.bincount(cell, counts.right), np.bincount(cell, counts.tried)
        total, self.tried, self._units = self._sum(right), self._sum(tried), self._sum(tried > 0)
        self.score = _divided(total, self.tried, 0.0)
        own = self.score[self._row]
        # How the score moves when the unit is left out.
        self.shifts = _divided(total[self._row] - right, self.tried[self._row] - tried, own) - own
        # Kish's effective number of units: one that holds most of the answers counts as little more than one.
        degrees = _divided(self.tried**2, self._sum(tried**2), 0.0) - 1
        self.t = student_t(np.maximum(degrees, _MIN_DEGREES))

    def variance(self, shifts: np.ndarray) -> np.ndarray:
        return _divided(self._units - 1, self._units, 0.0) * self._sum(shifts**2)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._row, values, self._rows)


def _group_of_each(count: int, groups: Iterable[Collection[int]]) -> np.ndarray:
    numbers = np.zeros(count, int)
    for number, group in enumerate(groups):
        numbers[list(group)] = number
    return numbers


def _divided(top: np.ndarray, bottom: np.ndarray, by_zero: ArrayLike) -> np.ndarray:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), by_zero)
