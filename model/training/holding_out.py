"""Holds a dev set out of a corpus, so that it differs from the rest as new text would."""

import math
import random
from collections import Counter
from collections.abc import Collection, Container
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.scored_spans import gold_spans
from chaintag.errors import ChaintagError
from chaintag.model.evaluation.evidence import answers, enough_answers
from chaintag.model.evaluation.units import LONG_RUN, Unit, Units, numbered

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 0.2
_SLACK = 0.25  # whole documents and runs miss a share by up to this much of it
_NEARLY = 0.85  # of a share: one more unit would take dev farther from it


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Train and dev."""
    return parted(corpus, dev_numbers(corpus, seed))


def dev_numbers(corpus: Corpus, seed: int) -> set[int]:
    """Whole documents, or else long runs, with their share of the sentences and of the entities.

    The share grows to `MOST_HELD_OUT` if that makes dev large enough to choose on. Runs get shorter, and
    then documents are cut, only where no dev set can be made otherwise.
    """
    if (count := len(corpus.sentences)) < 2:
        raise ChaintagError("--train has one sentence, so none can be held out. Add more, or give --dev.")
    quota, units = _Quota(corpus), Units(corpus)
    size = min(HELD_OUT_SHARE / 2 * len(set(units.keys)), LONG_RUN)
    attempts = []
    for longest in (math.inf, 1) if corpus.has_context else (1,):
        for each in (size, size / 4, 1):
            attempts.append(quota.fill(shuffled(units.without_shared(units.runs(each, longest)), seed)))
            if quota.is_met(attempts[-1]):
                return set(attempts[-1])
    # Without any, there are a few sentences over and over: the score will say so.
    return set(max(attempts, key=len) or shuffled(range(count), seed)[: quota.sentences])


def parted(corpus: Corpus, held_out: set[int]) -> tuple[Corpus, Corpus]:
    return part_of(corpus, set(range(len(corpus.sentences))) - held_out), part_of(corpus, held_out)


def part_of(corpus: Corpus, numbers: Container[int]) -> Corpus:
    """The sentences with these numbers, in their order and their documents."""
    documents = [
        [corpus.sentences[number] for number in document if number in numbers]
        for document in numbered(corpus)
    ]
    return Corpus([document for document in documents if document], corpus.scheme)


def shuffled(items: Collection[Any], seed: int) -> list[Any]:
    # Python keeps the sequence of `random()` across versions, and promises that of `shuffle` to nobody.
    generator = random.Random(seed)
    return sorted(items, key=lambda _: generator.random())


class _Quota:
    """How many sentences and answers dev should get. Half of each entity type stays in train."""

    def __init__(self, corpus: Corpus) -> None:
        sentences, has_entities = corpus.sentences, corpus.has_entities
        self._answers = [answers(sentence.tags, has_entities) for sentence in sentences]
        self._types = [
            [span.label for span in gold_spans(each.tags)] if has_entities else [] for each in sentences
        ]
        total, enough = sum(self._answers), enough_answers(has_entities)
        share = max(HELD_OUT_SHARE, enough / total) if enough <= MOST_HELD_OUT * total else HELD_OUT_SHARE
        self.sentences = max(1, round(share * len(sentences)))
        self.answers = max(round(_NEARLY * share * total), enough * (enough <= MOST_HELD_OUT * total))
        self._most_sentences = (1 + _SLACK) * MOST_HELD_OUT * len(sentences)
        self._most_answers = (1 + _SLACK) * MOST_HELD_OUT * total + 2

    def is_met(self, chosen: Unit) -> bool:
        return len(chosen) >= (1 - _SLACK) * self.sentences and self._found(chosen) >= self.answers // 2

    def fill(self, units: list[Unit]) -> Unit:
        """The first units that fit. Dev grows well past its share only if the units are too large for it."""
        chosen = self._take(units, (1 + _SLACK) * self.sentences)
        is_short = not self.is_met(chosen) or self._found(chosen) < self.answers
        return self._take(units, max(self._most_sentences, 1)) if is_short else chosen

    def _take(self, units: list[Unit], most_sentences: float) -> Unit:
        spare = Counter({label: n // 2 for label, n in self._labels(range(len(self._types))).items()})
        chosen: Unit = []
        found = 0
        for unit in units:
            if len(chosen) >= _NEARLY * self.sentences and found >= self.answers:
                break
            count = self._found(unit)
            if len(chosen) + len(unit) > most_sentences or found + count > self._most_answers:
                continue
            types = self._labels(unit)
            if all(spare[label] >= types[label] for label in types) and (
                count or len(chosen) < self.sentences
            ):
                chosen += unit
                found += count
                spare.subtract(types)
        return chosen

    def _found(self, numbers: Unit) -> int:
        return sum(self._answers[number] for number in numbers)

    def _labels(self, numbers: Collection[int]) -> Counter[str]:
        return Counter(label for number in numbers for label in self._types[number])
