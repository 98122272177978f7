"""95% intervals for scores, from resampling the test data with replacement.

Errors cluster in documents (one hard name, many times), so whole documents are drawn where there are
enough of them, and sentences otherwise.
"""

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.model.evaluation.scores import CORRECT, GOLD, PREDICTED, outcomes

RESAMPLES = 1000
ENOUGH_DOCUMENTS = 30
MOST_UNITS = 2000  # past this, neighbours are drawn together: the same spread, in bounded memory

Interval = tuple[float, float]


def intervals(
    gold: Corpus, predicted: list[list[str]], strict: bool = False
) -> tuple[Interval, dict[str, Interval]]:
    """The interval of the main score (F1, or accuracy for plain tags), and of each label's F1."""
    labels, counts = _resampled_counts(gold, predicted, strict)
    by_label = {label: _middle(_f1(counts[:, index])) for index, label in enumerate(labels)}
    return _middle(_f1(counts.sum(axis=1))), by_label


def paired_interval(gold: Corpus, predicted: list[list[str]], other: list[list[str]]) -> Interval:
    """The interval of the main score of `predicted` minus that of `other`, on the same resamples."""
    first, second = (_f1(_resampled_counts(gold, tags, False)[1].sum(axis=1)) for tags in (predicted, other))
    return _middle(first - second)


def _resampled_counts(gold: Corpus, predicted: list[list[str]], strict: bool) -> tuple[list[str], np.ndarray]:
    """The labels, and counts [resample, label, kind]. The draws depend on the gold data alone."""
    sizes = [len(document) for document in gold.documents]
    if len(sizes) < ENOUGH_DOCUMENTS:
        sizes = [1] * len(gold.sentences)
    units = max(min(len(sizes), MOST_UNITS), 1)
    unit_of_sentence = np.repeat(np.arange(len(sizes)) * units // max(len(sizes), 1), sizes).tolist()

    by_label: dict[str, list[int]] = {}
    for sentence, label, kind in outcomes(gold, predicted, strict):
        by_label.setdefault(label, []).append(unit_of_sentence[sentence] * 3 + kind)
    labels = sorted(by_label)
    counts = np.zeros((units, len(labels), 3))
    for index, label in enumerate(labels):
        counts[:, index] = np.bincount(by_label[label], minlength=units * 3).reshape(units, 3)

    draws = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return labels, np.tensordot(draws, counts, axes=1)


def _f1(counts: np.ndarray) -> np.ndarray:
    """For the resamples that hold the label at all. Over all plain tags, F1 is the accuracy."""
    total = counts[:, PREDICTED] + counts[:, GOLD]
    return np.divide(2 * counts[:, CORRECT], total, out=np.full(len(total), np.nan), where=total > 0)


def _middle(values: np.ndarray) -> Interval:
    defined = values[~np.isnan(values)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (0, 0)
    return float(low), float(high)
