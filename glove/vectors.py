"""A table of word vectors, and how a token finds its row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chaintag.glove.lookup import lookup_forms, normalized

VECTOR_LENGTH = 5.5  # in a network: about that of GloVe's of any size, which the recipes were tuned with


@dataclass(eq=False)
class Vectors:
    name: str
    words: list[str] = field(repr=False)  # in the file's order, without duplicates
    matrix: np.ndarray = field(repr=False)  # [words, dimension], float32, read-only

    @property
    def dimension(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def find(self, word: str) -> int | None:
        """The row of the first of the word's `lookup_forms` that has one."""
        rows = self._normalized_rows
        return next((rows[form] for form in lookup_forms(word) if form in rows), None)

    @cached_property
    def _normalized_rows(self) -> dict[str, int]:
        """Of words that differ only before they are normalized, the earliest counts."""
        return dict(zip(map(normalized, reversed(self.words)), reversed(range(len(self.words))), strict=True))


@dataclass(frozen=True)
class Coverage:
    """How much of a corpus has a vector."""

    name: str
    tokens: float  # the share of running words
    types: float  # the share of distinct words
    missing: list[str]  # the commonest words without a vector

    def __str__(self) -> str:
        return (
            f"{self.name} covers {self.tokens:.1%} of the tokens and {self.types:.1%} of the distinct words"
        )


def coverage(vectors: Vectors, token_counts: Mapping[str, int]) -> Coverage:
    missing = {word: count for word, count in token_counts.items() if vectors.find(word) is None}
    return Coverage(
        vectors.name,
        tokens=1 - sum(missing.values()) / max(sum(token_counts.values()), 1),
        types=1 - len(missing) / max(len(token_counts), 1),
        missing=sorted(missing, key=missing.__getitem__, reverse=True)[:10],
    )
