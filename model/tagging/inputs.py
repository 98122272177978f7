"""Checks what a caller hands to a tagger, and cleans it for the model."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from chaintag.errors import ChaintagError
from chaintag.wording import excerpt

MAX_TOKENS = 100_000  # of one sentence, which is tagged whole and so bounds the memory

_SURROGATE = re.compile("[\ud800-\udfff]")


def listed(value: Any, expected: str, hint: str = "") -> Sequence[Any]:
    """`value` as a sequence, unless it is text or has no order."""
    if type(value) is list:
        return value
    if hasattr(value, "columns"):  # iterating over a table gives its columns, or their names
        raise ChaintagError(
            f"Expected {expected}, but got a whole {type(value).__name__}. "
            'Pass one of its columns, such as table["text"].'
        )
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        advice = f" {hint}" if hint and isinstance(value, str) else ""
        found = f"the {type(value).__name__} {excerpt(value)}"
        raise ChaintagError(f"Expected {expected}, but got {found}.{advice}")
    return list(value)


def checked_sentences(sentences: Any) -> list[Sequence[str]]:
    """Lists of strings, none of which is empty."""
    hint = 'Pass token lists, such as [["Ada", "lives", "here"]], or use tag_text for raw text.'
    checked = []
    for sentence in listed(sentences, "a list of sentences", hint):
        tokens = listed(sentence, "a sentence as a list of tokens", hint)
        try:
            "".join(tokens)
        except TypeError:
            odd = next(token for token in tokens if not isinstance(token, str))
            raise ChaintagError(
                f"Tokens are strings, but got the {type(odd).__name__} {odd!r:.60}."
            ) from None
        if not all(tokens):
            raise ChaintagError(
                f"Token {tokens.index('') + 1} of the sentence {tokens!r:.60} is empty. Leave it out; "
                'text.split() makes no empty tokens, as text.split(" ") can.'
            )
        if len(tokens) > MAX_TOKENS:
            raise ChaintagError(
                f"A sentence of {len(tokens):,} tokens is over the limit of {MAX_TOKENS:,}. "
                "Split it into sentences; tag_text does that for raw text."
            )
        checked.append(tokens)
    return checked


def checked_documents(documents: Any) -> list[list[Sequence[str]]]:
    hint = "A document is a list of token lists; use tag_texts for raw texts."
    return [
        checked_sentences(listed(document, "a document as a list of sentences", hint))
        for document in listed(documents, "a list of documents", hint)
    ]


def checked_texts(texts: Any, for_one: str = "tag_text") -> Sequence[str]:
    texts = listed(texts, "a list of texts", f"Use {for_one} for one text.")
    for text in texts:
        if not isinstance(text, str):
            found = f"the {type(text).__name__} {excerpt(text)}"
            raise ChaintagError(f"A text is a string, but got {found}. {_hint(text, for_one)}")
    return texts


def _hint(text: Any, for_one: str) -> str:
    if isinstance(text, bytes):
        return "Decode it first."
    if isinstance(text, Iterable):
        several = "tag_texts" if for_one == "tag_text" else "mask_texts"
        return f"Token lists go to tag or annotate, and a list or column of texts to {several}."
    return 'Give "" for a missing text; in pandas, use fillna("").'


def readable(tokens: Sequence[str]) -> Sequence[str]:
    """With U+FFFD for half of a surrogate pair, which broken JSON holds and UTF-8 cannot."""
    text = "".join(tokens)
    if text.isascii() or not _SURROGATE.search(text):
        return tokens
    return [_SURROGATE.sub("\ufffd", token) for token in tokens]
