"""The words, characters and vectors that a new network knows, with those of an earlier model."""

import logging
from collections.abc import Sequence

import numpy as np

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.rare_words import MIN_SENTENCES, common_words
from chaintag.glove import SubwordVectors, Vectors
from chaintag.glove.lookup import affix_keys
from chaintag.model.neural.features.spelling import fingerprints, word_keys
from chaintag.model.neural.features.subword_vectors import frozen_vectors, subword_tables
from chaintag.model.neural.features.tables import (
    Arrays,
    corpus_tables,
    keyed_forms,
    quantized_table,
    vector_tables,
)
from chaintag.model.neural.features.vocabulary import Vocabulary
from chaintag.model.neural.features.word_vectors import FrozenVectors
from chaintag.model.neural.network import Network
from chaintag.model.neural.saved_model.graph_model import GraphModel
from chaintag.model.neural.settings import Architecture
from chaintag.model.neural.spec import ModelSpec

log = logging.getLogger(__name__)


def plan_lexicons(
    corpus: Corpus,
    words: Sequence[str],
    counts: np.ndarray,
    vector_files: Sequence[Vectors],
    architecture: Architecture,
    old: GraphModel | None,
) -> tuple[Vocabulary, list[FrozenVectors], np.ndarray]:
    """The vocabulary, the frozen vectors and the learned words' counts, from the training words' own."""
    keys_of = word_keys
    if old is not None and not old.has_portable_keys:
        log.info(
            "The model of --init-from knows its words in a way that only TensorFlow can compute, so the "
            "new one will run through its SavedModel too. Train from scratch to get a model.onnx."
        )
        keys_of = fingerprints
    common = common_words(corpus, keyed_forms)
    tables = corpus_tables(words, counts, common, keys_of)
    if architecture.word_vectors in ("learned", "both"):
        tables["keys/affixes"] = np.array(sorted(common_words(corpus, affix_keys)), np.int64)
    if old is not None:
        tables = _merged(tables, old)
    elif architecture.word_vectors != "learned":
        for index, vectors in enumerate(vector_files):
            if isinstance(vectors, SubwordVectors):
                tables |= subword_tables(f"vectors{index}", vectors)
            else:
                tables |= vector_tables(f"vectors{index}", vectors, words, common, architecture.max_words)
    vocabulary = Vocabulary(
        {name[5:]: keys for name, keys in tables.items() if name.startswith("keys/")}, keys_of
    )
    vector_sets = sorted(name.removesuffix("/table") for name in tables if name.endswith("/table"))
    frozen = [frozen_vectors(name, tables, architecture.casing) for name in vector_sets]
    return vocabulary, frozen, tables["word_counts"]


def warm_start(network: Network, spec: ModelSpec, old: GraphModel, keeps_tags: bool = True) -> None:
    """Copy the old weights in. New words and characters start as the unknown one, new tags as unlikely."""
    for name, weight in network.declared_weights().items():
        if weight.tag_axes and not keeps_tags:
            continue
        values = old.graph.arrays[name].numpy()
        if weight.lexicon is not None:
            keys, old_keys = spec.vocabulary.keys[weight.lexicon].numpy()[:-1], _keys(old, weight.lexicon)
            old_ids = np.where(np.isin(keys, old_keys), np.searchsorted(old_keys, keys) + 1, 0)
            values = values[np.append(0, old_ids)]
        elif weight.tag_axes:
            growth = [
                (0, new - known) for new, known in zip(weight.variable.shape, values.shape, strict=True)
            ]
            values = np.pad(values, growth, constant_values=weight.new_tag_value)
        weight.variable.assign(values)


def _merged(tables: Arrays, old: GraphModel) -> Arrays:
    """The new corpus's keys and counts with the old model's, and the old model's vectors."""
    merged = {}
    for name, variable in old.graph.arrays.items():
        if name.startswith("keys/"):
            merged[name] = np.union1d(_keys(old, name[5:]), tables.get(name, np.zeros(0, np.int64)))
        elif name.startswith("vectors"):
            merged[name] = values = variable.numpy()
            if name.endswith("/table") and values.dtype == np.float16:  # as format 1 has them
                merged |= quantized_table(name.removesuffix("/table"), values, np.arange(1, len(values)))
    counts = merged["word_counts"] = np.zeros(len(merged["keys/learned"]) + 1, np.float32)
    for keys, each in (
        (tables["keys/learned"], tables["word_counts"]),
        (_keys(old, "learned"), old.graph.arrays["word_counts"].numpy()),
    ):
        counts[np.searchsorted(merged["keys/learned"], keys) + 1] += each[1:]
    # Formats 1 and 2 have keys for rare words too. The counts are rounded sums of fractions.
    is_common = counts[1:] > MIN_SENTENCES - 0.5
    merged["keys/learned"] = merged["keys/learned"][is_common]
    merged["word_counts"] = counts[np.append(True, is_common)]
    return merged


def _keys(tagger: GraphModel, lexicon: str) -> np.ndarray:
    return tagger.graph.arrays[f"keys/{lexicon}"].numpy()[:-1]
