"""Rebuilds the held-out dev set of a model whose record has only a seed, and not the sentences' numbers.

These are the draws of the releases that wrote formats 1 and 2, so none of them may change.
"""

from collections import Counter

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.scored_spans import gold_spans
from chaintag.model.core.seen import sentence_key
from chaintag.model.evaluation.evidence import answer_count, answers
from chaintag.model.evaluation.units import Unit, Units, numbered
from chaintag.model.training.holding_out import shuffled


def format_1_dev(corpus: Corpus, seed: int) -> set[int]:
    """A tenth, whatever it holds."""
    count = len(corpus.sentences)
    wanted = max(1, round(0.1 * count))
    chosen: set[int] = set()
    if len(corpus.documents) >= 20:
        for document in shuffled(numbered(corpus), seed):
            if len(chosen) < wanted and len(chosen) + len(document) <= 1.25 * wanted:
                chosen.update(document)
    return chosen if len(chosen) >= 0.75 * wanted else set(shuffled(range(count), seed)[:wanted])


def format_2_dev(corpus: Corpus, seed: int) -> set[int]:
    """Documents if there are 20, and else sentences; each with its copies."""
    count, total, enough = len(corpus.sentences), answer_count(corpus), 50 if corpus.has_entities else 400
    share = max(0.1, enough / total) if enough <= 0.2 * total else 0.1
    keys = [sentence_key(sentence.tokens) for sentence in corpus.sentences]
    chosen: Unit = []
    if corpus.has_context and len(units := _with_copies(numbered(corpus), keys)) >= 20:
        chosen = _take(corpus, shuffled(Units(corpus).without_shared(units), seed), share)
    if len(chosen) < 0.75 * share * count:
        units = shuffled(_with_copies([range(n, n + 1) for n in range(count)], keys), seed)
        chosen = _take(corpus, units, share)
        if not chosen and len(smallest := min(units, key=len)) <= 0.2 * count:
            chosen = smallest
    return set(chosen) if 0 < len(chosen) < count else format_1_dev(corpus, seed)


def _with_copies(pieces: list[range], keys: list[str]) -> list[Unit]:
    units: dict[frozenset[str], Unit] = {}
    for piece in pieces:
        units.setdefault(frozenset(keys[number] for number in piece), []).extend(piece)
    return list(units.values())


def _take(corpus: Corpus, units: list[Unit], share: float) -> Unit:
    sentences, has_entities = corpus.sentences, corpus.has_entities
    labels = [[span.label for span in gold_spans(each.tags)] if has_entities else [] for each in sentences]
    wanted, wanted_answers = max(1, round(share * len(sentences))), round(share * answer_count(corpus))
    totals = Counter(label for own in labels for label in own)
    spare = Counter({label: count // 2 for label, count in totals.items()})
    chosen: Unit = []
    found = 0
    for unit in units:
        if len(chosen) >= wanted and found >= wanted_answers:
            break
        count = sum(answers(sentences[number].tags, has_entities) for number in unit)
        types = Counter(label for number in unit for label in labels[number])
        fits = len(chosen) + len(unit) <= 1.25 * wanted and found + count <= 1.25 * wanted_answers + 2
        if fits and all(spare[label] >= types[label] for label in types) and (count or len(chosen) < wanted):
            chosen += unit
            found += count
            spare.subtract(types)
    return chosen
