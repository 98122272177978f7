"""The interface that every tagger has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chaintag.model import annotation
from chaintag.model.annotation import PlacedSentence, TaggedSentence
from chaintag.model.info import ModelInfo
from chaintag.model.inputs import checked_documents, checked_sentences, checked_texts, listed, readable
from chaintag.model.windows import cut_like, window_batches

if TYPE_CHECKING:
    from chaintag.model.decoding import ChainScores
    from chaintag.model.evaluation import Evaluation
    from chaintag.model.seen import Seen

Tokens = Sequence[str]
Document = Sequence[Tokens]


class Tagger(ABC):
    """A trained model. Subclasses get windows as documents, with no empty sentence or token."""

    info: ModelInfo
    seen: Seen | None = None
    uses_context: bool = True  # whether a sentence's tags may depend on others in its document

    @property
    @abstractmethod
    def state_tags(self) -> list[str]:
        """The tag that each state of `chain_scores` comes out as; states may share one."""

    @abstractmethod
    def best_states(self, documents: Sequence[Document]) -> np.ndarray:
        """The state of each token on its sentence's best path, all tokens in one array."""

    @abstractmethod
    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        """The scores of all sentences, at temperature 1, with illegal paths ruled out."""

    @abstractmethod
    def write_parameters(self, folder: Path) -> None:
        """Write the files that the family's `load` reads."""

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[np.ndarray, ChainScores]:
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
        return cut_like(self._tag(checked), checked)

    def annotate(self, documents: Iterable[Document], nbest: int = 0) -> list[list[TaggedSentence]]:
        """`tag_documents` with confidence and entities. Offsets count in each `" ".join(tokens)`."""
        placed = [list(map(PlacedSentence.joined, document)) for document in checked_documents(documents)]
        return annotation.annotate(self, placed, nbest)

    def tag_text(self, text: str, nbest: int = 0, tokenizer: str | None = None) -> list[TaggedSentence]:
        """The sentences of one raw text, with offsets into it. The tokenizer defaults to the model's."""
        return self.tag_texts([text], nbest, tokenizer)[0]

    def tag_texts(
        self, texts: Iterable[str], nbest: int = 0, tokenizer: str | None = None
    ) -> list[list[TaggedSentence]]:
        """`tag_text` for many texts, each a document of its own. Much faster than one at a time."""
        tokenizer = tokenizer or self.info.tokenizer
        placed = [annotation.place_sentences(text, tokenizer) for text in checked_texts(texts)]
        return annotation.annotate(self, placed, nbest)

    def tag_file(
        self,
        path: str | PathLike[str],
        *,
        tokenized: bool = False,
        nbest: int = 0,
        tokenizer: str | None = None,
        encoding: str = "utf-8",
    ) -> Iterator[TaggedSentence]:
        """The sentences of a file of any size, in order and in flat memory, as `chaintag tag` reads it."""
        from chaintag.model.streaming import input_path, read_batches, splitter

        split = splitter(tokenized, tokenizer or self.info.tokenizer)
        for batch in read_batches(input_path(path), encoding, split, self.uses_context):
            for window in annotation.annotate(self, [window.sentences for window in batch], nbest):
                yield from window

    def uncertain(self, documents: Iterable[str | Document], count: int) -> list[TaggedSentence]:
        """The `count` sentences most worth labelling, from raw texts or documents of token lists."""
        from chaintag.model.selection import most_uncertain

        placed = (
            annotation.place_sentences(document, self.info.tokenizer)
            if isinstance(document, str)
            else map(PlacedSentence.joined, filter(None, checked_documents([document])[0]))
            for document in listed(documents, "a list of documents", "Put one text in a list.")
        )
        windows = (window for batch in window_batches(placed) for window in annotation.annotate(self, batch))
        return most_uncertain((sentence for window in windows for sentence in window), count)

    def evaluate(
        self,
        source: Any = None,
        *,
        strict: bool = False,
        context: bool = True,
        predictions: str | PathLike[str] | None = None,
        html: str | PathLike[str] | None = None,
        **read_options: Any,
    ) -> Evaluation:
        """Scores on gold data: a file, a folder, a `Corpus` or (tokens, tags) pairs.

        Args:
            source: by default the test data of the training run, else its dev data.
            strict: only `B-` starts an entity, as in seqeval's strict mode.
            context: False tags each sentence alone, as the SavedModel's `serving_default` does.
            predictions: a file for `token gold predicted` lines.
            html: a file for the report.
            read_options: the fields of `ReadOptions`. Those about labels default to the training run's.
        """
        from chaintag.model.evaluation.running import evaluate_tagger

        return evaluate_tagger(self, source, read_options, strict, context, predictions, html)

    def tags_of(self, states: np.ndarray) -> list[str]:
        return self._state_tag_array[states].tolist()

    @cached_property
    def _state_tag_array(self) -> np.ndarray:
        return np.array(self.state_tags, dtype=object)

    def _tag(self, documents: Sequence[Document]) -> list[list[str]]:
        tags: list[str] = []
        for batch in window_batches(map(readable, filter(None, document)) for document in documents):
            tags += self.tags_of(self.best_states(batch))
        return cut_like(tags, (sentence for document in documents for sentence in document))
