"""A tokenizer's config, and its output."""

from typing import Any, NamedTuple


class TokenizerConfig(NamedTuple):
    name: str = "default"  # a value of --tokenizer
    # `Conventions` as JSON, where {} is the default ones. None: the tokenizer of format 1.
    conventions: dict[str, Any] | None = None


class Token(NamedTuple):
    """`text` is the input from `start` up to, but not including, `end`."""

    text: str
    start: int
    end: int


class TokenizedText(NamedTuple):
    tokens: list[str]
    starts: list[int]
    ends: list[int]
    sentence_starts: list[int]  # the index of each sentence's first token
