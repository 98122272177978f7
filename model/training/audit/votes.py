"""How the same words are labelled in other places of a corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Corpus, Span
from chaintag.data_utils.scored_spans import gold_spans

Words = tuple[str, ...]
Tags = tuple[str, ...]

MAX_PHRASE_TOKENS = 10  # tokens; longer ones hardly repeat
CLUES = ("word", "shape", "word_before", "word_after")
_MAX_RIVALS = 2  # for one phrase, which bounds the work on a word of many tags


class Relabelling(NamedTuple):
    """Other tags for a span of a sentence. The span splits no entity of the data's own."""

    sentence: int
    start: int
    end: int
    tags: Tags


class Tally(NamedTuple):
    """How many other places agree with a relabelling, and how many with the data as it is."""

    changed: int
    kept: int


class PhraseVotes:
    """Where some phrases stand, and how often each has each labelling."""

    def __init__(self, corpus: Corpus, phrases: Iterable[Words]) -> None:
        self._sentences = corpus.sentences
        self.places: dict[Words, list[tuple[int, int]]] = defaultdict(list)  # (sentence, start)
        self.counts: dict[Words, Counter[Tags]] = defaultdict(Counter)
        wanted = {phrase for phrase in phrases if len(phrase) <= MAX_PHRASE_TOKENS}
        lengths: dict[str, set[int]] = defaultdict(set)
        for phrase in wanted:
            lengths[phrase[0]].add(len(phrase))
        for number, (words, tags, is_first) in enumerate(_with_copies_marked(corpus)):
            for start, word in enumerate(words):
                for end in (start + length for length in lengths.get(word, ())):
                    if end <= len(words) and (phrase := words[start:end]) in wanted:
                        self.places[phrase].append((number, start))
                        # `York` in `New York` says nothing of `York`.
                        edges = (tags[start], *tags[end : end + 1]) if corpus.has_entities else ()
                        if is_first and not any(tag.startswith("I-") for tag in edges):
                            self.counts[phrase][tags[start:end]] += 1

    def on(self, change: Relabelling) -> Tally:
        sentence, span = self._sentences[change.sentence], slice(change.start, change.end)
        counts = self.counts.get(tuple(sentence.tokens[span]), Counter())
        return Tally(counts[change.tags], max(counts[tuple(sentence.tags[span])] - 1, 0))


class DocumentVotes:
    """How often each word has each type in a document, in any letter case."""

    def __init__(self, corpus: Corpus) -> None:
        self._sentences, self._prefix = corpus.sentences, len("B-") * corpus.has_entities
        self._documents = [number for number, document in enumerate(corpus.documents) for _ in document]
        self._counts = Counter(
            (document, word.lower(), tag[self._prefix :])
            for document, sentence in zip(self._documents, corpus.sentences, strict=True)
            for word, tag in zip(sentence.tokens, sentence.tags, strict=True)
        )

    def on(self, change: Relabelling) -> list[Tally]:
        """For each word whose type would change."""
        sentence, document = self._sentences[change.sentence], self._documents[change.sentence]
        tallies = []
        for at, tag in enumerate(change.tags, change.start):
            word, new, old = (
                sentence.tokens[at].lower(),
                tag[self._prefix :],
                sentence.tags[at][self._prefix :],
            )
            if new != old:
                tallies.append(
                    Tally(self._counts[document, word, new], self._counts[document, word, old] - 1)
                )
        return tallies


class ClueVotes:
    """How often tokens with the same one of the `CLUES` are in an entity, of whatever type."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._shape = corpus, cache(_shape)
        self._counts = Counter(
            (clue, tag != OUTSIDE)
            for sentence in (corpus.sentences if corpus.has_entities else ())
            for at, tag in enumerate(sentence.tags)
            if tag != UNLABELLED
            for clue in self._clues(sentence.tokens, at)
        )

    def on(self, change: Relabelling) -> list[list[float]]:
        """For each token that would enter or leave an entity, each clue's log odds for that."""
        sentence, counts = self._corpus.sentences[change.sentence], self._counts
        return [
            # The token's own vote is taken off, and half a vote is added to each side.
            [
                math.log((counts[clue, inside] + 0.5) / (counts[clue, not inside] - 0.5))
                for clue in self._clues(sentence.tokens, at)
            ]
            for at, tag in enumerate(change.tags, change.start)
            if self._corpus.has_entities and (inside := tag != OUTSIDE) == (sentence.tags[at] == OUTSIDE)
        ]

    def _clues(self, tokens: list[str], at: int) -> Iterable[tuple[str, str, bool]]:
        word = tokens[at]
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        texts = word.lower(), self._shape(word), before.lower(), after.lower()
        return zip(CLUES, texts, (False, at == 0, *[word[0].isupper()] * 2), strict=True)


def _shape(word: str) -> str:
    """`Xx-d` for `Covid-19`."""
    kinds = (
        "X" if each.isupper() else "x" if each.isalpha() else "d" if each.isdigit() else each for each in word
    )
    return "".join(kind for kind, _ in groupby(kinds))[:4]


def disagreements(corpus: Corpus) -> dict[int, list[Relabelling]]:
    """By sentence: where an entity's words, or a word with a plain tag, have other tags at least as often."""
    found: dict[int, list[Relabelling]] = defaultdict(list)
    sentences, has_entities = corpus.sentences, corpus.has_entities
    votes = PhraseVotes(
        corpus,
        (
            tuple(each.tokens[start:end])
            for each in sentences
            for start, end, _ in labelled_spans(each.tags, has_entities)
        ),
    )
    for phrase, places in votes.places.items():
        counts = votes.counts[phrase]
        rivals = [(tags, n) for tags, n in counts.most_common(_MAX_RIVALS) if not _has_unlabelled(tags)]
        for number, start in places:
            tags = sentences[number].tags
            own = tuple(tags[start : start + len(phrase)])
            for rival, count in rivals:
                if rival != own and count >= counts[own] - 1:
                    found[number] += _widened(number, tags, start, rival, has_entities)
    return found


def labelled_spans(tags: list[str], has_entities: bool) -> list[Span]:
    """The entities, or each token with its plain tag."""
    if has_entities:
        return gold_spans(tags)
    return [Span(at, at + 1, tag) for at, tag in enumerate(tags) if tag != UNLABELLED]


def _with_copies_marked(corpus: Corpus) -> Iterator[tuple[Words, Tags, bool]]:
    """Each sentence, and whether it is the first of its kind: a slip that was pasted is still one slip."""
    met = set()
    for sentence in corpus.sentences:
        labelled = (tuple(sentence.tokens), tuple(sentence.tags))
        yield *labelled, labelled not in met
        met.add(labelled)


def _widened(
    number: int, tags: list[str], start: int, rival: Tags, has_entities: bool
) -> Iterator[Relabelling]:
    """The change over all entities that it touches, unless it lies within one or touches a `?`."""
    first, end = start, start + len(rival)
    last = end
    while has_entities and tags[first].startswith("I-") and first:
        first -= 1
    while has_entities and last < len(tags) and tags[last].startswith("I-"):
        last += 1
    is_within = (first, last) != (start, end) and (
        set(rival) == {OUTSIDE} or all(tag.startswith("I-") for tag in tags[first + 1 : last])
    )
    if not is_within and not touches_unlabelled(tags, first, last, has_entities):
        yield Relabelling(
            number, first, last, (OUTSIDE,) * (start - first) + rival + (OUTSIDE,) * (last - end)
        )


def touches_unlabelled(tags: list[str], first: int, last: int, has_entities: bool = True) -> bool:
    reach = has_entities  # an entity may go on under a `?` beside it
    return _has_unlabelled(tags[max(first - reach, 0) : last + reach])


def _has_unlabelled(tags: Iterable[str]) -> bool:
    return any(tag == UNLABELLED or tag.startswith(f"{UNLABELLED}-") for tag in tags)
