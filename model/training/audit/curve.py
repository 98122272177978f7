"""The learning curve, and what it says of labelling more."""

from dataclasses import dataclass
from statistics import median

from chaintag.model.evaluation.evidence import ENOUGH_ENTITIES
from chaintag.model.evaluation.intervals import Interval, Jackknife
from chaintag.model.evaluation.scores import Scores, scores_of
from chaintag.model.evaluation.tally import Tally

GOOD_F1 = 0.9  # a label that reaches it lacks nothing
CLEAR_GAIN = 0.05  # of one label's F1


@dataclass(frozen=True)
class Point:
    sentences: int  # that each fold's model was given
    score: float
    interval: Interval


@dataclass(frozen=True)
class Step:
    """The curve's last point minus the one before it."""

    gain: float
    interval: Interval
    by_label: dict[str, float]


@dataclass(frozen=True)
class Lack:
    label: str
    examples: int
    f1: float
    gain: float | None  # in the curve's last step


def learning_curve(tallies: dict[int, Tally], jackknife: Jackknife) -> tuple[list[Point], Step | None]:
    """From the cross-validated predictions at each size, the smallest first."""
    scores = [scores_of(tally) for tally in tallies.values()]
    points = [
        Point(size, own.main, jackknife.of_main(tally))
        for (size, tally), own in zip(tallies.items(), scores, strict=True)
    ]
    if len(points) < 2:
        return points, None
    (old, new), (before, after) = scores[-2:], list(tallies.values())[-2:]
    by_label = {
        label: row.f1 - old.per_label[label].f1 for label, row in new.per_label.items() if row.support
    }
    return points, Step(new.main - old.main, jackknife.of_difference(after, before), by_label)


def lacking_examples(scores: Scores, step: Step | None) -> list[Lack]:
    """The labels that are rare, or weak with few examples, or weak and still gaining; the weakest first."""
    lacking, usual = [], median(row.support for row in scores.per_label.values())
    for label, row in scores.per_label.items():
        gain = step.by_label.get(label) if step else None
        would_gain = row.f1 < scores.main and (row.support < usual or (gain or 0) >= CLEAR_GAIN)
        if row.support and row.f1 < GOOD_F1 and (row.support < ENOUGH_ENTITIES or would_gain):
            lacking.append(Lack(label, row.support, row.f1, gain))
    return sorted(lacking, key=lambda lack: (lack.f1, lack.examples))
