"""The scores that a finished run stores, and the lines in which it prints them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.data_utils.schemes import split_tag
from chaintag.model.evaluation.overlap import overlap_note, stored_scores
from chaintag.model.evaluation.typed_out import score_typed_out
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training.kept_types import kept_types
from chaintag.model.training.label_sets import labels_of, listed

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.core.info import ModelInfo
    from chaintag.model.core.job import TrainingJob

AGREEMENT = "agreement"  # the scores on held-out plain text, with the teacher's tags as the truth

_MEASURES = {"f1": "F1", "precision": "precision", "recall": "recall", "accuracy": "accuracy"}


def final_scores(model: ChainModel, job: TrainingJob, corpora: Mapping[str, Corpus]) -> dict[str, Any]:
    kept = kept_types(job)
    scores = {name: _scores(model, corpus, kept - labels_of(corpus)) for name, corpus in corpora.items()}
    if "dev" in scores and "unscored_types" not in scores["dev"]:
        scores["dev"]["raw_text_f1"] = score_typed_out(model, corpora["dev"]).f1
    return scores


def score_lines(info: ModelInfo) -> Iterator[str]:
    for split, scores in info.provenance.get("teacher", {}).get("scores", {}).items():
        yield f"teacher {split:<4}  {_score_line(scores)}"
    for split, scores in info.scores.items():
        yield f"{'agreement with the teacher' if split == AGREEMENT else split:<4}  {_score_line(scores)}"
        if "raw_text_f1" in scores:
            yield f"      typed out as raw text: F1 {100 * scores['raw_text_f1']:.2f}"
        if "in_train" in scores:
            yield f"      {overlap_note(scores['in_train'])}"
        if "unscored_types" in scores:
            yield f"      not scored, since it labels none: {listed(scores['unscored_types'])}"


def _score_line(scores: Mapping[str, Any]) -> str:
    return "  ".join(
        f"{name} {100 * scores[key]:.2f}" for key, name in _MEASURES.items() if scores[key] is not None
    )


def _scores(model: ChainModel, corpus: Corpus, unscored: Collection[str]) -> dict[str, Any]:
    """An old type that the corpus does not label is neither right nor wrong there."""
    predicted = best_tags(model, corpus.token_documents())
    if not unscored:
        return stored_scores(corpus, predicted, model.seen)
    predicted = [[OUTSIDE if split_tag(tag)[1] in unscored else tag for tag in tags] for tags in predicted]
    return stored_scores(corpus, predicted, model.seen) | {"unscored_types": sorted(unscored)}
