"""Ranks the labels that may be wrong, by the held-out model's view and by the same words elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, Corpus, Sentence, Span
from chaintag.model.evaluation.mistakes import WRONG_BOUNDARY, WRONG_TAG, WRONG_TYPE
from chaintag.model.evaluation.quoting import as_written, record_id
from chaintag.model.training.audit.predictions import Opinion
from chaintag.model.training.audit.signals import SIGNALS, edit_of, signals
from chaintag.model.training.audit.votes import PhraseVotes, Relabelling, Tally, labelled_spans

MIN_CONFIDENCE = 0.05
_KINDS = {"add": "missing entity", "remove": "no entity", "retype": WRONG_TYPE}
ENTITY_KINDS = (*_KINDS.values(), WRONG_BOUNDARY)

# A logistic regression on corpora with planted errors. `python -m benchmarks.audit --fit` prints these.
WEIGHTS = {
    "add": -3.4,
    "remove": -8.22,
    "retype": -4.45,
    "lengthen": -3.94,
    "shorten": -6.15,
    "label_probability": -0.66,
    "suggestion_probability": 0.3,
    "tokens": -0.85,
    "tokens_in_or_out": 1.12,
    "phrase_anywhere": 0.95,
    "phrase_for": 0.98,
    "phrase_against": -1.37,
    "document_for": 0.51,
    "document_against": -0.23,
    "word": 0.18,
    "shape": 0.02,
    "word_before": 0.21,
    "word_after": 0.22,
}


@dataclass(frozen=True)
class Suspect:
    """The tokens `start` up to `end` of a sentence, with the data's labels and the likelier ones."""

    sentence: Sentence
    number: int  # of the sentence, from 0
    start: int
    end: int
    gold: list[Span]
    predicted: list[Span]
    kind: str
    confidence: (
        float  # the ranking's score. It is a probability only where errors are as common as were planted
    )
    label_probability: float  # by the held-out model
    elsewhere: Tally  # the same words, labelled as predicted and as they are here

    @property
    def text(self) -> str:
        return as_written(self.sentence, self.start, self.end)

    @property
    def shown_probability(self) -> str:
        probability = self.label_probability
        return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"

    def to_json(self) -> dict[str, Any]:
        sides = {"gold": self.gold, "predicted": self.predicted}
        return {
            "file": self.sentence.file or None,
            "line": self.sentence.line(self.start),
            "record": self.sentence.record_number or None,
            "id": record_id(self.sentence),
            "text": self.text,
            "kind": self.kind,
            **{name: " ".join(span.label for span in spans) or OUTSIDE for name, spans in sides.items()},
            "confidence": round(self.confidence, 6),
            "label_probability": round(self.label_probability, 6),
            "tokens": self.sentence.tokens,
            **{f"{name}_spans": [span._asdict() for span in spans] for name, spans in sides.items()},
            "elsewhere": {"as_gold": self.elsewhere.kept, "as_predicted": self.elsewhere.changed},
        }


def rank_suspects(
    corpus: Corpus, opinions: Mapping[Relabelling, Opinion], weights: Mapping[str, float] = WEIGHTS
) -> list[Suspect]:
    """The likeliest first. Of relabellings that share a token, only the likeliest is listed."""
    phrases = phrase_votes(corpus, opinions)
    odds = signals(corpus, opinions, phrases) @ [weights[name] for name in SIGNALS]
    suspects: list[Suspect] = []
    taken: set[tuple[int, int]] = set()
    for doubt, change in sorted(zip((-odds).tolist(), opinions, strict=True)):
        number, start, end, tags = change
        if (confidence := float(1 / (1 + np.exp(doubt)))) < MIN_CONFIDENCE:
            break
        if taken.isdisjoint(tokens := [(number, at) for at in range(start, end)]):
            taken.update(tokens)
            sentence = corpus.sentences[number]
            edit = edit_of(sentence.tags[start:end], tags, corpus.has_entities)
            kind = _KINDS.get(edit, WRONG_BOUNDARY) if corpus.has_entities else WRONG_TAG
            gold, other = _sides(corpus, change)
            figures = confidence, opinions[change].gold, phrases.on(change)
            suspects.append(Suspect(sentence, number, start, end, gold, other, kind, *figures))
    return suspects


def phrase_votes(corpus: Corpus, changes: Mapping[Relabelling, Opinion]) -> PhraseVotes:
    return PhraseVotes(corpus, (tuple(corpus.sentences[n].tokens[start:end]) for n, start, end, _ in changes))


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
