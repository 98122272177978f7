"""Fits the temperature that makes a tagger's confidence match how often it is right.

All scores are divided by it, so the order of paths, and with it every tag, stays the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.windows import window_batches
from chaintag.model.evaluation.evidence import can_choose_on
from chaintag.model.evaluation.reliability import correctness

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

LOWEST, HIGHEST = 0.2, 10.0
MOST_BATCHES = 2  # one number needs no more data than this


def fit_temperature(tagger: ChainModel, dev: Corpus) -> float:
    """Minimises the log loss of "this entity is right" on dev; for plain tags, of "this tag is right"."""
    if not can_choose_on(dev):
        return 1.0
    from scipy.optimize import minimize_scalar

    from chaintag.model.tagging.confidence import Prediction

    gold_tags = (sentence.tags for sentence in dev.sentences)
    judged = []
    for batch in islice(window_batches(dev.token_documents()), MOST_BATCHES):
        prediction = Prediction(tagger, batch)
        gold = list(islice(gold_tags, len(prediction.tags)))
        judged.append((prediction, *correctness(gold, prediction.tags, dev.has_entities)))
    if not any(len(right) for _, _, right in judged):
        return 1.0

    def losses(temperature: float) -> Iterator[float]:
        for prediction, counted, right in judged:
            of_tokens, of_entities = prediction.probabilities(temperature)
            confidence = (of_entities if dev.has_entities else of_tokens)[counted]
            yield -np.log(np.where(right, confidence, 1 - confidence) + 1e-9).sum()

    # A pull towards 1, worth a few examples, keeps a small or flawless dev set from giving an extreme.
    best = minimize_scalar(
        lambda log: sum(losses(np.exp(log))) + 2 * log**2,
        bounds=np.log([LOWEST, HIGHEST]),
        method="bounded",
        options={"xatol": 0.02},
    )
    return round(float(np.exp(best.x)), 3)
