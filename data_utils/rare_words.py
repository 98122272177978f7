"""Which words are common in the training data. A model keeps only those: a rare one may be private."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import chain
from typing import TypeVar

from chaintag.data_utils.corpus import Corpus

Form = TypeVar("Form", bound=Hashable)

MIN_SENTENCES = 5
MIN_DOCUMENTS = 3  # a patient's name fills one note, and is rare all the same
_FEWEST_DOCUMENTS = 10  # in a corpus of fewer, few words are in several


def common_words(corpus: Corpus, forms: Callable[[str], Iterable[Form]]) -> set[Form]:
    """Of the `forms` of the tokens, those that are in enough different sentences and documents."""
    forms_of = cache(lambda word: tuple(forms(word)))

    def frequent(texts: Iterable[Iterable[str]], minimum: int) -> set[Form]:
        counts: Counter[Form] = Counter()
        for text in texts:
            counts.update(set(chain.from_iterable(map(forms_of, text))))
        return {form for form, count in counts.items() if count >= minimum}

    # Copies of a sentence or a document count once.
    documents = {tuple(map(tuple, document)) for document in corpus.token_documents()}
    common = frequent(set(chain.from_iterable(documents)), MIN_SENTENCES)
    if len(documents) >= _FEWEST_DOCUMENTS:
        common &= frequent(map(chain.from_iterable, documents), MIN_DOCUMENTS)
    return common
