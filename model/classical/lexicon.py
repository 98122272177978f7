"""P(tag | word), for words seen and unseen.

An estimate backs off along a chain of ever vaguer contexts: the word, the word in any case, its last
five letters, its last four, and so on down to its kind (capitals, digits, hyphens) and to all
words. A context with n tokens and d different tags keeps n / (n + strength * d) of the weight and
passes on the rest (Witten-Bell). Suffixes count each word once: unseen words resemble rare ones.
Tags far less likely than a word's best are dropped: what is left is the tag dictionary.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from chaintag.model.classical.hashing import NO_KEYS, KeyIndex, distinct, hashes
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import UNKNOWN, Labels, States, Text, spelling_kind

SUFFIX_LETTERS = 5
SUFFIX_STRENGTH = 2.0
CASE_STRENGTH = 2.0
MAX_CASE_WEIGHT = 0.7  # "Bush" is not "bush", however often that was seen
WORD_STRENGTH = 1.0
MIN_PROBABILITY_RATIO = 1e-3  # of the word's likeliest tag
MAX_CANDIDATES = 32  # a trigram step costs the cube of this
OPENING_SHARE = 0.05  # of I-X, given to B-X, so that a legal path always exists
_CHUNK_WORDS = 512


class WordCounts(NamedTuple):
    """The words of a text and of an older model, which knows its own only by their keys."""

    keys: np.ndarray  # sorted
    total: csr_array  # [keys, K]
    earlier: csr_array  # [keys, K]: the older model's part of it
    words: list[str]  # of the text
    rows: np.ndarray  # of each of those


def known_keys(text: Text, old: Parameters) -> np.ndarray:
    return distinct(np.concatenate([hashes(text.words), old.get("word_keys", NO_KEYS)]))


def count_words(text: Text, labels: Labels, old: Parameters) -> WordCounts:
    keys = known_keys(text, old)
    rows = KeyIndex(keys).places(text.words)
    counts = _summing(rows[text.word_ids], len(keys)) @ labels.options
    earlier = _inherited(old, "word_counts", "word_keys", keys, counts.shape)
    return WordCounts(keys, csr_array(counts + earlier), earlier, text.words, rows)


def _inherited(
    old: Parameters, name: str, keys_name: str, keys: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """An older model's matrix, with each row at its key's place among `keys`."""
    if name not in old:
        return csr_array(shape, dtype=np.float32)
    matrix = old[name][: len(old[keys_name])].tocoo()
    rows = np.take(keys.searchsorted(old[keys_name]), matrix.row)
    return csr_array((matrix.data, (rows, matrix.col)), shape=shape)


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
        self._words = KeyIndex(parameters["word_keys"])
        self._probabilities = parameters["word_shares"]  # [words + 1, K]; the last row is for unseen words
        self._unknown_words = _UnknownWordModel(parameters) if "context_keys" in parameters else None

    def ids(self, words: Sequence[str]) -> np.ndarray:
        return self._words.places(words)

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
    counts: WordCounts, unseen: np.ndarray, states: States, smoothing: float = 0.0
) -> Parameters:
    """Relative frequencies, after `smoothing` tokens, distributed as `unseen` [K], join each word."""
    rows = []
    for chunk in chunks(len(counts.keys)):
        seen = counts.total[chunk].toarray()
        added = np.where(seen.any(axis=1), smoothing, 1)[:, None] * unseen
        rows.append(likely_tags(seen + added, states, seen > 0))
    probabilities = vstack([*rows, likely_tags(unseen[None], states)], format="csr")
    return {"word_keys": counts.keys, "word_counts": counts.total, "word_shares": probabilities}


def backoff_lexicon(counts: WordCounts, states: States, old: Parameters) -> Parameters:
    """Every estimate backs off to the word's spelling. A word that only `old` knows keeps its estimate."""
    words, total = counts.words, counts.total[counts.rows]
    parameters = _count_contexts(counts, old)
    unknown_words, rows = _UnknownWordModel(parameters), []
    for chunk in chunks(len(words)):
        seen = total[chunk].toarray()
        strength = WORD_STRENGTH * np.maximum(np.count_nonzero(seen, axis=1), 1)[:, None]
        rows.append(likely_tags(seen + strength * unknown_words.predict(words[chunk]), states, seen > 0))
    all_words = parameters["context_counts"][KeyIndex(parameters["context_keys"]).places([""])]
    earlier = _inherited(old, "word_shares", "word_keys", counts.keys, counts.total.shape)
    order = np.append(np.arange(len(counts.keys)), len(counts.keys) + len(words))
    order[counts.rows] = len(counts.keys) + np.arange(len(words))
    probabilities = vstack([earlier, *rows, likely_tags(all_words.toarray(), states)], format="csr")[order]
    return parameters | {"word_keys": counts.keys, "word_counts": counts.total, "word_shares": probabilities}


def _count_contexts(counts: WordCounts, old: Parameters) -> Parameters:
    """The older model's counts, and what the text's words add to them."""
    added = counts.total[counts.rows]
    by_type = _normalised(added)
    if "context_keys" in old:
        earlier = counts.earlier[counts.rows]
        added, by_type = added - earlier, by_type - _normalised(earlier)
    levels = _contexts(counts.words)
    own_keys = hashes(list(chain(*levels)))
    keys = distinct(np.concatenate([own_keys, old.get("context_keys", NO_KEYS)]))
    sources = vstack([by_type] * (len(levels) - 1) + [added], format="csr")
    totals = _summing(keys.searchsorted(own_keys), len(keys) + 1) @ sources  # the last row stays empty
    totals += _inherited(old, "context_counts", "context_keys", keys, totals.shape)
    return {"context_keys": keys, "context_counts": csr_array(totals)}


def _normalised(counts: csr_array) -> csr_array:
    return csr_array(diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts)


class _UnknownWordModel:
    def __init__(self, parameters: Parameters) -> None:
        self._contexts = KeyIndex(parameters["context_keys"])
        self._counts = parameters["context_counts"]
        self._totals = np.maximum(self._counts.sum(axis=1), 1e-9)
        self._variety = np.diff(self._counts.indptr)

    def predict(self, words: Sequence[str]) -> np.ndarray:
        """[words, K]: P(tag | spelling)."""
        ids = np.array([self._contexts.places(level) for level in _contexts(words)]) % len(self._totals)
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
