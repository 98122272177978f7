"""How the same words are labelled in other places of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Corpus, Span
from chaintag.data_utils.scored_spans import gold_spans

Words = tuple[str, ...]
Tags = tuple[str, ...]

MAX_PHRASE_TOKENS = 10  # tokens; longer ones hardly repeat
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


class WordVotes:
    """How often each word has each type: in the corpus as it is spelled, and in a document in any case."""

    def __init__(self, corpus: Corpus) -> None:
        self._sentences, self._prefix = corpus.sentences, len("B-") * corpus.has_entities
        self._documents = [number for number, document in enumerate(corpus.documents) for _ in document]
        self._overall: Counter[tuple[str, str]] = Counter()
        self._nearby: Counter[tuple[int, str, str]] = Counter()
        for document, (words, tags, is_first) in zip(
            self._documents, _with_copies_marked(corpus), strict=True
        ):
            typed = [(word, tag[self._prefix :]) for word, tag in zip(words, tags, strict=True)]
            self._overall.update(typed if is_first else ())
            self._nearby.update((document, word.lower(), label) for word, label in typed)

    def on(self, change: Relabelling) -> list[tuple[Tally, Tally]]:
        """In the corpus and in the document, for each word whose type would change."""
        sentence, document = self._sentences[change.sentence], self._documents[change.sentence]
        tallies = []
        for at, tag in enumerate(change.tags, change.start):
            word, new, old = sentence.tokens[at], tag[self._prefix :], sentence.tags[at][self._prefix :]
            if new != old:
                changed, kept = (self._nearby[document, word.lower(), label] for label in (new, old))
                overall = Tally(self._overall[word, new], self._overall[word, old] - 1)
                tallies.append((overall, Tally(changed, kept - 1)))
        return tallies


def disagreements(corpus: Corpus) -> Iterator[Relabelling]:
    """Places where an entity's words, or a word with a plain tag, have other tags at least as often."""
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
                    yield from _widened(number, tags, start, rival, has_entities)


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
    reach = has_entities  # an entity may go on under a `?` beside it
    if not is_within and not _has_unlabelled(tags[max(first - reach, 0) : last + reach]):
        yield Relabelling(
            number, first, last, (OUTSIDE,) * (start - first) + rival + (OUTSIDE,) * (last - end)
        )


def _has_unlabelled(tags: Iterable[str]) -> bool:
    return any(tag == UNLABELLED or tag.startswith(f"{UNLABELLED}-") for tag in tags)
