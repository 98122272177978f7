"""Sentences of tokens with their character offsets."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from chaintag.data_utils.formats.annotations import joined_offsets
from chaintag.data_utils.text.sentence_rules import MAX_WRAP_WIDTH, open_end
from chaintag.data_utils.tokenizing import tokenize_text
from chaintag.data_utils.tokens import TokenizerConfig

_CONTEXT = 2 * MAX_WRAP_WIDTH  # characters


@dataclass(slots=True)
class TokenizedSentence:
    """Tokens and their offsets in a text."""

    tokens: list[str]
    offsets: list[tuple[int, int]]
    text: str  # from the start of the first token to the end of the last

    def __len__(self) -> int:
        return len(self.tokens)

    @classmethod
    def joined(cls, tokens: Sequence[str]) -> TokenizedSentence:
        """With the offsets that the tokens have when joined by single spaces."""
        tokens = list(tokens)
        return cls(tokens, joined_offsets(tokens, gap=1), " ".join(tokens))

    def text_between(self, start: int, end: int) -> str:
        first = self.offsets[0][0]
        return self.text[start - first : end - first]


def tokenize_sentences(
    text: str, tokenizer: TokenizerConfig, offset: int = 0, begin: int = 0
) -> list[TokenizedSentence]:
    """The sentences of `text` from `begin` on. The text stands `offset` characters into the input."""
    tokens, starts, ends, sentence_starts = tokenize_text(text, tokenizer, offset, begin)
    offsets = list(zip(starts, ends, strict=True))
    return [
        TokenizedSentence(
            tokens[first:stop], offsets[first:stop], text[starts[first] - offset : ends[stop - 1] - offset]
        )
        for first, stop in pairwise([*sentence_starts, len(tokens)])
    ]


class IncrementalTokenizer:
    """Tokenizes a text that comes in chunks, with the same sentences as if it came whole."""

    def __init__(self, tokenizer: TokenizerConfig) -> None:
        self._tokenizer = tokenizer
        self._before = ""  # sentences that were given already, and bear on the next ones

    def feed(self, text: str, offset: int, final: bool) -> tuple[list[TokenizedSentence], int]:
        """The sentences that no more text can change, and the characters that they use up.

        The next call gets the rest of `text` and what follows it.
        """
        whole, start = self._before + text, offset - len(self._before)
        sentences = tokenize_sentences(whole, self._tokenizer, start, len(self._before))
        if final:
            self._before = ""
            return sentences, len(text)
        # The last sentence may go on, and what it goes on with can undo the boundary before it.
        starts = [sentence.offsets[0][0] - start for sentence in sentences]
        count = bisect_right(starts, open_end(whole)) - 2
        if count <= 0:
            return [], len(text) - 1 if text.isspace() else 0  # a last line break may come before a `>`
        end = starts[count]
        kept = min(bisect_right(starts, end - _CONTEXT), count - 2) - 1
        self._before = whole[starts[kept] if kept >= 0 else 0 : end]
        return sentences[:count], end + start - offset
