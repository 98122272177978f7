"""What a model scores on a corpus that reaches it as raw text."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chaintag.data_utils.corpus import UNLABELLED, Corpus, Sentence
from chaintag.data_utils.schemes import to_spans
from chaintag.data_utils.text.conventions import DIGITS, LETTERS, UNSPACED, Conventions
from chaintag.data_utils.text.detokenizing import DetokenizedText, detokenize
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.evaluation.scores import LabelScores
from chaintag.model.evaluation.tally import CORRECT, GOLD, PREDICTED
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.tagging.tokenized import tokenize_sentences

Offsets = Sequence[tuple[int, int]]


class _Found(NamedTuple):
    start: int
    end: int
    label: str


def score_typed_out(
    model: ChainModel,
    corpus: Corpus,
    between: str = "\n\n",
    edit: Callable[[DetokenizedText, list[Sentence]], DetokenizedText] | None = None,
) -> LabelScores:
    _, kind = typed_out_entries(model, corpus, between, edit)
    return LabelScores.from_counts(*np.bincount(kind, minlength=3).tolist())


def typed_out_entries(
    model: ChainModel,
    corpus: Corpus,
    between: str = "\n\n",
    edit: Callable[[DetokenizedText, list[Sentence]], DetokenizedText] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The sentence and the kind of each entry, as in a `Tally`.

    Entities, or tokens with their plain tags, are right if their characters and label are.

    Each document is typed out with `between` between its sentences, and then changed by `edit`.
    """
    tokenizer = model.info.text_tokenizer()
    documents = [document for document in corpus.documents if document]
    conventions = _conventions(tokenizer)
    typed = [detokenize(document, between, conventions) for document in documents]
    if edit:
        typed = list(map(edit, typed, documents))
    tokenized = [tokenize_sentences(each.text, tokenizer) for each in typed]
    tags = iter(best_tags(model, [[sentence.tokens for sentence in each] for each in tokenized]))
    entries: list[tuple[int, int]] = []
    before = 0  # sentences
    for document, (text, offsets), sentences in zip(documents, typed, tokenized, strict=True):
        gold: set[_Found] = set()
        unlabelled = bytearray(len(text))
        for sentence, places in zip(document, offsets, strict=True):
            gold.update(_found(sentence.tags, places, corpus.has_entities))
            for tag, (start, end) in zip(sentence.tags, places, strict=True):
                if tag.startswith(UNLABELLED):
                    unlabelled[start:end] = b"\1" * (end - start)
        found = {each for s in sentences for each in _found(next(tags), s.offsets, corpus.has_entities)}
        gold, found = ({e for e in some if unlabelled.find(1, e.start, e.end) < 0} for some in (gold, found))
        starts = [places[0][0] for places in offsets[1:]]
        for kind, some in ((CORRECT, gold & found), (PREDICTED, found), (GOLD, gold)):
            entries += [(before + bisect_right(starts, each.start), kind) for each in some]
        before += len(document)
    numbers, kinds = np.array(entries, int).reshape(-1, 2).T
    return numbers, kinds


def _conventions(tokenizer: TokenizerConfig) -> Conventions:
    if tokenizer.name == "characters":
        return Conventions(characters=(UNSPACED, LETTERS, DIGITS))
    return Conventions.from_json(tokenizer.conventions or {})


def _found(tags: list[str], offsets: Offsets, has_entities: bool) -> Iterator[_Found]:
    spans = to_spans(tags) if has_entities else ((at, at + 1, tag) for at, tag in enumerate(tags))
    return (_Found(offsets[first][0], offsets[after - 1][1], label) for first, after, label in spans)
