"""What `chaintag check` reports about a corpus, as JSON values."""

from collections import Counter, defaultdict
from typing import Any

from chaintag.data_utils.assembling import illegal_transitions
from chaintag.data_utils.corpus import PLAIN, UNLABELLED, Corpus
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.schemes import to_spans

EXAMPLES = 5


def label_counts(corpus: Corpus) -> dict[str, int]:
    """Entities by type, or tokens by plain tag; the commonest first."""
    if corpus.has_entities:
        counts = Counter(span.label for sentence in corpus.sentences for span in to_spans(sentence.tags))
    else:
        counts = Counter(tag for sentence in corpus.sentences for tag in sentence.tags if tag != UNLABELLED)
    return dict(counts.most_common())


def token_counts(corpus: Corpus) -> Counter[str]:
    return Counter(token for sentence in corpus.sentences for token in sentence.tokens)


def describe(corpus: Corpus, parts: list[RawCorpus]) -> dict[str, Any]:
    words = token_counts(corpus)
    report = {
        "documents": len(corpus.documents),
        "sentences": len(corpus.sentences),
        "tokens": corpus.token_count,
        "distinct_words": len(words),
        "unlabelled_tokens": sum(sentence.tags.count(UNLABELLED) for sentence in corpus.sentences),
        "scheme": corpus.scheme,
        "labels": label_counts(corpus),
        "longest_sentence": max(len(sentence.tokens) for sentence in corpus.sentences),
        "longest_token": max(map(len, words)),
        **_illegal(parts, corpus.scheme),
        **_duplicates(corpus),
    }
    return report if corpus.has_entities else report | {"ambiguity": ambiguity(corpus)}


def _illegal(parts: list[RawCorpus], scheme: str) -> dict[str, Any]:
    found = [
        {"file": part.file, "line": line, "previous": previous, "tag": tag}
        for part in (parts if scheme != PLAIN else [])
        for line, previous, tag in illegal_transitions(part, scheme)
    ]
    return {"illegal_transitions": len(found), "illegal_examples": found[:EXAMPLES]}


def _duplicates(corpus: Corpus) -> dict[str, int]:
    """Sentences that repeat an earlier one's tokens, and how many texts are tagged in several ways."""
    taggings: defaultdict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for sentence in corpus.sentences:
        taggings[tuple(sentence.tokens)].add(tuple(sentence.tags))
    return {
        "duplicate_sentences": len(corpus.sentences) - len(taggings),
        "conflicting_duplicates": sum(len(tags) > 1 for tags in taggings.values()),
    }


def ambiguity(corpus: Corpus) -> list[dict[str, int]]:
    """Word types and their tokens, by how many different tags the word has."""
    tags_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in corpus.sentences:
        for token, tag in zip(sentence.tokens, sentence.tags, strict=True):
            if tag != UNLABELLED:
                tags_of[token][tag] += 1
    types: Counter[int] = Counter()
    tokens: Counter[int] = Counter()
    for tags in tags_of.values():
        types[len(tags)] += 1
        tokens[len(tags)] += tags.total()
    return [{"tags": count, "types": types[count], "tokens": tokens[count]} for count in sorted(types)]


def compare(train: Corpus, other: Corpus) -> dict[str, Any]:
    """What `other` shares with `train`, and what it has that a model of `train` never saw."""
    sentences = {tuple(sentence.tokens) for sentence in train.sentences}
    words, labels = token_counts(train), label_counts(train)
    return {
        "overlapping_sentences": sum(tuple(sentence.tokens) in sentences for sentence in other.sentences),
        "unknown_tokens": sum(count for word, count in token_counts(other).items() if word not in words),
        "unseen_labels": {label: n for label, n in label_counts(other).items() if label not in labels},
    }
