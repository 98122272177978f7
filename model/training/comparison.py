"""Trains several taggers on one split, and sets their scores and speeds side by side."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from chaintag.data_utils.corpus import UNLABELLED, Corpus
from chaintag.model.core.families import abilities, family
from chaintag.model.core.job import TrainingJob
from chaintag.model.core.seen import Seen
from chaintag.model.evaluation import Evaluation, evaluate_predictions, paired_interval
from chaintag.model.evaluation.caveats import advice_lines, caveat_lines, shown_range
from chaintag.model.evaluation.summary import text_table
from chaintag.model.tagging.annotation import best_tags

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Standing:
    """One tagger's result. Scores are fractions; accuracy on no words at all is None."""

    tagger: str
    score: float  # F1 for entities, accuracy for plain tags
    known_accuracy: float | None
    unknown_accuracy: float | None
    training_seconds: float
    tokens_per_second: float
    difference: float  # from the best tagger's score
    interval: tuple[float, float] | None  # 95%, of the difference; None for the best tagger
    score_interval: tuple[float, float]  # 95%
    chose_epoch: bool  # on the data that is scored


@dataclass(frozen=True)
class Comparison:
    metric: str  # "f1" or "accuracy"
    split: str
    best: str
    taggers: list[Standing]
    sentences: int
    # The best tagger's caveats, as an evaluation has them.
    in_train: dict[str, Any] | None = None
    dropped: dict[str, Any] | None = None
    model_labelled: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        head = ["tagger", "F1" if self.metric == "f1" else "accuracy", "95% interval", "known", "unknown"]
        table = text_table(
            [*head, "training s", "tokens/s", "against the best (95%)"], [_cells(row) for row in self.taggers]
        )
        best = next(row for row in self.taggers if row.tagger == self.best)
        flattered = ", ".join(row.tagger for row in self.taggers if row.chose_epoch)
        notes = [
            f"Scored on {self.split}. Known and unknown: accuracy on words in and not in train.",
            "A difference whose interval holds 0 means that this data cannot tell the two taggers apart.",
            *[f"This data chose the epoch of {flattered}, which makes that score a little too high."]
            * bool(flattered),
            *advice_lines(best.score_interval, self.sentences, f"{self.split} data"),
            *(f"{self.best}: {line}" for line in caveat_lines(self.to_json())),
        ]
        return f"{table}\n\n" + "\n".join(notes)


def compare(jobs: Sequence[TrainingJob], gold: Corpus, split: str = "test") -> Comparison:
    """Train each job's tagger, and score it on `gold`. The jobs share their training data."""
    seen = Seen.from_corpus(jobs[0].train)
    runs = [_run(job, gold, seen) for job in jobs]
    best = max((evaluation for evaluation, _, _ in runs), key=lambda evaluation: evaluation.main)
    standings = []
    for job, (own, seconds, speed) in zip(jobs, runs, strict=True):
        known, unknown = (
            part.accuracy if part and part.tokens else None for part in (own.known, own.unknown)
        )
        interval = None if own is best else paired_interval(gold, own.predictions, best.predictions)
        standings.append(
            Standing(
                job.tagger,
                own.main,
                known,
                unknown,
                seconds,
                speed,
                own.main - best.main,
                interval,
                own.interval,
                own.chose_epoch,
            )
        )
    winner = next(standing.tagger for standing in standings if standing.interval is None)
    caveats = {name: value for name, value in best.caveats().items() if name != "chose_epoch"}
    metric = "f1" if gold.has_entities else "accuracy"
    return Comparison(metric, split, winner, standings, best.sentences, **caveats)


def _run(job: TrainingJob, gold: Corpus, seen: Seen) -> tuple[Evaluation, float, float]:
    log.info(f"Training {job.tagger}.")
    if abilities(job.tagger).trains_at_once:
        _warm_up(job)
    started = time.perf_counter()
    tagger = family(job.tagger).train(job)
    seconds = time.perf_counter() - started
    documents = gold.token_documents()
    best_tags(tagger, [documents[0][:2]])  # loads compiled code or traces a graph, once a process
    started = time.perf_counter()
    tagged = best_tags(tagger, documents)
    speed = gold.token_count / (time.perf_counter() - started)
    evaluation = evaluate_predictions(gold, tagged, seen)
    return replace(evaluation, chose_epoch=tagger.chose_epoch and gold is job.dev), seconds, speed


def _warm_up(job: TrainingJob) -> None:
    """Train on one sentence, so that imports and compiling do not count against whichever comes first."""
    labelled = (sentence for sentence in job.train.sentences if UNLABELLED not in sentence.tags)
    if sentence := next(labelled, None):
        tiny = Corpus([[sentence]], job.train.scheme)
        family(job.tagger).train(replace(job, train=tiny, dev=tiny))


def _cells(row: Standing) -> list[str]:
    scores = (row.known_accuracy, row.unknown_accuracy)
    against = "best"
    if row.interval is not None:
        against = "{:+.2f} ({:+.2f} to {:+.2f})".format(*(100 * x for x in (row.difference, *row.interval)))
    return [
        row.tagger,
        f"{100 * row.score:.2f}",
        shown_range(row.score_interval),
        *("-" if score is None else f"{100 * score:.2f}" for score in scores),
        f"{row.training_seconds:.1f}",
        f"{row.tokens_per_second:,.0f}",
        against,
    ]
