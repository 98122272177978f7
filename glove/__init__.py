"""Pretrained word vectors: GloVe sets by name, vector files by path, and transformers' subword tables."""

from chaintag.glove.catalogue import DEFAULT_VECTORS, GLOVE_SETS
from chaintag.glove.loading import load_vectors
from chaintag.glove.lookup import lookup_forms
from chaintag.glove.subwords import SubwordVectors
from chaintag.glove.vectors import Coverage, Vectors, coverage

__all__ = [
    "DEFAULT_VECTORS",
    "GLOVE_SETS",
    "Coverage",
    "SubwordVectors",
    "Vectors",
    "coverage",
    "load_vectors",
    "lookup_forms",
]
