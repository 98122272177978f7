"""What a model makes of held-out sentences: its tags, and its opinion of their labels."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.model.core.windows import split_like, window_batches
from chaintag.model.decoding import ChainScores, marginals, segment_probabilities
from chaintag.model.evaluation.mistakes import find_mistakes
from chaintag.model.tagging.inputs import readable
from chaintag.model.training.audit.candidates import plausible_changes
from chaintag.model.training.audit.votes import Relabelling
from chaintag.model.training.holding_out import part_of

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel


class Opinion(NamedTuple):
    """A model's probabilities for the tokens of a relabelling."""

    gold: float  # of exactly the data's tags
    other: float  # of exactly the relabelling's


@dataclass(frozen=True)
class HeldOutBatch:
    numbers: list[int]  # of its sentences in the corpus
    tags: list[list[str]]
    scores: ChainScores
    state_tags: list[str]
    temperature: float

    def fill_in(self, tags: list[list[str]]) -> None:
        """Put its tags in their places among those of the corpus."""
        for number, own in zip(self.numbers, self.tags, strict=True):
            tags[number] = own

    def marginals(self, names: Sequence[str]) -> tuple[list[str], np.ndarray]:
        """The different `names` of the states, O first, and [token, name]: the probability of each."""
        columns = {name: at for at, name in enumerate(dict.fromkeys([OUTSIDE, *names]))}
        by_state = marginals(self.scores, self.temperature)
        summed = np.zeros((len(columns), len(by_state)))
        np.add.at(summed, [columns[name] for name in names], by_state.T)
        return list(columns), summed.T

    def opinions(self, corpus: Corpus, voted: Mapping[int, list[Relabelling]]) -> dict[Relabelling, Opinion]:
        """On the model's own answers, on the changes that it finds plausible, and on those in `voted`."""
        gold = [corpus.sentences[number] for number in self.numbers]
        found = {change for number in self.numbers for change in voted.get(number, ())}
        for mistake in find_mistakes(Corpus([gold], corpus.scheme), self.tags):
            at, (start, end) = mistake.sentence, mistake.extent
            found.add(Relabelling(self.numbers[at], start, end, tuple(self.tags[at][start:end])))
        if corpus.has_entities and set(self.state_tags) != {OUTSIDE}:
            types, by_type = self.marginals([tag[2:] or OUTSIDE for tag in self.state_tags])
            by_sentence = np.split(by_type, self.scores.sentence_starts[1:-1])
            for number, sentence, own in zip(self.numbers, gold, by_sentence, strict=True):
                found.update(plausible_changes(number, sentence.tags, types, own))
        changes, row = sorted(found), {number: at for at, number in enumerate(self.numbers)}
        olds = [(row[n], start, gold[row[n]].tags[start:end]) for n, start, end, _ in changes]
        news = [(row[n], start, tags) for n, start, _, tags in changes]
        sides = (self._probabilities(segments, corpus.has_entities) for segments in (olds, news))
        return dict(zip(changes, map(Opinion, *sides), strict=True))

    def _probabilities(
        self, segments: Sequence[tuple[int, int, Sequence[str]]], has_entities: bool
    ) -> list[float]:
        """That from `start` on, a sentence has these tags, and that no entity goes on past them."""
        if not segments:
            return []
        conditions: dict[tuple[str, bool], int] = {}  # (tag, whether the token has it), numbered
        starts, ends, ids = [], [], []
        bounds = self.scores.sentence_starts.tolist()
        for sentence, start, tags in segments:
            wanted, first = [(tag, True) for tag in tags], bounds[sentence] + start
            if has_entities and first + len(tags) < bounds[sentence + 1]:
                wanted.append((f"I-{tags[-1][2:]}", False))
            ids += [conditions.setdefault(each, len(conditions)) for each in wanted]
            starts.append(first)
            ends.append(first + len(wanted))
        state_tags = np.array(self.state_tags)
        sets = np.array([(state_tags == tag) == has for tag, has in conditions])
        return segment_probabilities(self.scores, starts, ends, ids, sets, self.temperature).tolist()


def predict_held_out(
    model: ChainModel, corpus: Corpus, numbers: set[int], unscored: Collection[str] = ()
) -> Iterator[HeldOutBatch]:
    """For these sentences. The `unscored` types count as no entity."""
    in_order = iter(sorted(numbers))
    state_tags = [OUTSIDE if tag[2:] in unscored else tag for tag in model.state_tags]
    for batch in window_batches(map(readable, each) for each in part_of(corpus, numbers).token_documents()):
        states, scores = model.states_and_scores(batch)
        flat = (OUTSIDE if tag[2:] in unscored else tag for tag in model.tags_of(states))
        tags = split_like(flat, chain.from_iterable(batch))
        yield HeldOutBatch(
            list(islice(in_order, len(tags))), tags, scores, state_tags, model.info.temperature
        )
