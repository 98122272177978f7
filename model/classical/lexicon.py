"""P(tag | word), for words seen and unseen.

An estimate backs off along a chain of ever vaguer contexts: the word, the word in any case, its last
five letters, its last four, and so on down to its kind (capitals, digits, hyphens) and to all
words. A context with n tokens and d different tags keeps n / (n + strength * d) of the weight and
passes on the rest (Witten-Bell). Suffixes count each word once: unseen words resemble rare ones.
Tags far less likely than a word's best are dropped: what is left is the tag dictionary.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import (
    UNKNOWN,
    Labels,
    States,
    Text,
    build_vocabulary,
    index_of,
    look_up,
    spelling_kind,
)

SUFFIX_LETTERS = 5
SUFFIX_STRENGTH = 2.0
CASE_STRENGTH = 2.0
MAX_CASE_WEIGHT = 0.7  # "Bush" is not "bush", however often that was seen
WORD_STRENGTH = 1.0
MIN_PROBABILITY_RATIO = 1e-3  # of the word's likeliest tag
MAX_CANDIDATES = 32  # a trigram step costs the cube of this
OPENING_SHARE = 0.05  # of I-X, given to B-X, so that a legal path always exists
_CHUNK_WORDS = 512


def count_words(text: Text, labels: Labels, old: Parameters) -> csr_array:
    """[words, K]. The text's first words must be those of the older model, whose counts are added."""
    counts = _summing(text.word_ids, len(text.words)) @ labels.options
    if "word_counts" in old:
        earlier = old["word_counts"].copy()
        earlier.resize(counts.shape)
        counts += earlier
    return csr_array(counts)


def likely_tags(probabilities: np.ndarray, states: States, seen: np.ndarray | bool = False) -> csr_array:
    """The likely tags of each row of [words, K], and all that it was `seen` with, normalised."""
    likely = probabilities >= MIN_PROBABILITY_RATIO * probabilities.max(axis=1, keepdims=True)
    crowded = np.flatnonzero(likely.sum(axis=1) > MAX_CANDIDATES)
    if len(crowded):
        likely[crowded] = _largest(probabilities[crowded], MAX_CANDIDATES)
    probabilities = np.where(likely | seen, probabilities, 0)
    inside, opening = states.continuations
    probabilities[:, opening] = np.maximum(
        probabilities[:, opening], OPENING_SHARE * probabilities[:, inside]
    )
    return csr_array((probabilities / probabilities.sum(axis=1, keepdims=True)).astype(np.float32))


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Marks the `count` largest of each row; of equals, the first."""
    least = np.partition(values, -count, axis=1)[:, [-count]]
    above, equal = values > least, values == least
    return above | equal & (equal.cumsum(axis=1, dtype=np.int16) <= count - above.sum(axis=1, keepdims=True))


def chunks(count: int) -> Iterator[slice]:
    """Chunks of words that are few enough for a dense [words, K] array."""
    return (slice(start, start + _CHUNK_WORDS) for start in range(0, count, _CHUNK_WORDS))


class Lexicon:
    """The likely tags of each training word, and for other words a fixed or a suffix-based estimate."""

    def __init__(self, parameters: Parameters, states: States) -> None:
        self._states = states
        self._words = index_of(parameters["words"])
        self._probabilities = parameters["word_shares"]  # [words + 1, K]; the last row is for unseen words
        self._unknown_words = _UnknownWordModel(parameters) if "contexts" in parameters else None

    def ids(self, words: Sequence[str]) -> np.ndarray:
        return look_up(words, self._words)

    def probabilities(self, words: Sequence[str], ids: np.ndarray) -> csr_array:
        """[words, K]: P(tag | word), with the tags of a row in rising order."""
        unseen = np.flatnonzero(ids == UNKNOWN)
        if self._unknown_words is None or not len(unseen):
            return self._probabilities[ids]
        predictions = [
            likely_tags(self._unknown_words.predict([words[place] for place in unseen[chunk]]), self._states)
            for chunk in chunks(len(unseen))
        ]
        order = np.arange(len(words))
        order[unseen] = len(words) + np.arange(len(unseen))
        return vstack([self._probabilities[ids], *predictions], format="csr")[order]


def frequency_lexicon(
    words: list[str], counts: csr_array, unseen: np.ndarray, states: States, smoothing: float = 0.0
) -> Parameters:
    """Relative frequencies, after `smoothing` tokens, distributed as `unseen` [K], join each word."""
    rows = []
    for chunk in chunks(len(words)):
        seen = counts[chunk].toarray()
        added = np.where(seen.any(axis=1), smoothing, 1)[:, None] * unseen
        rows.append(likely_tags(seen + added, states, seen > 0))
    probabilities = vstack([*rows, likely_tags(unseen[None], states)], format="csr")
    return {"words": words, "word_counts": counts, "word_shares": probabilities}


def backoff_lexicon(words: list[str], counts: csr_array, states: States) -> Parameters:
    """Every estimate backs off to the word's spelling."""
    by_type = csr_array(diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts)
    levels = _contexts(words)
    contexts, ids = build_vocabulary(chain(*levels))
    sources = vstack([by_type] * (len(levels) - 1) + [counts], format="csr")
    context_counts = csr_array(_summing(ids, len(contexts) + 1) @ sources)  # the last row stays empty
    parameters = {"contexts": contexts, "context_counts": context_counts}
    unknown_words, rows = _UnknownWordModel(parameters), []
    for chunk in chunks(len(words)):
        seen = counts[chunk].toarray()
        strength = WORD_STRENGTH * np.maximum(np.count_nonzero(seen, axis=1), 1)[:, None]
        rows.append(likely_tags(seen + strength * unknown_words.predict(words[chunk]), states, seen > 0))
    probabilities = vstack([*rows, likely_tags(context_counts[[0]].toarray(), states)], format="csr")
    return parameters | {"words": words, "word_counts": counts, "word_shares": probabilities}


class _UnknownWordModel:
    def __init__(self, parameters: Parameters) -> None:
        self._contexts = index_of(parameters["contexts"])
        self._counts = parameters["context_counts"]
        self._totals = np.maximum(self._counts.sum(axis=1), 1e-9)
        self._variety = np.diff(self._counts.indptr)

    def predict(self, words: Sequence[str]) -> np.ndarray:
        """[words, K]: P(tag | spelling)."""
        ids = np.array([look_up(level, self._contexts) for level in _contexts(words)]) % len(self._totals)
        totals, variety = self._totals[ids], self._variety[ids]  # [levels, words]
        strengths = np.array([0, *[SUFFIX_STRENGTH] * (len(ids) - 2), CASE_STRENGTH])[:, None]
        kept = np.where(variety > 0, totals / (totals + strengths * variety), 0)
        kept[-1] *= MAX_CASE_WEIGHT
        kept[:-1] *= np.cumprod(1 - kept[:0:-1], axis=0)[::-1]
        mixture = csr_array(
            ((kept / totals).T.ravel(), ids.T.ravel(), np.arange(len(words) + 1) * len(ids)),
            shape=(len(words), len(self._totals)),
        )
        return (mixture @ self._counts).toarray()


def _contexts(words: Sequence[str]) -> list[list[str]]:
    """The back-off chain of each word, a list for each level, vaguest first."""
    lowered, kinds = [word.lower() for word in words], [spelling_kind(word) for word in words]
    suffixes = [
        [f"{kind}{size}{word[-size:]}" for kind, word in zip(kinds, lowered, strict=True)]
        for size in range(1, SUFFIX_LETTERS + 1)
    ]
    return [[""] * len(words), kinds, *suffixes, [f"={word}" for word in lowered]]


def _summing(ids: np.ndarray, count: int) -> csr_array:
    """[count, len(ids)]: the matrix that adds up the rows which share an id."""
    return csr_array((np.ones(len(ids), np.float32), (ids, np.arange(len(ids)))), shape=(count, len(ids)))
