"""Sentences, spans and corpora, as every reader gives them and every tagger takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from chaintag.data_utils.tokens import TokenizerConfig

OUTSIDE = "O"
UNLABELLED = "?"
PLAIN = "plain"


class Span(NamedTuple):
    """An entity over the tokens `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str


class SourceRecord(NamedTuple):
    """The record that a sentence came from. The sentences of one record share its `fields` and `text`."""

    fields: dict[str, Any]  # its id and the like
    text: str | None = None
    starts: Sequence[int] = ()  # in the text, of this sentence's tokens, if they were tokenized from it
    tokenized_by: TokenizerConfig | None = None  # unless the file gave the tokens


@dataclass(slots=True)
class Sentence:
    """Tokens, never `""`, with one tag each.

    Entity tags are IOB2, whatever the file used. `?` is not labelled, and `?-PER` is part of a
    PER where a `?` before it hides whether the entity starts here.
    """

    tokens: list[str]
    tags: list[str]
    file: str = field(default="", compare=False, repr=False)  # "" for sentences given in Python
    lines: Sequence[int] = field(default=(), compare=False, repr=False)  # of each token, or of its record
    record: SourceRecord | None = field(default=None, compare=False, repr=False)
    record_number: int = field(default=0, compare=False, repr=False)  # from 1, where records share a line
    dropped: int = field(default=0, compare=False, repr=False)  # the file's entities that tags cannot hold

    def line(self, token: int = 0) -> int | None:
        """The line in `file`, from 1, of a token or of the record that holds it."""
        return self.lines[token] if self.lines else None

    def place(self, token: int = 0) -> str:
        """Where a token stands, for a message: `train.conll, line 12`; or "" without a file."""
        return f"{self.file}, line {self.lines[token]}" if self.lines else self.file


@dataclass
class Corpus:
    """Tagged sentences in documents. Without document marks, each sentence is a document."""

    documents: list[list[Sentence]]
    scheme: str  # the source's own: "plain", "io", "iob1", "iob2", "iobes", "bilou" or "bmes"
    notes: list[str] = field(default_factory=list)  # what the reader chose or left out

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document]

    @cached_property
    def token_count(self) -> int:
        return sum(len(sentence.tokens) for sentence in self.sentences)

    @property
    def has_entities(self) -> bool:
        return self.scheme != PLAIN

    @property
    def has_context(self) -> bool:
        """Whether any document holds more than one sentence."""
        return len(self.documents) < len(self.sentences)

    @property
    def tokenized_by(self) -> TokenizerConfig | None:
        """The tokenizer that made most of these tokens from raw text, if one did."""
        tokenized = [
            (each.record.tokenized_by, len(each.tokens))
            for each in self.sentences
            if each.record and each.record.tokenized_by
        ]
        return tokenized[0][0] if 2 * sum(count for _, count in tokenized) > self.token_count else None

    def token_documents(self) -> list[list[list[str]]]:
        return [[sentence.tokens for sentence in document] for document in self.documents]
