"""Keeps the entity types of the model of `--init-from` that the new data never labels.

To train on such data as it stands would teach the model that those types are gone.
"""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.data_utils.schemes import to_spans
from chaintag.model.core.windows import split_like
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training.label_sets import labels_in, labels_of, listed

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.core.job import TrainingJob

log = logging.getLogger(__name__)


def kept_types(job: TrainingJob) -> set[str]:
    old = job.init_from
    if old is None or not job.keeps_labels or not old.info.has_entities:
        return set()
    return labels_in(old.info.labels, True) - labels_of(job.train)


def with_kept_types(job: TrainingJob) -> TrainingJob:
    """The job with the old model's tags for those types, in dev too: it chooses the epoch."""
    old, types = job.init_from, kept_types(job)
    if old is None or not types:
        return job
    log.info(
        f"The new data labels no {listed(types)}, so the old model supplies them. --new-label-set drops them."
    )
    return replace(
        job,
        kept_types=frozenset(types),
        train=_supplied(job.train, old, types),
        dev=_supplied(job.dev, old, types - labels_of(job.dev)),
        pseudo_labelled=job.pseudo_labelled
        and _supplied(job.pseudo_labelled, old, types - labels_of(job.pseudo_labelled)),
    )


def _supplied(corpus: Corpus, old: ChainModel, types: Collection[str]) -> Corpus:
    """With the old model's entities of these types, wherever the corpus has nothing but `O`."""
    if not types:
        return corpus
    sentences = []
    for sentence, found in zip(corpus.sentences, best_tags(old, corpus.token_documents()), strict=True):
        tags = list(sentence.tags)
        for start, end, label in to_spans(found):
            if label in types and all(tag == OUTSIDE for tag in tags[start:end]):
                tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
        sentences.append(replace(sentence, tags=tags))
    return Corpus(split_like(sentences, corpus.documents), corpus.scheme)
