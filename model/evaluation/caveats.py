"""What must be said beside a score, as JSON and in the lines that every command prints from that JSON."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from chaintag.data_utils.model_labels import agreement_note
from chaintag.model.evaluation.intervals import Jackknife, measure_counts
from chaintag.model.evaluation.scores import LabelScores
from chaintag.model.evaluation.tally import GOLD, Tally
from chaintag.wording import counted

WIDE = 0.1  # an interval of more than 5 points either way
MEASURES = {"f1": "F1", "precision": "precision", "recall": "recall", "accuracy": "accuracy"}
CHOSE_EPOCH = "This data chose the epoch, so its score is a little too high."

Record = Mapping[str, Any]


def with_dropped(tally: Tally, jackknife: Jackknife) -> dict[str, Any] | None:
    """The scores if the entities that the reader had to drop count as missed. None if it dropped none."""
    counts = [sentence.dropped for sentence in tally.gold.sentences]
    if not (dropped := sum(counts)):
        return None
    sentence = np.append(tally.sentence, np.repeat(np.arange(len(counts)), counts))
    kind = np.append(tally.kind, [GOLD] * dropped)
    scores = LabelScores.from_counts(*np.bincount(kind).tolist())
    interval = list(jackknife.interval(measure_counts(sentence, kind)))
    return {
        "entities": dropped,
        "of": scores.support,
        "f1": scores.f1,
        "recall": scores.recall,
        "interval": interval,
    }


def caveat_lines(record: Record) -> list[str]:
    """For a record of scores, such as `Evaluation.to_json` gives. An earlier release's lacks some keys."""
    notes: dict[str, Callable[[Any], str]] = {
        "chose_epoch": lambda _: CHOSE_EPOCH,
        "dropped": _dropped_note,
        "model_labelled": agreement_note,
        "in_train": overlap_note,
    }
    return [note(record[key]) for key, note in notes.items() if record.get(key)]


def intervals_line(record: Record) -> str:
    intervals = record["intervals"]
    named = [f"{name} {shown_range(intervals[key])}" for key, name in MEASURES.items() if key in intervals]
    return f"95% interval{'s' * (len(named) > 1)}: {', '.join(named)}"


def advice_lines(interval: Sequence[float], sentences: int, data: str = "data") -> list[str]:
    """How much data would narrow a wide interval, whose width falls as the square root of the size."""
    if (width := interval[1] - interval[0]) <= WIDE:
        return []
    more = sentences * ((width / WIDE) ** 2 - 1)
    step = max(10 ** math.floor(math.log10(more)), 10)
    return [
        f"The interval is wide. To narrow it to about ±{50 * WIDE:.0f}, add some "
        f"{math.ceil(more / step) * step:,} sentences to the {data}."
    ]


def overlap_note(overlap: Record) -> str:
    """From `Overlap.to_json`."""
    count, rest = overlap["sentences"], overlap["rest"]
    note = (
        f"{counted(count, 'sentence')} ({overlap['share']:.0%}) {'is' if count == 1 else 'are'} "
        "in the training data too"
    )
    if rest is None:
        return f"{note}, so this score says nothing of new text."
    name, value = ("Accuracy", rest["accuracy"]) if rest["f1"] is None else ("F1", rest["f1"])
    return f"{note}. {name} on the other {rest['sentences']:,}: {with_interval(value, rest.get('interval'))}."


def with_interval(score: float, interval: Sequence[float] | None) -> str:
    return f"{100 * score:.2f}" + (f" (95% interval {shown_range(interval)})" if interval else "")


def shown_range(interval: Sequence[float]) -> str:
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def _dropped_note(dropped: Record) -> str:
    return (
        f"The reader dropped {dropped['entities']:,} of {dropped['of']:,} gold entities, as overlapping or "
        f"discontinuous. With those as missed: recall {100 * dropped['recall']:.2f}, "
        f"F1 {with_interval(dropped['f1'], dropped['interval'])}."
    )
