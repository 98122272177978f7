"""Which way raw text is cut, and what comes of it."""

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
    firsts: list[int]  # the number of each sentence's first token
