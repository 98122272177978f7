"""Data augmentation: text in other letter cases, as people type it in chats, headings and forms."""

import random
from collections.abc import Callable
from dataclasses import replace

from chaintag.data_utils.corpus import Corpus

# Each way of writing a word, and its part of all recased text.
CASINGS: tuple[tuple[Callable[[str], str], float], ...] = (
    (str.lower, 0.6),
    (str.upper, 0.2),
    (str.capitalize, 0.2),
)


def with_recased_copies(corpus: Corpus, share: float) -> Corpus:
    """The corpus, and after it copies of that share of its documents, each in one other case.

    The choice depends on no seed, so that what is cached for one run serves the next.
    """
    draw = random.Random(0).random
    documents = sorted(corpus.documents, key=lambda _: draw())
    copies, taken, parts = [], 0, 0.0
    for recase, part in CASINGS:
        parts += part
        end = round(parts * share * len(documents))
        for document in documents[taken:end]:
            copy = [replace(sentence, tokens=list(map(recase, sentence.tokens))) for sentence in document]
            if copy != document:  # a script without case has nothing to learn here
                copies.append(copy)
        taken = end
    return Corpus([*corpus.documents, *copies], corpus.scheme)
