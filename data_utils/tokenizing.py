"""Raw text to sentences of tokens with exact character offsets."""

from __future__ import annotations

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.options import TOKENIZERS
from chaintag.data_utils.text.normalizing import Normalizer, View
from chaintag.data_utils.text.normalizing_rules import RULES
from chaintag.data_utils.tokens import Token, TokenizedText, TokenizerConfig
from chaintag.errors import ChaintagError

if TYPE_CHECKING:
    from chaintag.data_utils.text.tokenizer import Tokenizer

_SURROGATE = re.compile("[\ud800-\udfff]")
_KEPT_TOKENIZERS = 8
_tokenizers: list[tuple[str, dict[str, Any], Tokenizer]] = []


def split_sentences(text: str, tokenizer: str | TokenizerConfig = "default") -> list[list[Token]]:
    """The sentences of `text`. A name alone stands for that tokenizer with the default conventions."""
    config = TokenizerConfig(tokenizer, {}) if isinstance(tokenizer, str) else tokenizer
    tokenized = tokenize_view(text_view(text, config), config)
    tokens = list(map(Token, tokenized.tokens, tokenized.starts, tokenized.ends))
    return [tokens[first:after] for first, after in pairwise([*tokenized.sentence_starts, len(tokens)])]


def text_view(text: str, tokenizer: TokenizerConfig) -> View:
    """What the tokenizer reads. Only the default one normalizes."""
    return _normalizer()(text) if tokenizer.name == "default" else View(text)


@cache
def _normalizer() -> Normalizer:
    return Normalizer(RULES)


def tokenize_view(view: View, tokenizer: TokenizerConfig, offset: int = 0, begin: int = 0) -> TokenizedText:
    """The view's tokens, with offsets into the text behind it. `offset` and `begin` count in that text."""
    if not view.steps:
        return tokenize_text(view.text, tokenizer, offset, begin)
    tokens, starts, ends, sentence_starts = tokenize_text(view.text, tokenizer, 0, view.place_of(begin))
    return TokenizedText(tokens, view.starts(starts, offset), view.ends(ends, offset), sentence_starts)


def tokenize_text(text: str, tokenizer: TokenizerConfig, offset: int = 0, begin: int = 0) -> TokenizedText:
    """Of the text as it is, which stands `offset` characters into the input. Up to `begin`, it is context."""
    name, conventions = tokenizer
    if name not in TOKENIZERS:
        raise ChaintagError(f"--tokenizer is one of {', '.join(TOKENIZERS)}, not {name!r}.")
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)  # half a character cannot be encoded for ICU or for a model
    if conventions is not None:
        return _tokenizer(name, conventions).tokenize(text, offset, begin)
    from chaintag.data_utils.text.icu_tokenizer import split_by_icu

    sentences = split_by_icu(text[begin:], name)
    tokens, offset = [token for sentence in sentences for token in sentence], offset + begin
    return TokenizedText(
        [token[0] for token in tokens],
        [token[1] + offset for token in tokens],
        [token[2] + offset for token in tokens],
        list(accumulate(map(len, sentences), initial=0))[:-1],
    )


def _tokenizer(name: str, conventions: dict[str, Any]) -> Tokenizer:
    """Tokenizers are cached, with their compiled patterns and their own caches."""
    for known_name, known, tokenizer in _tokenizers:
        if known_name == name and known == conventions:
            return tokenizer
    from chaintag.data_utils.text.conventions import Conventions
    from chaintag.data_utils.text.tokenizer import Tokenizer

    tokenizer = Tokenizer(name, Conventions.from_json(conventions))
    _tokenizers[:] = [(name, dict(conventions), tokenizer), *_tokenizers[: _KEPT_TOKENIZERS - 1]]
    return tokenizer
