"""What an audit found, as data and in the sentences that its summary and its page share."""

from dataclasses import asdict, dataclass
from typing import Any

from chaintag.model.evaluation.analysis import Evaluation
from chaintag.model.evaluation.caveats import advice_lines, caveat_lines
from chaintag.model.training.audit.curve import Lack, Point, Step
from chaintag.model.training.audit.suspects import Suspect

WORTH_DOUBLING = 0.01  # the least gain, of F1 or accuracy
ABOUT_PROBABILITY = (
    "A label's probability is what a model that never saw the sentence gave it. A right label can get "
    "little too, if it is hard or unusual."
)


@dataclass(frozen=True, repr=False)
class Findings:
    tagger: str
    folds: int
    by_document: bool
    scores: Evaluation  # of each sentence's tags from the model that did not learn it
    curve: list[Point]  # the last is of `scores`
    step: Step | None
    lacking: list[Lack]
    suspects: list[Suspect]

    @property
    def measure(self) -> str:
        return "F1" if self.scores.gold.has_entities else "accuracy"

    @property
    def method(self) -> str:
        return (
            f"The {self.tagger} tagger, in {self.folds} folds over "
            f"{'documents' if self.by_document else 'runs of sentences'}. Each model had about "
            f"{self.curve[-1].sentences:,} of the {self.scores.sentences:,} sentences, so one that has them "
            "all should do a little better. The interval allows for that."
        )

    @property
    def notes(self) -> list[str]:
        """What must be said beside the score."""
        scores = self.scores
        return [
            *caveat_lines(scores.caveats()),
            *advice_lines(scores.interval, scores.sentences, "labelled data"),
        ]

    @property
    def advice(self) -> str:
        if self.step is None:
            return "There is too little data for a learning curve. Label more."
        (before, after), (low, high) = self.curve[-2:], self.step.interval
        if low > 0 and self.step.gain >= WORTH_DOUBLING:
            verdict = "Yes."
        elif self.step.gain >= WORTH_DOUBLING and self.curve[0].interval[1] < after.interval[0]:
            verdict = "Probably: the curve rises, though its last step alone could be chance."
        elif self.scores.main == 0:
            verdict = "The model has learned nothing yet."
        else:
            verdict = "Hardly." if high < 2 * WORTH_DOUBLING else "It is too close to call."
        shown_gain = round(100 * after.score, 1) - round(100 * before.score, 1)  # of the points as printed
        return (
            f"{verdict} From {before.sentences:,} to {after.sentences:,} sentences, {self.measure} "
            f"changed by {shown_gain:+.1f} (95% interval {100 * low:+.1f} to {100 * high:+.1f})."
        )

    def to_json(self) -> dict[str, Any]:
        return (
            {"in_train": None, "dropped": None}
            | self.scores.score_record()
            | {
                "tagger": self.tagger,
                "folds": self.folds,
                "folds_over": "documents" if self.by_document else "sentences",
                "learning_curve": [asdict(point) for point in self.curve],
                "last_step": self.step and asdict(self.step),
                "lacking": [asdict(lack) for lack in self.lacking],
                "suspects": [
                    {"rank": rank} | suspect.to_json() for rank, suspect in enumerate(self.suspects, 1)
                ],
            }
        )
