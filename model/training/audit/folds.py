"""The cross-validation folds of an audit: each model's train and test sentences."""

from collections.abc import Mapping
from typing import NamedTuple

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.core.seen import sentence_key
from chaintag.model.evaluation.evidence import answers
from chaintag.model.training.holding_out import (
    ENOUGH_DOCUMENTS,
    Unit,
    document_units,
    sentence_units,
    shuffled,
)

MIN_SENTENCES = 20
_MAX_DOCUMENT_SHARE = 0.5  # of a fold; with a larger one, the folds could not be of one size


class Fold(NamedTuple):
    """Sentences by their numbers. No text is on both sides."""

    train: set[int]
    test: set[int]


class Folds:
    """Over documents where there are enough, since names repeat within one; otherwise over sentences."""

    def __init__(self, corpus: Corpus, count: int, seed: int) -> None:
        self._corpus = corpus
        self._keys = keys = [sentence_key(sentence.tokens) for sentence in corpus.sentences]
        if len(set(keys)) < max(MIN_SENTENCES, count):
            raise ChaintagError(
                f"An audit needs {max(MIN_SENTENCES, count)} different sentences, and the data has "
                f"{len(set(keys))}. Label more."
            )
        units = document_units(corpus, keys)
        self.by_document = (
            corpus.has_context
            and len(units) >= max(ENOUGH_DOCUMENTS, count)
            and max(map(len, units)) <= _MAX_DOCUMENT_SHARE * len(keys) / count
        )
        self._units: list[Unit] = shuffled(units if self.by_document else sentence_units(keys), seed)
        self._answers = [answers(sentence.tags, corpus.has_entities) for sentence in corpus.sentences]
        self.splits = self._deal(count)

    def sample(self, size: int) -> Fold:
        """About `size` sentences to train on, and the others to test on. Samples are nested."""
        train: set[int] = set()
        for unit in self._units:
            if len(train) + len(unit) / 2 <= size:
                train.update(unit)
        return Fold(train, self._others(train))

    def paired(self, predicted: Mapping[int, list[str]]) -> tuple[Corpus, list[list[str]]]:
        """The sentences that have predictions, and those. Copies form one document, so that an interval
        does not take them for further evidence."""
        units = [kept for unit in sorted(self._units) if (kept := [n for n in unit if n in predicted])]
        gold = Corpus([[self._corpus.sentences[n] for n in unit] for unit in units], self._corpus.scheme)
        return gold, [predicted[number] for unit in units for number in unit]

    def _deal(self, count: int) -> list[Fold]:
        """Each unit goes to the fold with the fewest answers, or if it has none, the fewest sentences."""
        folds: list[set[int]] = [set() for _ in range(count)]
        found = [0] * count
        for unit in self._units:
            held = sum(self._answers[number] for number in unit)
            fold = min(range(count), key=lambda each: (found[each] if held else 0, len(folds[each])))
            folds[fold].update(unit)
            found[fold] += held
        return [Fold(self._others(test), test) for test in folds if test]

    def _others(self, numbers: set[int]) -> set[int]:
        """The sentences that are neither these nor copies of them."""
        taken = {self._keys[number] for number in numbers}
        return {number for number, key in enumerate(self._keys) if key not in taken}
