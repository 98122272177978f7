"""What the classical taggers share: decoding, saving and loading."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from chaintag.data_utils.schemes import split_tag
from chaintag.model import decoding
from chaintag.model.classical.parameters import Parameters, read_parameters, write_parameters
from chaintag.model.classical.text import States, Text
from chaintag.model.classical.upgrading import upgraded
from chaintag.model.core.chain_model import ChainModel, Document
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingJob
from chaintag.model.decoding import ChainScores, Transitions

_MAX_TRANSITIONS = 16_000_000


class ClassicalTagger(ChainModel):
    """A tagger that is wholly described by its `info` and its `parameters`."""

    uses_context = False

    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        self.info, self.parameters = info, parameters
        self.states = States(parameters["states"], parameters["scheme"])

    @classmethod
    @abstractmethod
    def train(cls, job: TrainingJob) -> ClassicalTagger: ...

    @abstractmethod
    def text_scores(self, text: Text) -> ChainScores: ...

    @classmethod
    def assemble(cls, job: TrainingJob, states: States, parameters: Parameters) -> Self:
        info = ModelInfo(job.tagger, list(dict.fromkeys(states.tags)), job.train.has_entities, job.settings)
        return cls(info, parameters | {"states": states.names, "scheme": states.scheme})

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> Self:
        return cls(info, upgraded(read_parameters(folder)))

    def write_parameters(self, folder: Path) -> None:
        write_parameters(self.parameters, folder)

    @property
    def state_tags(self) -> list[str]:
        return self.states.tags

    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        return self.text_scores(Text.of_documents(documents))

    def best_states(self, documents: Sequence[Document]) -> np.ndarray:
        return self.states_and_scores(documents)[0]

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[np.ndarray, ChainScores]:
        scores, decoder = self.chain_scores(documents), self.info.settings.get("decoder", "viterbi")
        if decoder == "viterbi":
            return decoding.viterbi(scores), scores
        return decoding.beam(scores, self.info.settings["beam_width"] if decoder == "beam" else 1), scores


def inherited(job: TrainingJob) -> Parameters:
    """The parameters of `--init-from`; none without it. Counts and weights go with their tags."""
    old = job.init_from.parameters if isinstance(job.init_from, ClassicalTagger) else {}
    return (
        old if job.keeps_labels else {name: old[name] for name in ("templates", "word_lists") if name in old}
    )


def regularized_states(job: TrainingJob, states: States) -> np.ndarray:
    """[K + 1] booleans, the boundary last: whose weights move little, so that kept types do not fade."""
    regularized = {"", *job.kept_types} if job.kept_types else set()  # "" is the type of O
    return np.array([*(split_tag(name)[1] in regularized for name in states.names), bool(regularized)])


def scores_by_word(emissions: csr_array, text: Text, transitions: Transitions) -> ChainScores:
    """From the emissions of each distinct word of the text, [words, K]."""
    rows = emissions[text.word_ids]
    return ChainScores.sparse(rows.indptr, rows.indices, rows.data, text.lengths, transitions)


def frequent_histories(
    before: np.ndarray, previous: np.ndarray, size: int, counts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of states that get transition rows of their own, and the `history_rows` of such a table.

    The table has `size` rows for a previous state alone, then one for each pair. With very many tags
    only the most frequent pairs fit.
    """
    totals = np.bincount(before * size + previous, counts, size * size)
    seen = np.flatnonzero(totals)
    kept = seen[np.argsort(-totals[seen], kind="stable")[: _MAX_TRANSITIONS // size]]
    history_rows = np.tile(np.arange(size, dtype=np.int32), size)
    history_rows[kept] = size + np.arange(len(kept))
    return np.column_stack(np.divmod(kept, size)), history_rows.reshape(size, size)
