"""Cuts a document into windows, so that a book needs no more memory than an article.

A sentence belongs to window `(tokens before it in its document) // WINDOW_TOKENS`, and takes context
from that window alone. A window given as a document of its own is again one window, so tagging a
text window by window gives the same tags as tagging it whole.
"""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

WINDOW_TOKENS = 2048
BATCH_TOKENS = 32_768  # enough to spread the cost of a call to the tagger

SentenceT = TypeVar("SentenceT", bound=Sized)


def windows(document: Iterable[SentenceT]) -> Iterator[list[SentenceT]]:
    """The windows of one document, each as soon as its last sentence has been read."""
    window: list[SentenceT] = []
    tokens = 0
    for sentence in document:
        window.append(sentence)
        tokens += len(sentence)
        if tokens >= WINDOW_TOKENS:
            yield window
            window, tokens = [], tokens % WINDOW_TOKENS
    if window:
        yield window


def window_batches(documents: Iterable[Iterable[SentenceT]]) -> Iterator[list[list[SentenceT]]]:
    """The windows of many documents, in order, in batches of about `BATCH_TOKENS` tokens."""
    batch: list[list[SentenceT]] = []
    tokens = 0
    for document in documents:
        for window in windows(document):
            batch.append(window)
            tokens += sum(map(len, window))
            if tokens >= BATCH_TOKENS:
                yield batch
                batch, tokens = [], 0
    if batch:
        yield batch
