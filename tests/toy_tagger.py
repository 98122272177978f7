"""A small tagger with seeded random scores, whose every path can be enumerated."""

import itertools
import zlib

import numpy as np

from chaintag.data_utils.schemes import legal_transitions, to_iob2_tag
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.windows import WINDOW_TOKENS
from chaintag.model.decoding import ChainScores, viterbi
from chaintag.tagger import Tagger

STATES = {
    "iob2": ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"],
    "iobes": ["O", *(f"{prefix}-{label}" for label in ("LOC", "PER") for prefix in "BIES")],
    "plain": ["DET", "NOUN", "VERB"],
}


class ToyModel(ChainModel):
    """Each word's scores depend on the size of its window, so that any other cut changes the tags."""

    def __init__(self, scheme="iobes", uses_context=True, sharpness=1.0):
        self.states, self.uses_context, self.calls = STATES[scheme], uses_context, []
        self.info = ModelInfo("toy", sorted(set(self.state_tags)), scheme != "plain", {})
        random, count = np.random.default_rng(0), len(self.states)
        self.table = sharpness * 1.5 * random.normal(size=(1009, count))
        self.begin, self.transitions, self.end = (
            np.where(legal, sharpness * random.normal(size=legal.shape), -np.inf)
            for legal in legal_transitions(self.states, scheme)
        )

    @property
    def state_tags(self):
        return [to_iob2_tag(state) for state in self.states]

    def emissions(self, window):
        shift = sum(map(len, window)) if self.uses_context else 0
        return self.table[[(zlib.crc32(word.encode()) + shift) % 1009 for words in window for word in words]]

    def chain_scores(self, documents):
        for window in documents:
            assert window and all(words and all(words) for words in window)
            assert sum(map(len, window[:-1])) < WINDOW_TOKENS
        lengths = [len(words) for window in documents for words in window]
        self.calls.append(sum(lengths))
        emissions = np.concatenate([self.emissions(window) for window in documents])
        return ChainScores.first_order(emissions, lengths, self.transitions, self.begin, self.end)

    def best_states(self, documents):
        return viterbi(self.chain_scores(documents))

    def write_parameters(self, folder):
        raise NotImplementedError

    def all_paths(self, words, temperature=1.0):
        """(tags, probability) of each legal path through a lone sentence, the best first."""
        paths = np.array(list(itertools.product(range(len(self.states)), repeat=len(words))))
        scores = self.emissions([words])[np.arange(len(words)), paths].sum(axis=1)
        scores += self.begin[paths[:, 0]] + self.end[paths[:, -1]]
        scores += self.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        weights = np.exp((scores - scores.max()) / temperature)
        order = [row for row in np.argsort(-scores) if np.isfinite(scores[row])]
        return [(self.tags_of(paths[row]), weights[row] / weights.sum()) for row in order]


class ToyTagger(Tagger):
    def __init__(self, *arguments, **options):
        super().__init__(ToyModel(*arguments, **options))
