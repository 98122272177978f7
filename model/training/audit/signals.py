"""The signals for and against each relabelling, which the ranking of suspects weighs."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.model.training.audit.predictions import Opinion
from chaintag.model.training.audit.votes import (
    CLUES,
    ClueVotes,
    DocumentVotes,
    PhraseVotes,
    Relabelling,
    Tally,
)

_FLOOR = 0.001  # of a probability: no model is as sure as it says

EDITS = ("add", "remove", "retype", "lengthen", "shorten")
SIGNALS = (
    *EDITS,  # 1 for the relabelling's own
    *("label_probability", "suggestion_probability"),  # the held-out model's, as logarithms
    *("tokens", "tokens_in_or_out"),  # log counts: all, and those that would enter or leave an entity
    *("phrase_anywhere", "phrase_for", "phrase_against"),  # the same words elsewhere
    *("document_for", "document_against"),  # each word's type in its document
    *CLUES,
)


def edit_of(old: Sequence[str], new: Sequence[str], has_entities: bool) -> str:
    before, after = (len(tags) - tags.count(OUTSIDE) for tags in (old, new))
    if not has_entities or [tag[0] for tag in old] == [tag[0] for tag in new]:
        return "retype"
    if not before or not after:
        return "remove" if before else "add"
    return "lengthen" if after > before else "shorten"


def signals(corpus: Corpus, opinions: Mapping[Relabelling, Opinion], phrases: PhraseVotes) -> np.ndarray:
    """[relabelling, signal]"""
    documents, clues = DocumentVotes(corpus), ClueVotes(corpus)
    rows = np.zeros((len(opinions), len(SIGNALS)))
    for row, (change, opinion) in zip(rows, opinions.items(), strict=True):
        old = corpus.sentences[change.sentence].tags[change.start : change.end]
        edit, phrase = edit_of(old, change.tags, corpus.has_entities), phrases.on(change)
        nearby, odds = documents.on(change) or [Tally(0, 0)], clues.on(change)
        row[:] = [
            *(edit == each for each in EDITS),
            *(math.log(probability + _FLOOR) for probability in opinion),
            math.log(len(old)),
            math.log1p(len(odds)),
            phrase.changed > 0,
            *map(math.log1p, phrase),
            *(fmean(map(math.log1p, side)) for side in zip(*nearby, strict=True)),
            *map(fmean, zip(*odds or [[0.0] * len(CLUES)], strict=True)),
        ]
    return rows
