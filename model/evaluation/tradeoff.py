"""The trade-off between precision and recall, at each threshold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.data_utils.scored_spans import gold_spans
from chaintag.model.core.chain_model import ChainModel, Document
from chaintag.model.core.windows import split_like, window_batches
from chaintag.model.evaluation.analysis import Evaluation
from chaintag.model.evaluation.scores import ratio, score
from chaintag.model.tagging.inputs import readable
from chaintag.model.tagging.threshold import ThresholdModel

THRESHOLDS = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01)


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float | None  # None is the best path
    precision: float | None
    recall: float | None
    f1: float | None
    masked: float  # of the gold entities, those whose every token is in an entity of any type
    masked_by_label: dict[str, float]
    other_tokens_masked: float  # of the tokens outside gold entities


@dataclass(frozen=True, repr=False)
class ThresholdEvaluation(Evaluation):
    """The findings at one threshold, and the main ones at others."""

    threshold: float
    trade: list[OperatingPoint]

    def __repr__(self) -> str:
        from chaintag.model.evaluation.summary import text_table

        head = ["threshold", "precision", "recall", "F1", "entities masked", "other tokens masked"]
        rows = [
            [
                "none"
                if point.threshold is None
                else f"{point.threshold:g}" + " *" * (point.threshold == self.threshold),
                *(
                    f"{100 * (value or 0):.2f}"
                    for value in (
                        point.precision,
                        point.recall,
                        point.f1,
                        point.masked,
                        point.other_tokens_masked,
                    )
                ),
            ]
            for point in self.trade
        ]
        return f"{super().__repr__()}\n\nBy threshold (* is the one scored above)\n{text_table(head, rows)}"

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"threshold": self.threshold, "trade": list(map(asdict, self.trade))}


def tags_by_threshold(
    model: ChainModel, documents: Sequence[Document], threshold: float
) -> dict[float | None, list[list[str]]]:
    """Each sentence's tags on the best path, and at each threshold from high to low. The model runs once."""
    decoder = ThresholdModel(model, threshold)
    thresholds = sorted({*THRESHOLDS, float(threshold)}, reverse=True)
    tags: dict[float | None, list[str]] = {each: [] for each in (None, *thresholds)}
    for batch in window_batches(map(readable, document) for document in documents):
        for found, states in zip(tags.values(), decoder.states_by_threshold(batch, thresholds), strict=True):
            found += model.tags_of(states)
    return {each: split_like(found, chain.from_iterable(documents)) for each, found in tags.items()}


def with_tradeoff(
    evaluation: Evaluation, threshold: float, tags: dict[float | None, list[list[str]]]
) -> ThresholdEvaluation:
    trade = [_point(each, evaluation.gold, found, evaluation.strict) for each, found in tags.items()]
    return ThresholdEvaluation(**vars(evaluation), threshold=float(threshold), trade=trade)


def _point(threshold: float | None, gold: Corpus, predicted: list[list[str]], strict: bool) -> OperatingPoint:
    hidden: dict[str, list[bool]] = {}
    others: list[bool] = []
    for sentence, tags in zip(gold.sentences, predicted, strict=True):
        for start, end, label in gold_spans(sentence.tags):
            hidden.setdefault(label, []).append(OUTSIDE not in tags[start:end])
        others += [tag != OUTSIDE for right, tag in zip(sentence.tags, tags, strict=True) if right == OUTSIDE]
    scores = score(gold, predicted, strict)
    return OperatingPoint(
        threshold,
        scores.precision,
        scores.recall,
        scores.f1,
        masked=_share(list(chain.from_iterable(hidden.values()))),
        masked_by_label={label: _share(hidden[label]) for label in sorted(hidden)},
        other_tokens_masked=_share(others),
    )


def _share(flags: list[bool]) -> float:
    return ratio(sum(flags), len(flags))
