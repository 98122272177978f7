"""The interface that every tagger has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chaintag.model.info import ModelInfo
from chaintag.model.inputs import checked_documents, checked_sentences
from chaintag.model.windows import window_batches

if TYPE_CHECKING:
    from chaintag.model.decoding import ChainScores
    from chaintag.model.seen import Seen

Tokens = Sequence[str]
Document = Sequence[Tokens]


class Tagger(ABC):
    """A trained model. Subclasses get documents whose sentences and tokens are not empty."""

    info: ModelInfo
    seen: Seen | None = None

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

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[Sequence[int], ChainScores]:
        """`best_states` and `chain_scores` in one pass. A tagger that decodes another way overrides it."""
        from chaintag.model.decoding import viterbi

        scores = self.chain_scores(documents)
        return viterbi(scores), scores

    def tag(self, sentences: Iterable[Tokens]) -> list[list[str]]:
        """A tag for each token. The sentences are unrelated: none is context for another."""
        return self._tag([[sentence] for sentence in checked_sentences(sentences)])

    def tag_documents(self, documents: Iterable[Document]) -> list[list[list[str]]]:
        """A tag for each token. A document is a list of sentences, which are context for one another."""
        checked = checked_documents(documents)
        tags = iter(self._tag(checked))
        return [list(islice(tags, len(document))) for document in checked]

    def tags_of(self, states: Sequence[int]) -> list[str]:
        return self._state_tag_array[states].tolist()

    @cached_property
    def _state_tag_array(self) -> np.ndarray:
        return np.array(self.state_tags, dtype=object)

    def _tag(self, documents: Sequence[Document]) -> list[list[str]]:
        flat: list[str] = []
        for batch in window_batches(filter(None, document) for document in documents):
            flat += self.tags_of(self.best_states(batch))
        tags = iter(flat)
        return [list(islice(tags, len(sentence))) for document in documents for sentence in document]
