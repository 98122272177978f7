"""Predictions on held-out sentences: the model's tags, and its probability of the gold tags."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.model.core.windows import split_like, window_batches
from chaintag.model.decoding import ChainScores, segment_probabilities
from chaintag.model.evaluation.mistakes import find_mistakes
from chaintag.model.tagging.inputs import readable
from chaintag.model.training.audit.votes import Relabelling
from chaintag.model.training.holding_out import part_of

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel


class HeldOutPredictions(NamedTuple):
    tags: dict[int, list[str]]  # by the number of the sentence
    gold_probabilities: dict[Relabelling, float]  # the probability of the tags that each would replace

    def tags_in_order(self) -> list[list[str]]:
        return [self.tags[number] for number in range(len(self.tags))]


def predict_held_out(
    model: ChainModel,
    corpus: Corpus,
    numbers: set[int],
    candidates: Mapping[int, list[Relabelling]] | None,
    unscored: Collection[str],
) -> HeldOutPredictions:
    """The tags of these sentences, with gold probabilities for their `candidates` and for each error.

    The model's entities of `unscored` types are dropped.
    """
    predicted: dict[int, list[str]] = {}
    gold_probabilities: dict[Relabelling, float] = {}
    in_order = iter(sorted(numbers))
    for batch in window_batches(map(readable, each) for each in part_of(corpus, numbers).token_documents()):
        states, scores = model.states_and_scores(batch)
        flat = model.tags_of(states)
        tags = split_like(
            (OUTSIDE if tag[2:] in unscored else tag for tag in flat), chain.from_iterable(batch)
        )
        test = list(islice(in_order, len(tags)))
        predicted.update(zip(test, tags, strict=True))
        if candidates is None:
            continue
        changes = [change for number in test for change in candidates.get(number, ())]
        gold = Corpus([[corpus.sentences[number] for number in test]], corpus.scheme)
        for mistake in find_mistakes(gold, tags):
            start, end = mistake.extent
            changes.append(
                Relabelling(test[mistake.sentence], start, end, tuple(tags[mistake.sentence][start:end]))
            )
        row = {number: index for index, number in enumerate(test)}
        segments = [(row[n], start, corpus.sentences[n].tags[start:end]) for n, start, end, _ in changes]
        gold_probabilities.update(zip(changes, _probabilities(model, scores, segments).tolist(), strict=True))
    return HeldOutPredictions(predicted, gold_probabilities)


def _probabilities(
    model: ChainModel, scores: ChainScores, segments: list[tuple[int, int, list[str]]]
) -> np.ndarray:
    """That from `start` on, a sentence has these tags, and that no entity goes on past them."""
    if not segments:
        return np.zeros(0)
    conditions: dict[tuple[str, bool], int] = {}  # (tag, whether the token has it), numbered
    starts, ends, ids = [], [], []
    bounds = scores.sentence_starts.tolist()
    for sentence, start, tags in segments:
        wanted, first = [(tag, True) for tag in tags], bounds[sentence] + start
        if model.info.has_entities and first + len(tags) < bounds[sentence + 1]:
            wanted.append((f"I-{tags[-1][2:]}", False))
        ids += [conditions.setdefault(each, len(conditions)) for each in wanted]
        starts.append(first)
        ends.append(first + len(wanted))
    state_tags = np.array(model.state_tags)
    sets = np.array([(state_tags == tag) == has for tag, has in conditions])
    return segment_probabilities(scores, starts, ends, ids, sets, model.info.temperature)
