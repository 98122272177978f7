"""Ranks the labels that may be wrong, by the held-out model's view and by the same words elsewhere."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from chaintag.data_utils.corpus import OUTSIDE, Corpus, Sentence, Span
from chaintag.model.evaluation.evidence import answer_count
from chaintag.model.training.audit.votes import PhraseVotes, Relabelling, Tally, WordVotes, labelled_spans

MIN_CONFIDENCE = 0.05

# A logistic regression, fitted on large and small corpora with errors of five kinds planted in them. It has
# no term for any one kind of error, since that would favour the kinds that were planted.
_BIAS = -6.3
_SURPRISAL = 0.92  # times -log of the model's probability for the data's tags
_FLOOR = 0.003  # of that probability: no model is as sure as it says
_RARITY = (
    0.85  # times -log of how often the model differs so: one that misses many names proves little by a miss
)
_ANY_OTHER_PLACE = 1.23
# Times log(1 + places), for the change and against it.
_PHRASE, _WORD, _WORD_IN_DOCUMENT = (1.0, 1.18), (0.0, 0.58), (1.13, 1.67)


@dataclass(frozen=True)
class Suspect:
    """The tokens `start` up to `end` of a sentence, with the data's labels and the likelier ones."""

    sentence: Sentence
    number: int  # of the sentence, from 0
    start: int
    end: int
    gold: list[Span]
    predicted: list[Span]
    confidence: float  # that the data is wrong here
    elsewhere: Tally  # the same words, labelled as predicted and as they are here

    @property
    def text(self) -> str:
        return " ".join(self.sentence.tokens[self.start : self.end])

    @property
    def line(self) -> int | None:
        return self.sentence.line(self.start)

    def to_json(self) -> dict[str, Any]:
        sides = {"gold": self.gold, "predicted": self.predicted}
        return {
            "file": self.sentence.file or None,
            "line": self.line,
            "text": self.text,
            **{name: " ".join(span.label for span in spans) or OUTSIDE for name, spans in sides.items()},
            "confidence": round(self.confidence, 6),
            "tokens": self.sentence.tokens,
            **{f"{name}_spans": [span._asdict() for span in spans] for name, spans in sides.items()},
            "elsewhere": {"as_gold": self.elsewhere.kept, "as_predicted": self.elsewhere.changed},
        }


def rank_suspects(
    corpus: Corpus, predicted: list[list[str]], gold_probabilities: Mapping[Relabelling, float]
) -> list[Suspect]:
    """The likeliest first. Of relabellings that share a token, only the likeliest is listed.

    `gold_probabilities` has, for each relabelling, the model's probability of the data's tags there.
    """
    sentences, words, total = corpus.sentences, WordVotes(corpus), answer_count(corpus)
    phrases = PhraseVotes(
        corpus, (tuple(sentences[n].tokens[start:end]) for n, start, end, _ in gold_probabilities)
    )
    sides = {change: _sides(corpus, change) for change in gold_probabilities}
    of_model = (
        each
        for each in gold_probabilities
        if tuple(predicted[each.sentence][each.start : each.end]) == each.tags
    )
    kinds = Counter(_kind(*sides[change]) for change in of_model)
    odds = {
        change: _log_odds(
            gold_probability,
            (kinds[_kind(*sides[change])] + 1) / (total + 1),
            phrases.on(change),
            words.on(change),
        )
        for change, gold_probability in gold_probabilities.items()
    }
    suspects: list[Suspect] = []
    taken: set[tuple[int, int]] = set()
    for change in sorted(odds, key=lambda change: (-odds[change], change)):
        number, start, end, _ = change
        if (confidence := 1 / (1 + math.exp(-odds[change]))) < MIN_CONFIDENCE:
            break
        if taken.isdisjoint(tokens := [(number, at) for at in range(start, end)]):
            taken.update(tokens)
            suspects.append(
                Suspect(sentences[number], number, start, end, *sides[change], confidence, phrases.on(change))
            )
    return suspects


def _sides(corpus: Corpus, change: Relabelling) -> tuple[list[Span], list[Span]]:
    """The entities of the span as they are, and as they would be."""
    number, first, last, tags = change
    gold, other = (
        [
            Span(first + start, first + end, label)
            for start, end, label in labelled_spans(side, corpus.has_entities)
        ]
        for side in (corpus.sentences[number].tags[first:last], list(tags))
    )
    return gold, other


def _kind(gold: list[Span], other: list[Span]) -> tuple[bool, bool, bool]:
    """Tells apart an entity that is added, dropped, given another type or given other bounds."""
    return bool(gold), bool(other), [span.label for span in gold] == [span.label for span in other]


def _log_odds(gold_probability: float, rate: float, phrase: Tally, words: list[tuple[Tally, Tally]]) -> float:
    by_model = -_SURPRISAL * math.log(gold_probability + _FLOOR) - _RARITY * math.log(rate)
    by_phrase = _weighed(phrase, _PHRASE) + _ANY_OTHER_PLACE * bool(phrase.changed)
    by_word = [_weighed(overall, _WORD) + _weighed(nearby, _WORD_IN_DOCUMENT) for overall, nearby in words]
    return _BIAS + by_model + by_phrase + fmean(by_word or [0])


def _weighed(tally: Tally, weights: tuple[float, float]) -> float:
    return weights[0] * math.log1p(tally.changed) - weights[1] * math.log1p(tally.kept)
