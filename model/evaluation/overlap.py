"""How much of the data that is scored was in the training data, and the score on the rest."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from operator import not_
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.seen import Seen, sentence_key
from chaintag.model.evaluation.evidence import answer_count
from chaintag.model.evaluation.scores import Scores, ratio, score
from chaintag.wording import counted

MIN_OVERLAP = (
    0.05  # of the entities or the tokens; any two samples of one source share some datelines and greetings
)


@dataclass(frozen=True)
class Overlap:
    sentences: int  # that are in the training data too
    share: float  # of all sentences
    rest: Scores | None  # None if the others hold nothing to score

    def to_json(self) -> dict[str, Any]:
        return {"sentences": self.sentences, "share": self.share, "rest": self.rest and self.rest.to_json()}


def find_overlap(
    gold: Corpus, predicted: list[list[str]], seen: Seen | None, strict: bool = False
) -> Overlap | None:
    """None unless much of `gold` was trained on."""
    if seen is None or not (trained_on := seen.sentences):
        return None
    is_new = [sentence_key(sentence.tokens) not in trained_on for sentence in gold.sentences]
    if all(is_new):
        return None
    repeated = Corpus([list(compress(gold.sentences, map(not_, is_new)))], gold.scheme)
    known, total = answer_count(repeated), answer_count(gold)
    if max(ratio(known, total), repeated.token_count / gold.token_count) < MIN_OVERLAP:
        return None
    rest = Corpus([list(compress(gold.sentences, is_new))], gold.scheme)
    scores = score(rest, list(compress(predicted, is_new)), strict) if known < total else None
    return Overlap(len(repeated.sentences), len(repeated.sentences) / len(is_new), scores)


def stored_scores(corpus: Corpus, tags: list[list[str]], seen: Seen | None) -> dict[str, Any]:
    """What a model's record says of its dev or test data."""
    overlap = find_overlap(corpus, tags, seen)
    return score(corpus, tags).to_json() | ({"in_train": overlap.to_json()} if overlap else {})


def overlap_note(overlap: dict[str, Any]) -> str:
    """The words that go beside a score, from `Overlap.to_json`."""
    count, rest = overlap["sentences"], overlap["rest"]
    note = (
        f"{counted(count, 'sentence')} ({overlap['share']:.0%}) {'is' if count == 1 else 'are'} "
        "in the training data too"
    )
    if rest is None:
        return f"{note}, so this score says nothing of new text."
    name, value = ("Accuracy", rest["accuracy"]) if rest["f1"] is None else ("F1", rest["f1"])
    return f"{note}. {name} on the other {rest['sentences']:,}: {100 * value:.2f}."
