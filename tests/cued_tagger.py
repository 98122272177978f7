"""A tagger that finds a name only after a cue, so that a test knows which mentions it misses."""

import numpy as np

from chaintag.model.core.chain_model import ChainModel
from chaintag.model.core.info import ModelInfo
from chaintag.tagger import Tagger

CUES = {"met": "PER", "in": "LOC", "joined": "ORG"}
KNOWN_ALONE = {"berlin": "LOC", "acme": "ORG"}
TAGS = ["O", *(f"{prefix}-{label}" for label in CUES.values() for prefix in "BI")]


def tags_of(words):
    if len(words) == 1 and words[0] in KNOWN_ALONE:
        return [f"B-{KNOWN_ALONE[words[0]]}"]
    tags = []
    for before, word in zip(["", *words], words, strict=False):
        last = tags[-1] if tags else "O"
        if not word[0].isalpha() or word[0].islower():
            tags.append("O")
        else:
            tags.append(f"B-{CUES[before]}" if before in CUES else last.replace("B-", "I-"))
    return tags


class CuedModel(ChainModel):
    info, state_tags, uses_context = ModelInfo("cued", sorted(TAGS), True, {}, conventions={}), TAGS, False

    def best_states(self, documents):
        return np.array([TAGS.index(tag) for each in documents for words in each for tag in tags_of(words)])

    def chain_scores(self, documents):
        raise NotImplementedError

    def write_parameters(self, folder):
        raise NotImplementedError


CUED = Tagger(CuedModel())
