"""How much of the data that is scored was in the training data, and the score on the rest."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from operator import not_
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.seen import Seen, sentence_key
from chaintag.model.evaluation.evidence import answer_count
from chaintag.model.evaluation.intervals import Interval, Jackknife
from chaintag.model.evaluation.scores import Scores, ratio, scores_of
from chaintag.model.evaluation.tally import Tally

MIN_OVERLAP = (
    0.05  # of the entities or the tokens; any two samples of one source share some datelines and greetings
)


@dataclass(frozen=True)
class Overlap:
    sentences: int  # that are in the training data too
    share: float  # of all sentences
    rest: Scores | None  # None if the others hold nothing to score
    rest_interval: Interval | None = None

    def to_json(self) -> dict[str, Any]:
        rest = self.rest and self.rest.to_json() | {"interval": list(self.rest_interval or ())}
        return {"sentences": self.sentences, "share": self.share, "rest": rest}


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
    count = len(repeated.sentences)
    if known == total:
        return Overlap(count, count / len(is_new), None)
    flags = iter(is_new)
    documents = [[sentence for sentence in document if next(flags)] for document in gold.documents]
    rest = Corpus(list(filter(None, documents)), gold.scheme)
    tally = Tally(rest, list(compress(predicted, is_new)), strict)
    return Overlap(count, count / len(is_new), scores_of(tally), Jackknife(rest).of_main(tally))
