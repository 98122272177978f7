"""What the MEMM and the CRF share: a token's score for a state is a sum of feature weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from chaintag.data_utils.recasing import with_recased_copies
from chaintag.data_utils.word_lists import read_word_lists
from chaintag.model.classical.base import ClassicalTagger, inherited
from chaintag.model.classical.features import Featurizer
from chaintag.model.classical.hashing import KeyIndex, distinct
from chaintag.model.classical.lexicon import Lexicon, backoff_lexicon, count_words, known_keys
from chaintag.model.classical.list_matching import hashed_entries
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.templates import expanded
from chaintag.model.classical.text import UNKNOWN, Labels, States, Text
from chaintag.model.classical.weights import Rows, emission_scores
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingJob

MAX_DENSE_STATES = 100  # with more, a token's candidates come from the tag dictionary
_FULL_SHARE = 1 / 6  # a feature seen with this share of the states gets weights for all
_RECASED_TOKENS, _MIN_RECASED_SHARE = 60_000, 0.3  # by default, a small corpus is recased whole
_CHUNK_TOKENS = 1 << 16


class LinearTagger(ClassicalTagger):
    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        super().__init__(info, parameters)
        self._featurizer = _featurizer(parameters)
        self._index = KeyIndex(parameters["feature_keys"])
        self._lexicon = Lexicon(parameters, self.states) if "word_shares" in parameters else None
        self._layout = Rows.of(parameters["weights"])

    def emissions(self, text: Text) -> tuple[Rows, np.ndarray]:
        """Each token's candidates, and their scores."""
        if self._lexicon is None:
            candidates = Rows.full(len(text.word_ids), len(self.states))
        else:
            candidates = Rows.of(
                self._lexicon.probabilities(text.words, self._lexicon.ids(text.words))[text.word_ids]
            )
        features = self._index.find(self._featurizer.keys(text))
        return candidates, emission_scores(
            features, self._layout, self.parameters["weights"].data, candidates
        )


class TrainingSet:
    """The training data as feature numbers, and the model before it has learned from them.

    Args:
        more_keys: gives further features, [tokens, any], from the text and its labels.
    """

    def __init__(
        self, job: TrainingJob, states: States, more_keys: Callable[[Text, Labels], np.ndarray] | None = None
    ) -> None:
        old = inherited(job)
        share = job.settings["recase"]
        if share is None:
            share = min(1.0, max(_MIN_RECASED_SHARE, _RECASED_TOKENS / job.train.token_count))
        corpus = with_recased_copies(job.train, share)
        self.text = Text.of([sentence.tokens for sentence in corpus.sentences])
        self.labels, self._state_count = Labels.of(corpus, states), len(states)
        # The model knows words as they were written: "london" in a copy does not make London a common noun.
        written = Text.of([sentence.tokens for sentence in job.train.sentences])
        templates = job.settings["templates"] or old.get("templates", ["default"])
        word_lists = read_word_lists(job.settings["word_lists"] or [], written.words)
        self.parameters: Parameters = {
            "word_keys": known_keys(written, old),
            "templates": expanded(templates),
            "word_lists": old.get("word_lists", {})
            | {name: hashed_entries(each) for name, each in word_lists.items()},
            "by_casing": old.get("by_casing", False) or share > 0,
        }
        self._dictionary = None
        if "word_shares" in old if "states" in old else len(states) > MAX_DENSE_STATES:
            counts = count_words(written, Labels.of(job.train, states), old)
            self.parameters |= backoff_lexicon(counts, states, old)
            lexicon = Lexicon(self.parameters, states)
            self._dictionary = lexicon.probabilities(self.text.words, lexicon.ids(self.text.words))
            self._needed = self.labels.needed(states)
        more = (
            more_keys(self.text, self.labels)
            if more_keys
            else np.zeros((len(self.labels.states), 0), np.uint64)
        )
        index, self.features = self._number_features(more, old)
        self.parameters |= {"feature_keys": index.keys, "weights": self._initial_weights(index, old)}
        self.layout = Rows.of(self.parameters["weights"])

    def candidates(self, tokens: np.ndarray) -> Rows:
        if self._dictionary is None:
            return Rows.full(len(tokens), self._state_count)
        return Rows.of(self._dictionary[self.text.word_ids[tokens]] + self._needed[tokens])

    def has_choice(self) -> np.ndarray:
        """[tokens]: whether the tag dictionary leaves anything to learn there."""
        if self._dictionary is None:
            return np.ones(len(self.features), bool)
        only = np.where(
            np.diff(self._dictionary.indptr) == 1,
            self._dictionary.indices[self._dictionary.indptr[:-1]],
            UNKNOWN,
        )
        return only[self.text.word_ids] != self.labels.states

    def with_weights(self, values: np.ndarray) -> Parameters:
        first = self.parameters["weights"]
        weights = csr_array((values.astype(np.float32), first.indices, first.indptr), shape=first.shape)
        return self.parameters | {"weights": weights}

    def _number_features(self, more: np.ndarray, old: Parameters) -> tuple[KeyIndex, np.ndarray]:
        # Keys are made twice, a chunk at a time: keeping them would triple the memory.
        featurizer, chunks = _featurizer(self.parameters), self.text.chunks(_CHUNK_TOKENS)
        seen = [distinct(featurizer.keys(chunk)) for chunk in chunks]
        index = KeyIndex(distinct(np.concatenate([*seen, distinct(more), old.get("feature_keys", seen[0])])))
        own = np.vstack([index.find(featurizer.keys(chunk)) for chunk in chunks])
        return index, np.hstack([own, index.find(more)]) if more.size else own

    def _initial_weights(self, index: KeyIndex, old: Parameters) -> csr_array:
        """The older model's weights, and a stored zero for each new one."""
        count, tokens = self._state_count, len(self.features)
        shape = (len(index.keys), count)
        seen = csr_array(shape, dtype=np.float32)
        for column in self.features.T:
            uses = csr_array(
                (np.ones(tokens, np.float32), column.copy(), np.arange(tokens + 1)), (tokens, shape[0])
            )
            seen += uses.T @ self.labels.options
        full = np.flatnonzero(np.diff(seen.indptr) >= max(2, _FULL_SHARE * count))
        rows, states = seen.nonzero()
        rows, states = (
            np.append(rows, np.repeat(full, count)),
            np.append(states, np.tile(np.arange(count), len(full))),
        )
        values = np.zeros(len(rows), np.float32)
        if "weights" in old:
            earlier = old["weights"].tocoo()
            rows = np.append(rows, index.find(old["feature_keys"][:, None])[earlier.row, 0])
            states, values = np.append(states, earlier.col), np.append(values, earlier.data)
        return csr_array((values, (rows.astype(np.int32), states.astype(np.int32))), shape=shape)


def _featurizer(parameters: Parameters) -> Featurizer:
    return Featurizer(
        parameters["templates"],
        parameters["word_lists"],
        parameters["word_keys"],
        parameters.get("by_casing", False),
    )
