"""Sentences of tokens with their character offsets."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from chaintag.data_utils.formats.annotations import joined_offsets
from chaintag.data_utils.text.normalizing import View
from chaintag.data_utils.text.normalizing_rules import OPEN_END
from chaintag.data_utils.text.sentence_rules import MAX_WRAP_WIDTH, open_end
from chaintag.data_utils.tokenizing import text_view, tokenize_view
from chaintag.data_utils.tokens import TokenizerConfig

_CONTEXT = 2 * MAX_WRAP_WIDTH  # characters
_OPEN_END = re.compile(OPEN_END)


@dataclass(slots=True)
class TokenizedSentence:
    """Tokens, as a model reads them, and their offsets in a text."""

    tokens: list[str]
    offsets: list[tuple[int, int]]
    text: str  # from the start of the first token to the end of the last
    is_normalized: bool = field(
        default=False, compare=False
    )  # a token may differ from what stands at its offsets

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

    def written_tokens(self) -> list[str]:
        return [self.text_between(*each) for each in self.offsets] if self.is_normalized else self.tokens


def tokenize_sentences(
    text: str, tokenizer: TokenizerConfig, offset: int = 0, begin: int = 0
) -> list[TokenizedSentence]:
    """The sentences of `text` from `begin` on. The text stands `offset` characters into the input."""
    return _sentences(text, text_view(text, tokenizer), tokenizer, offset, begin)


def _sentences(
    text: str, view: View, tokenizer: TokenizerConfig, offset: int, begin: int
) -> list[TokenizedSentence]:
    tokens, starts, ends, sentence_starts = tokenize_view(view, tokenizer, offset, begin)
    offsets = list(zip(starts, ends, strict=True))
    sentences = [
        TokenizedSentence(
            tokens[first:stop], offsets[first:stop], text[starts[first] - offset : ends[stop - 1] - offset]
        )
        for first, stop in pairwise([*sentence_starts, len(tokens)])
    ]
    if view.text is not text:
        for sentence in sentences:
            sentence.is_normalized = True
    return sentences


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
        view = text_view(whole, self._tokenizer)
        sentences = _sentences(whole, view, self._tokenizer, start, len(self._before))
        if final:
            self._before = ""
            return sentences, len(text)
        # The last sentence may go on, and what it goes on with can undo the boundary before it.
        starts = [sentence.offsets[0][0] - start for sentence in sentences]
        unsettled = _OPEN_END.search(whole, max(len(whole) - _CONTEXT, 0))
        settled = view.text[: view.place_of(unsettled.start())] if unsettled else view.text
        count = bisect_right(starts, view.starts([open_end(settled)])[0]) - 2
        if count <= 0:
            return [], len(text) - 1 if text.isspace() else 0  # a last line break may come before a `>`
        end = starts[count]
        (context_start,) = view.starts([view.place_of(end) - _CONTEXT])
        kept = min(bisect_right(starts, context_start), count - 2) - 1
        self._before = whole[starts[kept] if kept >= 0 else 0 : end]
        return sentences[:count], end + start - offset
