"""Training any tagger, with no folder involved."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.families import abilities, family
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.core.seen import Seen
from chaintag.model.training.calibration import fit_temperature
from chaintag.model.training.kept_types import with_kept_types

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

# Gold data is repeated until it has this many tokens for each taught one, and no more often than this.
GOLD_SHARE, MOST_REPEATS = 0.25, 20


def fit(job: TrainingJob) -> ChainModel:
    """The family's model, with the words that it has seen and the temperature that fits dev."""
    job = with_kept_types(job)
    try:
        tagger: ChainModel = family(job.tagger).train(_mixed(job))
    except TrainingInterrupted as interrupted:
        _complete(interrupted.tagger, job)
        raise
    try:
        _complete(tagger, job)
    except KeyboardInterrupt:
        raise TrainingInterrupted(tagger) from None
    return tagger


def _mixed(job: TrainingJob) -> TrainingJob:
    """One corpus of the pseudo-labelled and the gold data, for a family that knows of only one."""
    if job.pseudo_labelled is None or abilities(job.tagger).mixes_pseudo_labels:
        return job
    repeats = min(
        max(round(GOLD_SHARE * job.pseudo_labelled.token_count / job.train.token_count), 1), MOST_REPEATS
    )
    documents = job.pseudo_labelled.documents + job.train.documents * repeats
    return replace(job, train=Corpus(documents, job.train.scheme), pseudo_labelled=None)


def _complete(tagger: ChainModel, job: TrainingJob) -> None:
    tagger.info.seed = job.seed
    tagger.seen = Seen.from_corpus(job.train)
    if job.pseudo_labelled is not None:
        tagger.seen |= Seen.from_corpus(job.pseudo_labelled)
    if job.init_from is not None and job.init_from.seen is not None:
        tagger.seen |= job.init_from.seen
    if job.is_chief:
        tagger.info.temperature = fit_temperature(tagger, job.dev)
