import numpy as np
import pytest
from scipy import stats
from seqeval import metrics

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.model.evaluation import evaluate_predictions, paired_interval, score
from chaintag.model.evaluation.intervals import Jackknife, student_t
from chaintag.model.evaluation.tally import Tally
from tests.usage.test_scoring import noisy_pair


def documents(count, size):
    """Different sentences of one token, whose tag is A."""
    return Corpus([[Sentence([f"{d}.{s}"], ["A"]) for s in range(size)] for d in range(count)], "plain")


def tags(right):
    return [["A" if each else "B"] for each in np.ravel(right)]


def interval(gold, right):
    return Jackknife(gold).of_main(Tally(gold, tags(right)))


def test_the_percentile_is_students():
    degrees = np.array([2, 2.5, 3, 5, 10, 30, 1000])
    assert student_t(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=0.01)


@pytest.mark.parametrize("count", [900, 10_000])
def test_the_interval_of_independent_answers_is_about_the_binomial_one(count):
    right = np.random.default_rng(0).random(count) < 0.8
    low, high = stats.binomtest(right.sum(), count).proportion_ci(method="wilson")
    found = interval(documents(count, 1), right)
    assert found[0] <= low and high <= found[1] and np.ptp(found) < 1.3 * (high - low)


@pytest.mark.parametrize(("count", "is_marked"), [(3, True), (6, True), (30, True), (30, False)])
def test_the_interval_holds_the_true_score_though_errors_cluster(count, is_marked):
    generator, gold = (
        np.random.default_rng(0),
        documents(count, 12) if is_marked else documents(12 * count, 1),
    )
    jackknife, held = Jackknife(gold), 0
    for _ in range(200):
        right = generator.random((count, 12)) < generator.beta(2.1, 0.9, (count, 1))  # 0.7 on average
        low, high = jackknife.of_main(Tally(gold, tags(right)))
        held += low <= 0.7 <= high
    assert held >= 180


def test_fewer_documents_widen_the_interval():
    widths = []
    for count in (100, 40, 20, 10, 4, 2):
        size = 400 // count
        shares = np.resize([0.5, 1.0], count)[:, None]
        widths.append(np.ptp(interval(documents(count, size), np.arange(size) < shares * size)))
    assert widths[2:] == sorted(widths[2:]) and max(widths[:2]) < widths[2]
    right = np.arange(60) % 4 > 0
    assert np.ptp(interval(documents(1, 60), right)) > 1.5 * np.ptp(interval(documents(60, 1), right))


def test_one_mark_at_the_top_of_a_long_file_is_like_none():
    right = np.random.default_rng(0).random(900) < 0.8
    assert interval(documents(1, 900), right) == interval(documents(900, 1), right)


def test_a_flawless_or_empty_score_has_a_width():
    low, high = interval(documents(20, 1), [True] * 20)
    assert 0.5 < low < 0.85 and high == 1
    assert evaluate_predictions(Corpus([[Sentence(["a"], ["O"])]], "iob2"), [["O"]]).interval == (0, 1)


def test_copies_are_no_further_evidence():
    gold, right = documents(200, 1), np.random.default_rng(0).random(200) < 0.5
    thrice = interval(Corpus(gold.documents * 3, "plain"), np.tile(right, 3))
    assert thrice == pytest.approx(interval(gold, right), abs=0.015)


def test_folds_that_differ_widen_the_interval():
    gold, numbers = documents(1000, 1), np.arange(1000)
    tally = Tally(gold, tags(np.random.default_rng(0).random(1000) < np.where(numbers % 5, 0.9, 0.4)))
    folds = [numbers[first::5] for first in range(5)]
    assert np.ptp(Jackknife(gold, folds).of_main(tally)) > 4 * np.ptp(Jackknife(gold).of_main(tally))


def test_the_paired_interval_sees_a_small_steady_gain():
    gold, worse = documents(1000, 1), np.random.default_rng(0).random(1000) < 0.5
    better = worse | (np.arange(1000) % 30 == 0)
    gain = score(gold, tags(better)).main - score(gold, tags(worse)).main
    low, high = paired_interval(gold, tags(better), tags(worse))
    assert 0 < low < gain < high < 0.03 < np.ptp(interval(gold, worse))
    assert paired_interval(gold, tags(worse), tags(worse)) == (0, 0)


def test_a_labels_interval_is_wilsons_for_the_spread_of_leaving_out_each_document():
    gold, predicted = noisy_pair(5, sentences=80)
    predicted[:20] = [["O"] * len(row) for row in gold[:20]]  # so that the documents differ
    sentences = [Sentence([f"{n}.{at}" for at in range(len(row))], row) for n, row in enumerate(gold)]
    parts = [slice(start, start + 20) for start in range(0, 80, 20)]
    found = evaluate_predictions(Corpus([sentences[part] for part in parts], "iob2"), predicted)

    def report(left_out):
        kept = (rows[: left_out.start] + rows[left_out.stop :] for rows in (gold, predicted))
        return metrics.classification_report(*kept, output_dict=True, zero_division=0)

    without = list(map(report, parts))
    for label, (low, high) in found.label_intervals.items():
        f1 = found.per_label[label].f1
        variance = 3 / 4 * sum((each[label]["f1-score"] - f1) ** 2 for each in without)
        # Wilson's ends lie t standard errors from the score, by the error that holds at each end.
        t = [abs(end - f1) / (variance * end * (1 - end) / (f1 * (1 - f1))) ** 0.5 for end in (low, high)]
        assert t[0] == pytest.approx(t[1]) and stats.t.ppf(0.975, 3) <= t[0] <= stats.t.ppf(0.975, 2)
