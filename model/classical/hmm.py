"""Hidden Markov models over tag bigrams (`hmm`) and trigrams (`hmm3`).

    P(words, tags) = product of P(tag | one or two tags before) * P(word | tag), times P(end | last tags)

Transitions are interpolated with the lower orders by Witten-Bell. Emissions come from the lexicon by
Bayes' rule: P(word | tag) = P(tag | word) * count(word) / count(tag). All unseen words together
count as often as the words that were seen once (Good-Turing).
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from chaintag.errors import ChaintagError
from chaintag.model.classical.base import ClassicalTagger, frequent_histories, inherited, scores_by_word
from chaintag.model.classical.lexicon import Lexicon, backoff_lexicon, count_words, frequency_lexicon
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import UNKNOWN, Labels, States, Text, index_of, look_up
from chaintag.model.core.chain_model import Tokens
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingJob
from chaintag.model.decoding import ChainScores, Transitions, path_scores
from chaintag.model.decoding.pruning import pruned
from chaintag.model.tagging.inputs import checked_sentences, listed

_BOUNDARY = -2  # in stored trigrams, whose numbers must outlast a growing tag set
_MAX_CANDIDATES, _TOP_K = 64, 16  # in `hmm3`, a token with more candidates than the first keeps the second
STRENGTH = 4.0  # of the lower order, for each different tag that a history was seen with


class HmmTagger(ClassicalTagger):
    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        super().__init__(info, parameters)
        self._lexicon = Lexicon(parameters, self.states)
        self._transitions = _interpolate(parameters["trigrams"], self.states, info.tagger == "hmm3")
        self._bigrams = Transitions(self._transitions.table[: len(self.states) + 1])
        totals = parameters["word_counts"].sum(axis=1)
        self._word_totals = np.append(np.maximum(totals, 1), _unseen_count(totals))
        self._tag_totals = np.maximum(self._word_totals @ parameters["word_shares"], 1e-9)

    @classmethod
    def train(cls, job: TrainingJob) -> Self:
        old = inherited(job)
        states = States.of(job.train, old)
        text = Text.of([sentence.tokens for sentence in job.train.sentences])
        labels = Labels.of(job.train, states)
        counts = count_words(text, labels, old)
        if job.settings["unknown_words"] == "suffix":
            lexicon = backoff_lexicon(counts, states, old)
        else:
            totals = counts.total.sum(axis=0, dtype=np.float64)
            # P(unseen | tag) goes as P(tag), so by Bayes' rule P(tag | unseen) goes as its square.
            unseen = (
                totals**2
                if job.settings["unknown_words"] == "frequencies"
                else np.eye(1, len(states), totals.argmax())[0]
            )
            lexicon = frequency_lexicon(counts, unseen / unseen.sum(), states)
        trigrams = np.vstack([old.get("trigrams", np.zeros((0, 4), np.int64)), _count_trigrams(text, labels)])
        return cls.assemble(job, states, lexicon | {"trigrams": trigrams})

    def text_scores(self, text: Text) -> ChainScores:
        scores = self._dictionary_scores(text)
        return (
            pruned(scores, self._bigrams, _MAX_CANDIDATES, _TOP_K)
            if self._transitions.second_order
            else scores
        )

    def _dictionary_scores(self, text: Text) -> ChainScores:
        ids = self._lexicon.ids(text.words)
        emissions = self._lexicon.probabilities(text.words, ids)
        joint = emissions.data * np.repeat(self._word_totals[ids], np.diff(emissions.indptr))
        emissions.data = np.log(joint / self._tag_totals[emissions.indices], dtype=np.float32)
        return scores_by_word(emissions, text, self._transitions)

    def log_probability(self, tokens: Tokens, tags: Sequence[str]) -> float:
        """The natural log of P(tokens, tags); -inf if a tag is illegal there or not in the word's dictionary.

        An unseen word stands for all unseen words, so its part of the figure is that of a class.
        """
        sentences, tags = checked_sentences([tokens]), listed(tags, "a list of tags")
        if len(tags) != len(sentences[0]):
            raise ChaintagError(f"Got {len(sentences[0])} tokens and {len(tags)} tags. Give one tag a token.")
        states = look_up(tags, index_of(self.states.names))
        if UNKNOWN in states:
            raise ChaintagError(
                f"The model has no tag {tags[int(states.argmin())]!r}. See its `info.labels`."
            )
        return float(path_scores(self._dictionary_scores(Text.of(sentences)), states)[0])


def _unseen_count(word_totals: np.ndarray) -> int:
    return max(1, int(np.sum(word_totals == 1)))


def _count_trigrams(text: Text, labels: Labels) -> np.ndarray:
    """Rows of second previous, previous and next state, and count. A history may hold UNKNOWN."""
    ends = text.bounds[1:]
    previous = text.shifted(labels.states, 1, _BOUNDARY)
    columns = [
        np.append(text.shifted(labels.states, 2, _BOUNDARY), previous[ends - 1]),
        np.append(previous, labels.states[ends - 1]),
        np.append(labels.states, np.full(len(ends), _BOUNDARY)),
    ]
    shape = (labels.options.shape[1] - _BOUNDARY,) * 3
    codes = np.ravel_multi_index([column - _BOUNDARY for column in columns], shape)
    codes, counts = np.unique(codes[columns[2] != UNKNOWN], return_counts=True)
    return np.column_stack([*(column + _BOUNDARY for column in np.unravel_index(codes, shape)), counts])


def _interpolate(trigrams: np.ndarray, states: States, second_order: bool) -> Transitions:
    size = len(states) + 1
    before, previous, state = np.where(trigrams[:, :3] == _BOUNDARY, size - 1, trigrams[:, :3]).T
    counts = trigrams[:, 3].astype(np.float32)

    def backed_off(rows: np.ndarray, lower: np.ndarray) -> np.ndarray:
        known = rows != UNKNOWN
        seen = csr_array((counts[known], (rows[known], state[known])), shape=lower.shape)
        strength = STRENGTH * np.maximum(np.diff(seen.indptr), 1).astype(np.float32)[:, None]
        table = seen.toarray() + strength * lower
        return table / table.sum(axis=1, keepdims=True)

    unigrams = states.legal * (np.bincount(state, counts, size) + 0.5).astype(np.float32)
    table, history_rows = backed_off(previous, unigrams / unigrams.sum(axis=1, keepdims=True)), None
    if second_order:
        known = (before != UNKNOWN) & (previous != UNKNOWN)
        pairs, history_rows = frequent_histories(before[known], previous[known], size, counts[known])
        own_rows = np.where(known, np.maximum(history_rows[before, previous] - size, UNKNOWN), UNKNOWN)
        table = np.vstack([table, backed_off(own_rows, table[pairs[:, 1]])])
    with np.errstate(divide="ignore"):
        return Transitions(np.log(table), history_rows)
