"""Pretrained word vectors: GloVe sets by name, and GloVe, word2vec and fastText files by path."""

from chaintag.glove.catalogue import DEFAULT_VECTORS, GLOVE_SETS
from chaintag.glove.loading import load_vectors
from chaintag.glove.vectors import Coverage, Vectors, coverage, lookup_forms

__all__ = ["DEFAULT_VECTORS", "GLOVE_SETS", "Coverage", "Vectors", "coverage", "load_vectors", "lookup_forms"]
