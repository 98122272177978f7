"""Sentences and their tags as flat arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from chaintag.data_utils.corpus import PLAIN, Corpus
from chaintag.data_utils.schemes import (
    legal_transitions,
    possible_tags,
    split_tag,
    tag_inventory,
    to_iob2_tag,
)
from chaintag.model.classical.parameters import Parameters
from chaintag.model.core.chain_model import Document, Tokens
from chaintag.model.decoding.chain_scores import starts_of

T = TypeVar("T", bound=Hashable)

UNKNOWN = -1
_CASING_BY_BITS = np.array(
    [0, 1, 2, 1, 3, 1, 2, 0], np.uint8
)  # the lowest bit; all three: no letter has a case


def build_vocabulary(items: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """The distinct items in order of appearance, and each item's place among them."""
    places: dict[T, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(places.__getitem__, items), np.int32)
    return list(places), ids


def index_of(items: Iterable[T]) -> dict[T, int]:
    return {item: place for place, item in enumerate(items)}


def look_up(items: Iterable[T], places: Mapping[T, int]) -> np.ndarray:
    return np.fromiter(map(places.get, items, repeat(UNKNOWN)), np.int32)


def spelling_kind(word: str) -> str:
    """All capitals, a first capital or neither; then whether it has a digit, a hyphen or another sign."""
    case = "U" if word.isupper() else "T" if word[0].isupper() else "l"
    if word.isalpha():
        return case
    return case + ("d" if any(map(str.isdigit, word)) else "-" if "-" in word else ".")


def _casings_of(word: str) -> int:
    """A bit for each of lower case, capitals and title case that leaves the word as it is."""
    return (word == word.lower()) | (word == word.upper()) << 1 | (word == word.capitalize()) << 2


@dataclass
class Text:
    """Sentences end to end. Work that depends on the word alone is done once for each of `words`."""

    words: list[str]
    word_ids: np.ndarray  # [tokens]
    lengths: np.ndarray  # [sentences]

    @classmethod
    def of(cls, sentences: Sequence[Tokens]) -> Text:
        words, word_ids = build_vocabulary(chain.from_iterable(sentences))
        return cls(words, word_ids, np.fromiter(map(len, sentences), np.int64))

    @classmethod
    def of_documents(cls, documents: Sequence[Document]) -> Text:
        return cls.of(list(chain.from_iterable(documents)))

    @cached_property
    def bounds(self) -> np.ndarray:
        """[sentences + 1]: each sentence's first token."""
        return starts_of(self.lengths)

    def chunks(self, tokens: int) -> list[Text]:
        """Runs of whole sentences with about so many tokens."""
        boundaries = np.unique(
            [*self.bounds.searchsorted(np.arange(0, self.bounds[-1], tokens)), len(self.lengths)]
        )
        chunks = []
        for first, last in pairwise(boundaries):
            used, word_ids = np.unique(
                self.word_ids[self.bounds[first] : self.bounds[last]], return_inverse=True
            )
            chunks.append(Text([self.words[word] for word in used], word_ids, self.lengths[first:last]))
        return chunks

    def casings(self) -> np.ndarray:
        """[tokens]: 1, 2 or 3 if the sentence is all in lower case, capitals or title case; otherwise 0."""
        fitting = np.fromiter(map(_casings_of, self.words), np.uint8)[self.word_ids]
        shared = np.bitwise_and.reduceat(fitting, self.bounds[:-1])
        return np.repeat(_CASING_BY_BITS[shared], self.lengths)

    def shifted(self, values: np.ndarray, steps: int, boundary: int) -> np.ndarray:
        """For each token, the value `steps` tokens earlier in its sentence, or `boundary`."""
        places = np.arange(len(values)) - np.repeat(self.bounds[:-1], self.lengths)
        return np.where(places < steps, boundary, np.roll(values, steps))


@dataclass
class States:
    """The tags that a model uses inside."""

    names: list[str]
    scheme: str  # "plain", "iob2" or "iobes"

    @classmethod
    def of(cls, corpus: Corpus, old: Parameters, scheme: str = "iob2") -> States:
        """The states of an older model keep their scheme and their numbers."""
        scheme = old.get("scheme", scheme if corpus.has_entities else PLAIN)
        return cls(list(dict.fromkeys([*old.get("states", []), *tag_inventory(corpus, scheme)])), scheme)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def plain(self) -> bool:
        return self.scheme == PLAIN

    @cached_property
    def tags(self) -> list[str]:
        """What each state comes out as."""
        return self.names if self.plain else [to_iob2_tag(name) for name in self.names]

    @cached_property
    def legal(self) -> np.ndarray:
        """[K + 1, K + 1] booleans, `[previous, next]`, with the boundary last."""
        begin, transitions, end = legal_transitions(self.names, self.scheme)
        return np.block([[transitions, end[:, None]], [begin, np.zeros(1, bool)]])

    @cached_property
    def continuations(self) -> tuple[np.ndarray, np.ndarray]:
        """The state of each `I-X`, and of its `B-X`."""
        places = index_of(self.names)
        inside = [name for name in self.names if not self.plain and split_tag(name)[0] == "I"]
        return look_up(inside, places), look_up((f"B{name[1:]}" for name in inside), places)


@dataclass
class Labels:
    """What the training data says of each token's state."""

    options: csr_array  # [tokens, K]: an equal share for each state that the token may have; empty for `?`
    states: np.ndarray  # [tokens]: the state, or UNKNOWN unless there is exactly one
    kind_ids: np.ndarray  # [tokens]: rows of `permitted`
    permitted: np.ndarray  # [kinds of label, K] booleans; all true for `?`

    @classmethod
    def of(cls, corpus: Corpus, states: States) -> Labels:
        possible = (possible_tags(sentence.tags, states.scheme) for sentence in corpus.sentences)
        kinds, kind_ids = build_vocabulary(chain.from_iterable(possible))
        places, shares = index_of(states.names), np.zeros((len(kinds), len(states)), np.float32)
        for row, names in zip(shares, kinds, strict=True):
            for name in names or ():
                row[places[name]] = 1 / len(names or ())
        certain = np.where(shares.max(axis=1) == 1, shares.argmax(axis=1), UNKNOWN)
        permitted = (shares > 0) | ~shares.any(axis=1, keepdims=True)
        return cls(csr_array(shares)[kind_ids], certain.astype(np.int32)[kind_ids], kind_ids, permitted)

    def needed(self, states: States) -> csr_array:
        """[tokens, K]: the `options`, and `B-X` for a `?` before `I-X`, which leaves a legal path."""
        openings = np.full(len(states) + 1, UNKNOWN)
        openings[states.continuations[0]] = states.continuations[1]
        wanted = openings[np.append(self.states[1:], UNKNOWN)]
        tokens = np.flatnonzero((wanted != UNKNOWN) & (np.diff(self.options.indptr) == 0))
        ones = np.ones(len(tokens), np.float32)
        return self.options + csr_array((ones, (tokens, wanted[tokens])), shape=self.options.shape)
