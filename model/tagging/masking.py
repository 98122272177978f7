"""Replaces each entity by its type."""

from collections.abc import Iterable, Sequence

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.schemes import to_spans
from chaintag.model.tagging.tokenized import TokenizedSentence


def masked(
    text: str, sentences: Iterable[TokenizedSentence], tags: Iterable[Sequence[str]], start: int = 0
) -> str:
    """`text` stands `start` characters into the input that the sentences' offsets count in."""
    parts: list[str] = []
    kept_from = 0
    for sentence, its_tags in zip(sentences, tags, strict=True):
        if its_tags.count(OUTSIDE) < len(its_tags):
            for first, after, label in to_spans(its_tags):
                parts += text[kept_from : sentence.offsets[first][0] - start], f"[{label}]"
                kept_from = sentence.offsets[after - 1][1] - start
    return "".join(parts) + text[kept_from:]
