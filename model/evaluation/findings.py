"""What an evaluation found, as data."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.model.evaluation.intervals import Interval
from chaintag.model.evaluation.mistakes import Mistake
from chaintag.model.evaluation.overlap import Overlap
from chaintag.model.evaluation.scores import LabelScores, Scores


@dataclass(frozen=True)
class WordScores:
    accuracy: float
    tokens: int


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    tokens: int


@dataclass(frozen=True, repr=False)
class Findings(Scores):
    """Figures that need the training data's words are None where those are not given."""

    strict: bool
    interval: Interval  # 95%, of the main score
    intervals: dict[str, Interval]  # of the overall scores, and of `known` and the three after it
    label_intervals: dict[str, Interval]  # of each label's F1
    known: WordScores | None
    unknown: WordScores | None
    seen_entities: LabelScores | None
    unseen_entities: LabelScores | None
    in_train: Overlap | None  # only where many of the sentences are in the training data
    dropped: dict[str, Any] | None  # the scores with the entities that the reader dropped as missed
    model_labelled: str | None  # by which model, if the data says so
    confusions: list[Confusion]  # the commonest
    unseen_labels: dict[str, int]  # gold labels that the model cannot give, with their support
    unlabelled_tokens: int
    mistakes: list[Mistake]
    gold: Corpus = field(compare=False)
    predictions: list[list[str]]
    chose_epoch: bool = field(default=False, kw_only=True)  # whether training did, on this data

    def mistake_counts(self) -> dict[str, int]:
        return dict(Counter(mistake.kind for mistake in self.mistakes).most_common())

    def caveats(self) -> dict[str, Any]:
        """Those that apply, as `caveat_lines` takes them."""
        found = {
            "in_train": self.in_train and self.in_train.to_json(),
            "dropped": self.dropped,
            "model_labelled": self.model_labelled,
            "chose_epoch": self.chose_epoch,
        }
        return {name: value for name, value in found.items() if value}

    def score_record(self) -> dict[str, Any]:
        """The scores with their intervals and caveats, which quote nothing of the data but its labels."""
        record = super().to_json()
        for label, interval in self.label_intervals.items():
            record["per_label"][label]["interval"] = list(interval)
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        return record | {"interval": list(self.interval), "intervals": intervals} | self.caveats()

    def to_json(self) -> dict[str, Any]:
        groups = {
            name: getattr(self, name) for name in ("known", "unknown", "seen_entities", "unseen_entities")
        }
        return self.score_record() | {
            "strict": self.strict,
            **{name: scores and asdict(scores) for name, scores in groups.items()},
            **{name: self.caveats().get(name) for name in ("in_train", "dropped")},
            "errors": self.mistake_counts(),
            "confusions": [asdict(confusion) for confusion in self.confusions],
            "unseen_labels": self.unseen_labels,
            "unlabelled_tokens": self.unlabelled_tokens,
        }
