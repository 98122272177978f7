"""The entity types, or plain tags, that some data has."""

from collections.abc import Collection, Iterable

from chaintag.data_utils.corpus import UNLABELLED, Corpus
from chaintag.data_utils.schemes import split_tag


def labels_in(tags: Iterable[str], has_entities: bool) -> set[str]:
    """Entity types, or plain tags."""
    return {split_tag(tag)[1] if has_entities else tag for tag in tags} - {"", UNLABELLED}


def labels_of(corpus: Corpus) -> set[str]:
    return labels_in({tag for sentence in corpus.sentences for tag in sentence.tags}, corpus.has_entities)


def listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)[:8]) + (f" and {len(labels) - 8} more" if len(labels) > 8 else "")
