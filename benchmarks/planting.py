"""Plants label errors in a corpus."""

import random
from dataclasses import replace
from typing import NamedTuple

from chaintag.data_utils.corpus import OUTSIDE, Corpus, Sentence, Span
from chaintag.data_utils.schemes import to_spans, to_tags

# Each fault, and its weight among those that an entity allows.
USUAL_FAULTS = {"type": 1.0, "drop": 1.0, "cut": 1.0}
ALL_FAULTS = {"type": 1.0, "drop": 1.0, "cut": 0.7, "cut first": 0.3, "extend": 0.35, "invent": 0.35}


class Planted(NamedTuple):
    sentence: int
    start: int
    end: int  # the tokens of the right entity and of the wrong one
    fault: str


def excerpt(corpus: Corpus, sentences: int, seed: int) -> Corpus:
    """Documents that follow one another, from a place that the seed picks."""
    if sentences >= len(corpus.sentences):
        return corpus
    first, documents, count = random.Random(seed).randrange(len(corpus.documents)), [], 0
    for document in corpus.documents[first:] + corpus.documents[:first]:
        documents.append(document)
        if (count := count + len(document)) >= sentences:
            break
    return Corpus(documents, corpus.scheme)


def corrupted(
    corpus: Corpus, seed: int, share: float, faults: dict[str, float]
) -> tuple[Corpus, list[Planted]]:
    """A copy with as many errors as `share` of its entities."""
    generator = random.Random(seed)
    documents = [[replace(each, tags=list(each.tags)) for each in document] for document in corpus.documents]
    copy = Corpus(documents, "iob2")
    entities = [(number, span) for number, each in enumerate(copy.sentences) for span in to_spans(each.tags)]
    types = sorted({span.label for _, span in entities})
    planted = []
    for number, (start, end, label) in generator.sample(entities, round(share * len(entities))):
        tags = copy.sentences[number].tags
        free = [
            at
            for at in (start - 1, end)
            if 0 <= at < len(tags) and corpus.sentences[number].tags[at] == tags[at] == OUTSIDE
        ]
        allowed = {
            "type": len(types) > 1,
            "cut": end - start > 1,
            "cut first": end - start > 1,
            "extend": bool(free),
        }
        names = [name for name in faults if allowed.get(name, True)]
        (fault,) = generator.choices(names, [faults[name] for name in names])
        if fault == "invent":
            number, start = _likely_slip(copy.sentences, corpus.sentences, generator)
            end, tags = start + 1, copy.sentences[number].tags
        elif fault == "type":
            label = generator.choice([other for other in types if other != label])
        elif fault == "extend":
            at = generator.choice(free)
            start, end = min(start, at), max(end, at + 1)
        wrong = (
            []
            if fault == "drop"
            else [Span(int(fault == "cut first"), end - start - (fault == "cut"), label)]
        )
        tags[start:end] = to_tags(wrong, end - start, "iob2")
        planted.append(Planted(number, start, end, fault))
    return copy, planted


def _likely_slip(
    sentences: list[Sentence], originals: list[Sentence], generator: random.Random
) -> tuple[int, int]:
    """A word that a person might take for an entity: a long one, or one with a capital."""
    while True:
        number = generator.randrange(len(sentences))
        at = generator.randrange(len(sentences[number].tokens))
        word, is_free = (
            sentences[number].tokens[at],
            sentences[number].tags[at] == originals[number].tags[at] == OUTSIDE,
        )
        if is_free and generator.random() < (
            1 if at and word.istitle() else 0.15 if len(word) > 5 else 0.001
        ):
            return number, at
