"""Parts a corpus into data to learn from and data to score, so that no text is on both sides."""

import random
from collections import Counter
from collections.abc import Collection, Container
from typing import Any

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.scored_spans import gold_spans
from chaintag.errors import ChaintagError
from chaintag.model.core.seen import sentence_key
from chaintag.model.evaluation.evidence import answer_count, answers, enough_answers

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 0.2
ENOUGH_DOCUMENTS = 20
_SLACK = 0.25  # whole documents miss a share by up to this much of it

Unit = list[int]  # the numbers of sentences that stay together


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Train and dev, which has its share of the sentences and of the entities.

    Dev takes whole documents where there are enough, since names repeat within one. The share grows to
    `MOST_HELD_OUT` if that makes dev large enough to choose on.
    """
    sentences, total, enough = corpus.sentences, answer_count(corpus), enough_answers(corpus.has_entities)
    share = max(HELD_OUT_SHARE, enough / total) if enough <= MOST_HELD_OUT * total else HELD_OUT_SHARE
    keys = [sentence_key(sentence.tokens) for sentence in sentences]
    chosen: Unit = []
    if corpus.has_context and len(units := document_units(corpus, keys)) >= ENOUGH_DOCUMENTS:
        chosen = _take(corpus, shuffled(_without_shared(units, keys), seed), share)
    if len(chosen) < (1 - _SLACK) * share * len(sentences):
        units = shuffled(sentence_units(keys), seed)
        chosen = _take(corpus, units, share)
        if not chosen and len(smallest := min(units, key=len)) <= MOST_HELD_OUT * len(sentences):
            chosen = smallest
    if not chosen or len(chosen) == len(sentences):  # a few sentences, over and over: the score will say so
        return hold_out_by_place(corpus, seed)
    return _parted(corpus, set(chosen))


def hold_out_by_place(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """A tenth, whatever it holds. Models of format 1 were trained so, and `evaluate` rebuilds their dev."""
    count = len(corpus.sentences)
    if count < 2:
        raise ChaintagError("--train has one sentence, so none can be held out. Add more, or give --dev.")
    wanted = max(1, round(0.1 * count))
    chosen: set[int] = set()
    if len(corpus.documents) >= 20:
        for document in shuffled(_numbered(corpus), seed):
            if len(chosen) < wanted and len(chosen) + len(document) <= 1.25 * wanted:
                chosen.update(document)
    if len(chosen) < 0.75 * wanted:
        chosen = set(shuffled(range(count), seed)[:wanted])
    return _parted(corpus, chosen)


def document_units(corpus: Corpus, keys: list[str]) -> list[Unit]:
    """Each document with its copies. `keys` are those of the sentences."""
    units: dict[frozenset[str], Unit] = {}
    for document in _numbered(corpus):
        units.setdefault(frozenset(keys[number] for number in document), []).extend(document)
    return list(units.values())


def sentence_units(keys: list[str]) -> list[Unit]:
    """Each sentence with its copies."""
    units: dict[str, Unit] = {}
    for number, key in enumerate(keys):
        units.setdefault(key, []).append(number)
    return list(units.values())


def part_of(corpus: Corpus, numbers: Container[int]) -> Corpus:
    """The sentences with these numbers, in their order and their documents."""
    documents = [
        [corpus.sentences[number] for number in document if number in numbers]
        for document in _numbered(corpus)
    ]
    return Corpus([document for document in documents if document], corpus.scheme)


def shuffled(items: Collection[Any], seed: int) -> list[Any]:
    # Python keeps the sequence of `random()` across versions, and promises that of `shuffle` to nobody.
    generator = random.Random(seed)
    return sorted(items, key=lambda _: generator.random())


def _take(corpus: Corpus, units: list[Unit], share: float) -> Unit:
    """The first units that make up the share of sentences and of answers, and leave half of each type."""
    sentences, has_entities = corpus.sentences, corpus.has_entities
    wanted, wanted_answers = max(1, round(share * len(sentences))), round(share * answer_count(corpus))
    most_answers = (1 + _SLACK) * wanted_answers + 2
    spare = Counter({label: count // 2 for label, count in _types(sentences, has_entities).items()})
    chosen: Unit = []
    found = 0
    for unit in units:
        if len(chosen) >= wanted and found >= wanted_answers:
            break
        if len(chosen) + len(unit) > (1 + _SLACK) * wanted:
            continue
        held = [sentences[number] for number in unit]
        count, types = sum(answers(each.tags, has_entities) for each in held), _types(held, has_entities)
        fits = found + count <= most_answers and all(spare[label] >= types[label] for label in types)
        if fits and (count or len(chosen) < wanted):
            chosen += unit
            found += count
            spare.subtract(types)
    return chosen


def _types(sentences: list[Sentence], has_entities: bool) -> Counter[str]:
    return Counter(span.label for each in sentences if has_entities for span in gold_spans(each.tags))


def _without_shared(units: list[Unit], keys: list[str]) -> list[Unit]:
    """A sentence that different documents share, such as a signature, stays in train."""
    holders = Counter(key for unit in units for key in {keys[number] for number in unit})
    return [[number for number in unit if holders[keys[number]] == 1] for unit in units]


def _numbered(corpus: Corpus) -> list[range]:
    documents, first = [], 0
    for document in corpus.documents:
        documents.append(range(first, first := first + len(document)))
    return documents


def _parted(corpus: Corpus, held_out: set[int]) -> tuple[Corpus, Corpus]:
    return part_of(corpus, set(range(len(corpus.sentences))) - held_out), part_of(corpus, held_out)
