"""How well confidence predicts being right: calibration bins, their error, and the Brier score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chaintag.data_utils.corpus import UNLABELLED, Corpus
from chaintag.data_utils.schemes import to_spans
from chaintag.data_utils.scored_spans import span_pair

if TYPE_CHECKING:
    from chaintag.model.tagging.annotation import TaggedSentence

BINS = 10


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    answers: int


@dataclass(frozen=True)
class Reliability:
    bins: list[Bin]  # of equal mass
    calibration_error: float  # the mean gap between a bin's confidence and its accuracy
    brier: float
    constant_brier: float  # of always answering with the overall accuracy


def correctness(
    gold: list[list[str]], predicted: list[list[str]], has_entities: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which predicted entities (or plain tags) count, `?` aside, and which of those are right."""
    counted, right = [], []
    for gold_tags, tags in zip(gold, predicted, strict=True):
        if tags == gold_tags:  # most sentences, and nothing in them is `?`
            answers = [True] * len(to_spans(tags) if has_entities else tags)
            counted += answers
            right += answers
        elif has_entities:
            expected, found = map(set, span_pair(gold_tags, tags))
            spans = to_spans(tags)
            counted += [span in found for span in spans]
            right += [span in expected for span in spans]
        else:
            counted += [tag != UNLABELLED for tag in gold_tags]
            right += [tag == gold_tag for tag, gold_tag in zip(tags, gold_tags, strict=True)]
    mask = np.array(counted, bool)
    return mask, np.array(right, bool)[mask]


def reliability(gold: Corpus, tagged: list[TaggedSentence]) -> Reliability | None:
    """Of entity confidence, or of token confidence for plain tags. None if nothing was predicted."""
    counted, right = correctness(
        [s.tags for s in gold.sentences], [s.tags for s in tagged], gold.has_entities
    )
    if not len(right):
        return None
    if gold.has_entities:
        confidence = np.array([entity.confidence for s in tagged for entity in s.entities])[counted]
    else:
        confidence = np.array([value for s in tagged for value in s.confidence])[counted]
    parts = np.array_split(np.argsort(confidence, kind="stable"), min(BINS, len(right)))
    bins = [Bin(float(confidence[part].mean()), float(right[part].mean()), len(part)) for part in parts]
    return Reliability(
        bins,
        calibration_error=sum(abs(b.confidence - b.accuracy) * b.answers for b in bins) / len(right),
        brier=float(np.mean((confidence - right) ** 2)),
        constant_brier=float(right.var()),
    )
