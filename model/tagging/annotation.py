"""Tagged sentences with their entities, character offsets and confidences."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chaintag.errors import ChaintagError
from chaintag.model.core.windows import split_like, window_batches
from chaintag.model.tagging.confidence import Prediction, batch_confidence
from chaintag.model.tagging.inputs import readable
from chaintag.model.tagging.tokenized import TokenizedSentence

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel, Document

MAX_NBEST = 100
DIGITS = 6  # of a confidence: float32 scores hold no more


class Entity(NamedTuple):
    """`start` and `end` are half-open character offsets: `input[start:end] == text`."""

    text: str
    label: str
    start: int
    end: int
    confidence: float


class TagSequence(NamedTuple):
    tags: list[str]
    probability: float


@dataclass(slots=True)
class TaggedSentence:
    tokens: list[str]
    tags: list[str]
    confidence: list[float] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    offsets: list[tuple[int, int]] = field(default_factory=list)
    nbest: list[TagSequence] | None = None
    document: int | None = field(default=None, compare=False)  # from uncertain and tag_file: which, from 0

    def to_json(self) -> dict[str, Any]:
        """The record that `chaintag tag --output-format jsonl` writes."""
        record: dict[str, Any] = {
            "tokens": self.tokens,
            "tags": self.tags,
            "confidence": self.confidence,
            "entities": [entity._asdict() for entity in self.entities],
            "offsets": list(map(list, self.offsets)),
        }
        if self.nbest is not None:
            record["nbest"] = [sequence._asdict() for sequence in self.nbest]
        return record


def check_nbest(nbest: int) -> None:
    if not isinstance(nbest, Integral) or not 0 <= nbest <= MAX_NBEST:
        raise ChaintagError(f"nbest is a whole number from 0 to {MAX_NBEST}, not {nbest!r}.")


def best_tags(model: ChainModel, documents: Sequence[Document]) -> list[list[str]]:
    """The tags of each sentence of all the documents, in one list."""
    tags: list[str] = []
    for batch in window_batches(filter(None, document) for document in documents):
        tags += model.tags_of(model.best_states(_readable(batch)))
    return split_like(tags, (sentence for document in documents for sentence in document))


def annotate(
    tagger: ChainModel, documents: Sequence[Sequence[TokenizedSentence]], nbest: int = 0
) -> list[list[TaggedSentence]]:
    check_nbest(nbest)
    batches = window_batches(filter(None, document) for document in documents)
    tagged = chain.from_iterable(_annotate_batch(tagger, batch, int(nbest)) for batch in batches)
    return [
        [
            next(tagged) if sentence else TaggedSentence([], [], nbest=[] if nbest else None)
            for sentence in document
        ]
        for document in documents
    ]


def _annotate_batch(
    model: ChainModel, batch: list[list[TokenizedSentence]], nbest: int
) -> Iterable[TaggedSentence]:
    documents = [[sentence.tokens for sentence in window] for window in batch]
    if nbest:
        prediction = Prediction(model, _readable(documents))
        found = prediction.with_confidence(model.info.temperature)
    else:
        found = batch_confidence(model, _readable(documents))
    sentences = list(chain.from_iterable(batch))
    bounds = list(accumulate(map(len, chain.from_iterable(documents)), initial=0))
    tags, confidence = found.tags, _rounded(found.confidence)
    tagged = [
        TaggedSentence(
            sentence.written_tokens(), tags[start:end], confidence[start:end], [], sentence.offsets
        )
        for sentence, (start, end) in zip(sentences, pairwise(bounds), strict=True)
    ]
    owner = 0
    for first, stop, probability in zip(
        found.entity_starts.tolist(),
        found.entity_ends.tolist(),
        _rounded(found.entity_confidence),
        strict=True,
    ):
        owner = bisect(bounds, first, owner) - 1
        sentence, before = sentences[owner], bounds[owner]
        start, end = sentence.offsets[first - before][0], sentence.offsets[stop - before - 1][1]
        entity = Entity(sentence.text_between(start, end), tags[first][2:], start, end, probability)
        tagged[owner].entities.append(entity)
    if nbest:
        for result, sequences in zip(
            tagged, prediction.best_sequences(nbest, model.info.temperature), strict=True
        ):
            result.nbest = [TagSequence(*sequence) for sequence in sequences]
    return tagged


def _readable(documents: Sequence[Document]) -> Sequence[Document]:
    """One look at all the tokens is enough for nearly every batch."""
    text = ["".join(chain.from_iterable(chain.from_iterable(documents)))]
    return documents if readable(text) is text else [list(map(readable, each)) for each in documents]


def _rounded(probabilities: np.ndarray) -> list[float]:
    return probabilities.astype(np.float64).round(DIGITS).tolist()
