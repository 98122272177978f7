"""Precision, recall and F1 of whole entities, as seqeval defines them, and token accuracy."""

from dataclasses import asdict, dataclass
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.scored_spans import is_right
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.evaluation.tally import Tally
from chaintag.model.tagging.annotation import best_tags


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class LabelScores:
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def from_counts(cls, correct: int, predicted: int, gold: int) -> "LabelScores":
        return cls(
            ratio(correct, predicted), ratio(correct, gold), ratio(2 * correct, predicted + gold), gold
        )


@dataclass(frozen=True)
class Scores:
    """Fractions. Plain tags form no spans: they have accuracy, and `per_label` counts their tokens."""

    f1: float | None
    precision: float | None
    recall: float | None
    accuracy: float
    sentences: int
    tokens: int
    per_label: dict[str, LabelScores]

    @property
    def main(self) -> float:
        """F1, or accuracy for plain tags."""
        return self.accuracy if self.f1 is None else self.f1

    def to_json(self) -> dict[str, Any]:
        names = ("f1", "precision", "recall", "accuracy", "sentences", "tokens")
        per_label = {label: asdict(scores) for label, scores in self.per_label.items()}
        return {name: getattr(self, name) for name in names} | {"per_label": per_label}


def score(gold: Corpus, predicted: list[list[str]], strict: bool = False) -> Scores:
    """Scores a list of tags for each gold sentence. With `strict`, only `B-` starts an entity."""
    return scores_of(Tally(gold, predicted, strict))


def scores_of(tally: Tally) -> Scores:
    gold, pairs, counts = tally.gold, tally.tag_pairs, tally.counts()
    overall = LabelScores.from_counts(*counts.sum(axis=0).tolist())
    return Scores(
        f1=overall.f1 if gold.has_entities else None,
        precision=overall.precision if gold.has_entities else None,
        recall=overall.recall if gold.has_entities else None,
        accuracy=ratio(sum(count for pair, count in pairs.items() if is_right(*pair)), pairs.total()),
        sentences=len(gold.sentences),
        tokens=gold.token_count,
        per_label={
            label: LabelScores.from_counts(*row)
            for label, row in zip(tally.labels, counts.tolist(), strict=True)
        },
    )


def score_corpus(model: ChainModel, corpus: Corpus) -> Scores:
    """The scores of a model's own tags for the corpus."""
    return score(corpus, best_tags(model, corpus.token_documents()))
