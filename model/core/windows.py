"""Splits a document into windows, so that a book needs no more memory than an article.

A sentence belongs to window `(tokens before it in its document) // WINDOW_TOKENS`, and takes context
from that window alone. A window given as a document of its own is again one window, so tagging a
text window by window gives the same tags as tagging it whole.
"""

from collections.abc import Iterable, Iterator, Sized
from itertools import islice
from typing import TypeVar

WINDOW_TOKENS = 2048
BATCH_TOKENS = 32_768  # enough to spread the cost of a call to the tagger

SentenceT = TypeVar("SentenceT", bound=Sized)
ValueT = TypeVar("ValueT")


def windows(document: Iterable[SentenceT], tokens_before: int = 0) -> Iterator[list[SentenceT]]:
    """The windows of a document, or of what is left of one after whole windows of `tokens_before`."""
    window: list[SentenceT] = []
    tokens = tokens_before % WINDOW_TOKENS
    for sentence in document:
        window.append(sentence)
        tokens += len(sentence)
        if tokens >= WINDOW_TOKENS:
            yield window
            window, tokens = [], tokens % WINDOW_TOKENS
    if window:
        yield window


def window_batches(
    documents: Iterable[Iterable[SentenceT]], size: int = BATCH_TOKENS
) -> Iterator[list[list[SentenceT]]]:
    """The windows of many documents, in order, in batches of about `size` tokens."""
    batch: list[list[SentenceT]] = []
    tokens = 0
    for document in documents:
        for window in windows(document):
            batch.append(window)
            tokens += sum(map(len, window))
            if tokens >= size:
                yield batch
                batch, tokens = [], 0
    if batch:
        yield batch


def split_like(values: Iterable[ValueT], parts: Iterable[Sized]) -> list[list[ValueT]]:
    """Flat values in lists as long as the parts: tags by sentence, or sentences by document."""
    rest = iter(values)
    return [list(islice(rest, len(part))) for part in parts]
