"""What a family of taggers implements: the best states of some tokens, and the scores behind them.

Raw text, confidence, evaluation and all else that a user calls are written once, on top of this.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chaintag.model.core.info import ModelInfo

if TYPE_CHECKING:
    from chaintag.model.core.seen import Seen
    from chaintag.model.decoding import ChainScores

Tokens = Sequence[str]
Document = Sequence[Tokens]


class ChainModel(ABC):
    """A trained model. It gets windows as documents, with no empty sentence or token."""

    info: ModelInfo
    seen: Seen | None = None
    threads: int | None = None  # the most cores for one call; None for all
    chose_epoch: bool = False  # on dev, in the training that has just made this object
    uses_context: bool = True  # whether a sentence's tags may depend on others in its document

    @property
    @abstractmethod
    def state_tags(self) -> list[str]:
        """The tag that each state of `chain_scores` comes out as; states may share one."""

    @abstractmethod
    def best_states(self, documents: Sequence[Document]) -> np.ndarray:
        """The state of each token on its sentence's best path, all tokens in one array."""

    @abstractmethod
    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        """The scores of all sentences, at temperature 1, with illegal paths ruled out."""

    @abstractmethod
    def write_parameters(self, folder: Path) -> None:
        """Write the files that the family's `load` reads."""

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[np.ndarray, ChainScores]:
        """`best_states` and `chain_scores` in one pass. A model that decodes another way overrides it."""
        from chaintag.model.decoding import viterbi

        scores = self.chain_scores(documents)
        return viterbi(scores), scores

    def allow_caching(self) -> None:  # noqa: B027
        """A training run says so of its teacher: costly work on a text may be kept on disk for the next."""

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is handed on as an export is, and holds no more."""
        return vars(self) | {"info": self.info.for_shipping(), "seen": None}

    def tags_of(self, states: np.ndarray) -> list[str]:
        return self._state_tag_array[states].tolist()

    @cached_property
    def _state_tag_array(self) -> np.ndarray:
        return np.array(self.state_tags, dtype=object)
