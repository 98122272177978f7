"""Tags a stream of windows, and picks from it the sentences to label next."""

from collections.abc import Iterable, Iterator

from chaintag.model.core.chain_model import ChainModel
from chaintag.model.tagging.annotation import TaggedSentence, annotate, best_tags
from chaintag.model.tagging.documents import Window
from chaintag.model.tagging.selection import most_uncertain

Tagged = tuple[Window, list[TaggedSentence]]


def tag_batch(
    model: ChainModel, batch: list[Window], with_confidence: bool, nbest: int = 0
) -> Iterator[Tagged]:
    """Without confidence, a sentence has only its tokens and tags."""
    if with_confidence:
        return zip(batch, annotate(model, [window.sentences for window in batch], nbest), strict=True)
    tokens = [[sentence.tokens for sentence in window.sentences] for window in batch]
    tags = iter(best_tags(model, tokens))
    tagged = ([TaggedSentence(words, next(tags)) for words in window] for window in tokens)
    return zip(batch, tagged, strict=True)


def uncertain_windows(model: ChainModel, batches: Iterable[list[Window]], count: int) -> Iterator[Tagged]:
    """The most uncertain sentences, each as a window that holds nothing else and ends its origin."""
    candidates = (
        (sentence, (tokenized, window.document, window.origin))
        for batch in batches
        for window, sentences in tag_batch(model, batch, with_confidence=True)
        for tokenized, sentence in zip(window.sentences, sentences, strict=True)
    )
    for sentence, (tokenized, document, origin) in most_uncertain(candidates, count):
        yield Window(document, [tokenized], origin, tokenized.text, tokenized.offsets[0][0], True), [sentence]
