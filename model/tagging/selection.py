"""Active learning by uncertainty sampling: picks the sentences most worth labelling next."""

import heapq
import math
from collections.abc import Iterable
from numbers import Integral
from typing import TypeVar

from chaintag.errors import ChaintagError
from chaintag.model.tagging.annotation import TaggedSentence

Place = TypeVar("Place")


def uncertainty(sentence: TaggedSentence) -> float:
    """The expected number of wrong tags, over the square root of the length.

    The plain count would pick the longest sentences, which cost the most to label, and the mean
    would pick one-word headings.
    """
    length = len(sentence.tokens)
    return (length - sum(sentence.confidence)) / math.sqrt(length)


def most_uncertain(
    sentences: Iterable[tuple[TaggedSentence, Place]], count: int
) -> list[tuple[TaggedSentence, Place]]:
    """The most uncertain first, each wording once and with its place. Holds only `count` at a time."""
    if not isinstance(count, int | Integral) or count < 1:
        raise ChaintagError(f"Ask for one or more uncertain sentences, not {count!r}.")
    kept: list[tuple[float, int, TaggedSentence, Place]] = []  # a heap, with the surest on top
    wordings: set[tuple[str, ...]] = set()
    for number, (sentence, place) in enumerate(sentences):
        if tuple(sentence.tokens) not in wordings:
            wordings.add(tuple(sentence.tokens))
            heapq.heappush(kept, (uncertainty(sentence), -number, sentence, place))
            if len(kept) > count:
                wordings.remove(tuple(heapq.heappop(kept)[2].tokens))
    return [(sentence, place) for _, _, sentence, place in sorted(kept, reverse=True)]
