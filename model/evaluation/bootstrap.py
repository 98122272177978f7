"""95% intervals for scores, from resampling the test data with replacement.

Errors cluster in documents (one hard name, many times), so whole documents are drawn where there are
enough of them, and sentences otherwise.
"""

from itertools import pairwise

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.model.evaluation.tally import CORRECT, Tally

RESAMPLES = 1000
ENOUGH_DOCUMENTS = 30
MAX_UNITS = 2000  # past this, neighbours are drawn together: the same spread, in bounded memory

Interval = tuple[float, float]


def intervals(
    gold: Corpus, predicted: list[list[str]], strict: bool = False
) -> tuple[Interval, dict[str, Interval]]:
    """The interval of the main score (F1, or accuracy for plain tags), and of each label's F1."""
    return intervals_of(Tally(gold, predicted, strict))


def intervals_of(tally: Tally) -> tuple[Interval, dict[str, Interval]]:
    counts = _resampled_counts(tally, *_resample(tally.gold))
    (overall,) = _percentile_intervals(_f1(counts.sum(axis=0, keepdims=True)))
    return overall, dict(zip(tally.labels, _percentile_intervals(_f1(counts)), strict=True))


def paired_interval(gold: Corpus, predicted: list[list[str]], other: list[list[str]]) -> Interval:
    """The interval of the main score of `predicted` minus that of `other`, on the same resamples."""
    resamples = _resample(gold)
    first, second = (
        _f1(_resampled_counts(Tally(gold, tags), *resamples).sum(axis=0, keepdims=True))
        for tags in (predicted, other)
    )
    return _percentile_intervals(first - second)[0]


def _resample(gold: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's unit, and how often a unit is drawn [unit, resample]. Predictions have no say."""
    sizes = [len(document) for document in gold.documents]
    if len(sizes) < ENOUGH_DOCUMENTS:
        sizes = [1] * len(gold.sentences)
    units = max(min(len(sizes), MAX_UNITS), 1)
    unit_of_sentence = np.repeat(np.arange(len(sizes)) * units // max(len(sizes), 1), sizes)
    draws = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return unit_of_sentence, np.ascontiguousarray(draws.T, float)


def _resampled_counts(tally: Tally, unit_of_sentence: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """[label, 2, resample]: how many are correct, and how many are predicted or gold.

    A label meets only the units that hold it, so that thousands of rare labels cost what they count.
    """
    cell = tally.label * len(draws) + unit_of_sentence[tally.sentence]
    cells, totals = np.unique(cell, return_counts=True)
    correct = np.bincount(np.searchsorted(cells, cell[tally.kind == CORRECT]), minlength=len(cells))
    counts = np.array([correct, totals - correct], float)
    labels, units = np.divmod(cells, len(draws))
    resampled = np.empty((len(tally.labels), 2, RESAMPLES))
    for label, (first, last) in enumerate(pairwise(np.searchsorted(labels, range(len(resampled) + 1)))):
        resampled[label] = counts[:, first:last] @ draws[units[first:last]]
    return resampled


def _f1(counts: np.ndarray) -> np.ndarray:
    """NaN for a resample that lacks the label. Over all plain tags, F1 is the accuracy."""
    with np.errstate(invalid="ignore"):
        return 2 * counts[:, 0] / counts[:, 1]


def _percentile_intervals(rows: np.ndarray) -> list[Interval]:
    """The middle 95% of each row, NaNs aside: `np.nanpercentile`, without its loop in Python."""
    last = np.maximum((~np.isnan(rows)).sum(axis=1, keepdims=True) - 1, 0)
    places, ordered = last * np.array([0.025, 0.975]), np.sort(rows)
    below, above = (np.take_along_axis(ordered, to(places).astype(int), 1) for to in (np.floor, np.ceil))
    return [(low, high) for low, high in np.nan_to_num(below + (above - below) * (places % 1)).tolist()]
