"""Training any tagger, with no folder involved."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chaintag.model.calibration import fit_temperature
from chaintag.model.evaluation import Scores, score
from chaintag.model.families import family
from chaintag.model.job import TrainingInterrupted, TrainingJob
from chaintag.model.seen import Seen

if TYPE_CHECKING:
    from chaintag.data_utils.corpus import Corpus
    from chaintag.model.tagger import Tagger


def fit(job: TrainingJob) -> Tagger:
    """The family's model, with the words that it has seen and the temperature that fits dev."""
    try:
        tagger: Tagger = family(job.tagger).train(job)
    except TrainingInterrupted as interrupted:
        _complete(interrupted.tagger, job)
        raise
    try:
        _complete(tagger, job)
    except KeyboardInterrupt:
        raise TrainingInterrupted(tagger) from None
    return tagger


def score_corpus(tagger: Tagger, corpus: Corpus) -> Scores:
    documents = tagger.tag_documents(corpus.token_documents())
    return score(corpus, [tags for document in documents for tags in document])


def _complete(tagger: Tagger, job: TrainingJob) -> None:
    tagger.info.seed = job.seed
    tagger.seen = Seen.from_corpus(job.train)
    if job.init_from is not None and job.init_from.seen is not None:
        tagger.seen |= job.init_from.seen
    if job.is_chief:
        tagger.info.temperature = fit_temperature(tagger, job.dev)
