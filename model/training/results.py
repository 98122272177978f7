"""The scores that a finished run stores, and the lines in which it prints them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.data_utils.schemes import split_tag
from chaintag.model.evaluation.analysis import evaluate_predictions
from chaintag.model.evaluation.caveats import (
    MEASURES,
    advice_lines,
    caveat_lines,
    intervals_line,
    with_interval,
)
from chaintag.model.evaluation.intervals import Jackknife, measure_counts
from chaintag.model.evaluation.scores import ratio
from chaintag.model.evaluation.typed_out import typed_out_entries
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training.holding_out import HELD_OUT_SHARE
from chaintag.model.training.kept_types import kept_types
from chaintag.model.training.label_sets import labels_of, listed

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.core.info import ModelInfo
    from chaintag.model.core.job import TrainingJob

AGREEMENT = "agreement"  # the scores on held-out plain text, with the teacher's tags as the truth

_INDENT = " " * 6
_TRY_AUDIT = "The interval is wide, since dev is small. `chaintag audit` scores on all of the labelled data."


def final_scores(model: ChainModel, job: TrainingJob, corpora: Mapping[str, Corpus]) -> dict[str, Any]:
    kept = kept_types(job)
    scores = {name: _scores(model, corpus, kept - labels_of(corpus)) for name, corpus in corpora.items()}
    for name in (name for name in scores if model.chose_epoch and corpora[name] is job.dev):
        scores[name]["chose_epoch"] = True
    if "dev" in scores and "unscored_types" not in scores["dev"]:
        counts = measure_counts(*typed_out_entries(model, corpora["dev"]))
        scores["dev"]["raw_text_f1"] = ratio(float(counts.right.sum()), float(counts.tried.sum()))
        scores["dev"]["intervals"]["raw_text_f1"] = list(Jackknife(corpora["dev"]).interval(counts))
    return scores


def score_lines(info: ModelInfo) -> Iterator[str]:
    """A line for each split that starts with its name and holds only its scores. The rest is indented."""
    for split, scores in info.provenance.get("teacher", {}).get("scores", {}).items():
        yield f"teacher {split:<4}  {_score_line(scores)}"
        yield from (_INDENT + line for line in _notes(scores))
    for split, scores in info.scores.items():
        yield f"{'agreement with the teacher' if split == AGREEMENT else split:<4}  {_score_line(scores)}"
        yield from (_INDENT + line for line in _notes(scores))
    yield from (_INDENT + line for line in _advice(info))


def _score_line(scores: Mapping[str, Any]) -> str:
    return "  ".join(
        f"{name} {100 * scores[key]:.2f}" for key, name in MEASURES.items() if scores[key] is not None
    )


def _notes(scores: Mapping[str, Any]) -> Iterator[str]:
    yield intervals_line(scores)
    if "raw_text_f1" in scores:
        interval = scores["intervals"]["raw_text_f1"]
        yield f"typed out as raw text: F1 {with_interval(scores['raw_text_f1'], interval)}"
    yield from caveat_lines(scores)
    if "unscored_types" in scores:
        yield f"not scored, since it labels none: {listed(scores['unscored_types'])}"


def _advice(info: ModelInfo) -> list[str]:
    """On the score that a user would go by."""
    split = next(name for name in ("test", "dev", AGREEMENT) if name in info.scores)
    scores, data = info.scores[split], f"{split} data"
    if split == AGREEMENT:
        return advice_lines(scores["interval"], round(scores["sentences"] / HELD_OUT_SHARE), "plain text")
    lines = advice_lines(scores["interval"], scores["sentences"], data)
    is_held_out = "held_out" in info.data.get(split, {})
    # An audit takes no plain text, so it says nothing of a student.
    if lines and is_held_out and "teacher" in info.provenance:
        return advice_lines(scores["interval"], scores["sentences"], "labelled data, as --dev or --test")
    return [_TRY_AUDIT] if lines and is_held_out else lines


def _scores(model: ChainModel, corpus: Corpus, unscored: Collection[str]) -> dict[str, Any]:
    """An old type that the corpus does not label is neither right nor wrong there."""
    predicted = best_tags(model, corpus.token_documents())
    if not unscored:
        return evaluate_predictions(corpus, predicted, model.seen).score_record()
    predicted = [[OUTSIDE if split_tag(tag)[1] in unscored else tag for tag in tags] for tags in predicted]
    record = evaluate_predictions(corpus, predicted, model.seen).score_record()
    return record | {"unscored_types": sorted(unscored)}
