"""Builds a vocabulary and its vector tables from the training words, and from nothing else.

Anyone can test whether a word has a key, so whether it has one never depends on a rare training word.
"""

from collections.abc import Collection, Sequence

import numpy as np
import regex
import tensorflow as tf

from chaintag.glove import Vectors
from chaintag.glove.lookup import lookup_forms, word_key
from chaintag.glove.vectors import VECTOR_LENGTH
from chaintag.model.neural.features.spelling import KeyFunction, Spellings, word_keys

Arrays = dict[str, np.ndarray]

_CHUNK = 20_000
_IDEOGRAPH = regex.compile(r"\p{Ideographic}")  # a character that is a word, or half of a name


def keyed_forms(word: str) -> list[str]:
    """All that a word may leave a key for. Those that are common in the training data are `common` below."""
    forms = lookup_forms(word)
    return forms if word.isascii() else forms + _IDEOGRAPH.findall(forms[-1])


def corpus_tables(
    words: Sequence[str], counts: np.ndarray, common: Collection[str], keys_of: KeyFunction = word_keys
) -> Arrays:
    """The keys of the characters and of the learned words, and how often each of the latter occurs."""
    spellings = Spellings(tf.constant(words), keys_of)
    points, lengths = spellings.points.numpy(), spellings.lengths.numpy()
    alphabet, character_counts = _totals(points.astype(np.int64), np.repeat(counts, lengths))
    is_safe = np.array([each in common or not _IDEOGRAPH.match(each) for each in map(chr, alphabet)])
    is_learned = np.array([lookup_forms(word)[-1] in common for word in words])
    learned, word_counts = _totals(spellings.folded.numpy()[is_learned], counts[is_learned])
    return {
        # The other characters teach the network the unknown one.
        "keys/characters": alphabet[is_safe & (character_counts > 1)],
        "keys/learned": learned,
        "word_counts": np.append(0, word_counts).astype(np.float32),
    }


def vector_tables(
    name: str, vectors: Vectors, words: Sequence[str], common: Collection[str], max_words: int
) -> Arrays:
    """The keys and quantized rows of the file's first `max_words` vectors, and of the common words."""
    _, keys, lower_keys, _ = _form_keys(vectors.words)
    is_trained_on = np.isin(keys, _form_keys(words))
    is_common = np.isin(lower_keys, np.fromiter(map(word_key, common), np.int64))
    canonical = _canonical_rows(keys, lower_keys, vectors.matrix)
    earliest = np.sort(np.unique(canonical, return_index=True)[1])[:max_words]
    kept = np.union1d(canonical[earliest], canonical[is_trained_on & is_common])
    keys, first_indices = np.unique(keys[kept], return_index=True)
    rows = kept[first_indices]
    # Files differ tenfold in scale. One factor for a whole file keeps its geometry.
    sample = np.flatnonzero(is_trained_on)[:_CHUNK] if is_trained_on.any() else slice(_CHUNK)
    squares = np.square(vectors.matrix[sample], dtype=np.float64).sum(1)
    scale = VECTOR_LENGTH / (np.sqrt(squares.mean()) or 1.0)
    return {f"keys/{name}": keys} | quantized_table(name, vectors.matrix, rows, scale)


def quantized_table(name: str, matrix: np.ndarray, rows: np.ndarray, factor: float = 1.0) -> Arrays:
    """A row of zeros and those `rows` times `factor`, quantized to int8 with a float16 scale for each row.

    The network is trained on the quantized vectors, so it loses nothing when it is exported.
    """
    table = np.zeros((len(rows) + 1, matrix.shape[1]), np.int8)
    scales = np.zeros((len(rows) + 1, 1), np.float16)
    for start in range(0, len(rows), _CHUNK):
        own = slice(start + 1, start + 1 + _CHUNK)
        values = matrix[rows[start : start + _CHUNK]] * np.float32(factor)
        scales[own] = np.clip(np.abs(values).max(1, keepdims=True) / 127, 1e-7, 500.0)
        table[own] = np.clip(np.rint(values / scales[own].astype(np.float32)), -127, 127)
    return {f"{name}/table": table, f"{name}/steps": scales}  # a model folder's names


def _form_keys(words: Sequence[str]) -> np.ndarray:
    chunks = (words[start : start + 5 * _CHUNK] for start in range(0, len(words), 5 * _CHUNK))
    return np.hstack([Spellings(tf.constant(chunk)).forms.numpy() for chunk in chunks])


def _canonical_rows(keys: np.ndarray, lower_keys: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For each word, its own row, or that of its lower case if the two hold the same vector.

    Some files list a vector under several spellings, which the lookup would reach by lower case anyway.
    """
    canonical = np.arange(len(keys))
    distinct, first_indices = np.unique(keys, return_index=True)
    cased = np.flatnonzero((keys != lower_keys) & np.isin(lower_keys, distinct))
    for start in range(0, len(cased), _CHUNK):
        own = cased[start : start + _CHUNK]
        lower = first_indices[np.searchsorted(distinct, lower_keys[own])]
        canonical[own] = np.where((matrix[own] == matrix[lower]).all(1), lower, own)
    return canonical


def _totals(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, index = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(index, counts)
