"""Each word's most frequent tag; the corpus's most frequent tag for unseen words.

For entities, where those tags would be illegal side by side, the likeliest legal ones are taken.
"""

from typing import Self

import numpy as np

from chaintag.model.classical.base import ClassicalTagger, inherited, scores_by_word
from chaintag.model.classical.lexicon import Lexicon, count_words, frequency_lexicon
from chaintag.model.classical.parameters import Parameters
from chaintag.model.classical.text import Labels, States, Text
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingJob
from chaintag.model.decoding import ChainScores, Transitions

_SMOOTHING = 0.2  # less than one token, so it gives confidences and breaks ties, but outvotes nothing


class BaselineTagger(ClassicalTagger):
    def __init__(self, info: ModelInfo, parameters: Parameters) -> None:
        super().__init__(info, parameters)
        self._lexicon = Lexicon(parameters, self.states)
        self._transitions = Transitions(np.where(self.states.legal, 0, -np.inf))

    @classmethod
    def train(cls, job: TrainingJob) -> Self:
        old = inherited(job)
        states = States.of(job.train, old)
        text = Text.of([sentence.tokens for sentence in job.train.sentences])
        counts = count_words(text, Labels.of(job.train, states), old)
        frequencies = counts.total.sum(axis=0) / counts.total.sum()
        return cls.assemble(job, states, frequency_lexicon(counts, frequencies, states, _SMOOTHING))

    def text_scores(self, text: Text) -> ChainScores:
        emissions = self._lexicon.probabilities(text.words, self._lexicon.ids(text.words))
        emissions.data = np.log(emissions.data)
        return scores_by_word(emissions, text, self._transitions)
