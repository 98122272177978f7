"""The interface that every tagger has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chaintag.model.info import ModelInfo

if TYPE_CHECKING:
    from chaintag.model.decoding import ChainScores

Tokens = Sequence[str]
Document = Sequence[Tokens]


class Tagger(ABC):
    """A trained model. Subclasses get documents whose sentences and tokens are not empty."""

    info: ModelInfo

    @property
    @abstractmethod
    def state_tags(self) -> list[str]:
        """The tag that each state of `chain_scores` comes out as; states may share one."""

    @abstractmethod
    def best_states(self, documents: Sequence[Document]) -> Sequence[int]:
        """The state of each token on its sentence's best path, all tokens in one array."""

    @abstractmethod
    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        """The scores of all sentences, at temperature 1, with illegal paths ruled out."""

    @abstractmethod
    def write_parameters(self, folder: Path) -> None:
        """Write the files that the family's `load` reads."""
