"""All that a network is built from, and which features it gives a word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.model.neural.features.affixes import Affixes
from chaintag.model.neural.features.casing import Casing
from chaintag.model.neural.features.feature import WordFeature
from chaintag.model.neural.features.scalar_mix import ScalarMix
from chaintag.model.neural.features.vocabulary import Vocabulary
from chaintag.model.neural.features.word_characters import Characters
from chaintag.model.neural.features.word_lists import LIST_PREFIX, WordList
from chaintag.model.neural.features.word_vectors import FineTunedVectors, FrozenVectors, LearnedVectors
from chaintag.model.neural.settings import Architecture


class ModelSpec(NamedTuple):
    """Networks of one spec share its vocabulary and its frozen vectors."""

    architecture: Architecture
    vocabulary: Vocabulary
    frozen: Sequence[FrozenVectors]
    word_counts: np.ndarray
    tags: list[str]
    scheme: str
    crf_ops: str
    transformer_statistics: np.ndarray | None = None  # see `ScalarMix`

    def features(self) -> list[WordFeature]:
        """The parts of the word representation. Saved weights rely on their order: add at the end."""
        sizes = self.architecture
        features: list[WordFeature] = [Casing()] if sizes.casing else []
        if sizes.word_vectors == "trained":
            features.append(FineTunedVectors(self.frozen, self.word_counts))
        else:
            features += self.frozen
        if sizes.word_vectors in ("learned", "both"):
            features.append(LearnedVectors(self.word_counts, sizes.learned_size))
        if sizes.chars != "none":
            features.append(Characters(sizes, self.vocabulary.size("characters")))
        if "affixes" in self.vocabulary.keys:
            features.append(Affixes(self.vocabulary.size("affixes"), sizes.learned_size))
        features += map(
            WordList, sorted(name for name in self.vocabulary.keys if name.startswith(LIST_PREFIX))
        )
        if self.transformer_statistics is not None:
            features.append(ScalarMix(self.transformer_statistics))
        return features
