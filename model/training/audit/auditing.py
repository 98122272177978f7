"""An audit from start to end: read, train on each part, ask about the rest."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.core.families import abilities
from chaintag.model.core.setting_checks import flag, settings_of
from chaintag.model.evaluation.analysis import evaluate_predictions
from chaintag.model.evaluation.evidence import answer_count, enough_answers
from chaintag.model.evaluation.intervals import Jackknife
from chaintag.model.evaluation.overlap import find_overlap
from chaintag.model.evaluation.tally import Tally
from chaintag.model.saving import storage
from chaintag.model.training.audit import NOT_FOR_AUDITS, curve
from chaintag.model.training.audit.findings import Findings
from chaintag.model.training.audit.folds import Fold, Folds
from chaintag.model.training.audit.predictions import HeldOutBatch, Opinion, predict_held_out
from chaintag.model.training.audit.suspects import rank_suspects
from chaintag.model.training.audit.votes import Relabelling, disagreements
from chaintag.model.training.calibration import fit_temperature
from chaintag.model.training.config import TrainingConfig, training_config
from chaintag.model.training.data import load_config_vectors, training_job
from chaintag.model.training.fitting import fit
from chaintag.model.training.holding_out import hold_out, part_of
from chaintag.model.training.kept_types import kept_types
from chaintag.model.training.run_options import DistillationOptions, gather
from chaintag.model.training.splits import check_labels, read_given
from chaintag.progress import TIME_LEFT, progress_bar
from chaintag.wording import counted

log = logging.getLogger(__name__)

MAX_FOLDS = 20
# Up to here a network's training takes time in proportion to its data. Above, it takes fewer epochs, so
# that a fold costs nearly as much as all the data.
_SMALL_CORPUS_TOKENS = 45_000
_DEV_SETS = 40  # a fold holds out a dev set if it has this many times the answers that one needs
_MIN_TRAIN_SENTENCES = 5  # for a point of the curve


def audit(source: Any, folds: int | None = None, **options: Any) -> Findings:
    """Cross-validate the model that `chaintag.train(source, **options)` would give."""
    validation = CrossValidation(source, folds, **options)
    corpus, splits = validation.corpus, validation.folds.splits
    by_size = validation.curve_folds() | {_mean_size(splits): splits}
    tags: dict[int, list[list[str]]] = {size: [[] for _ in corpus.sentences] for size in by_size}
    voted = disagreements(corpus)
    opinions: dict[Relabelling, Opinion] = {}
    for index, batch in validation.predictions(list(by_size.values())):
        batch.fill_in(tags[list(by_size)[index]])
        if index == len(by_size) - 1:
            opinions |= batch.opinions(corpus, voted)

    *_, predicted = tags.values()
    in_base = find_overlap(corpus, predicted, validation.base.seen if validation.base else None)
    scores = replace(
        evaluate_predictions(corpus, predicted, jackknife=cross_validated(corpus, splits)), in_train=in_base
    )
    points, step = curve.learning_curve(
        {size: Tally(corpus, each) for size, each in tags.items()},
        Jackknife(corpus, [fold.test for fold in splits]),
    )
    points[-1] = replace(points[-1], interval=scores.interval)
    return Findings(
        validation.config.options.tagger,
        len(splits),
        validation.folds.by_document,
        scores,
        points,
        step,
        curve.lacking_examples(scores, step),
        rank_suspects(corpus, opinions),
    )


class CrossValidation:
    """Trains one model at a time as `chaintag train` would."""

    def __init__(self, source: Any, folds: int | None = None, **options: Any) -> None:
        self.config = config = _config(source, options)
        if folds is not None and not 2 <= folds <= MAX_FOLDS:
            raise ChaintagError(f"--folds is from 2 to {MAX_FOLDS}, not {folds}.")
        self.corpus = corpus = read_given(source, options=config.reading, base=config.kept_base)[0]["train"]
        check_labels({"train": corpus}, config.kept_base)
        usual_folds, self._shares = _effort(config, corpus)
        self.folds = Folds(corpus, folds or usual_folds, config.options.seed)
        self._vectors = load_config_vectors(config)
        self.base = storage.load(config.options.init_from) if config.options.init_from else None
        self._unscored = kept_types(training_job(config, corpus, corpus, [], self.base))

    def curve_folds(self) -> dict[int, list[Fold]]:
        """The folds again for each smaller size at which all of them have something to learn."""
        return {
            _mean_size(folds): folds
            for folds in map(self.folds.samples, self._shares)
            if all(
                len(train) >= _MIN_TRAIN_SENTENCES and answer_count(part_of(self.corpus, train))
                for train, _ in folds
            )
        }

    def predictions(self, rounds: list[list[Fold]]) -> Iterator[tuple[int, HeldOutBatch]]:
        """For all sentences, from each round of folds in turn. Each batch comes with its round's index."""
        jobs = [(index, fold) for index, folds in enumerate(rounds) for fold in folds]
        total = sum(len(fold.train) for _, fold in jobs)
        with progress_bar("Audit", total=total, bar_format=TIME_LEFT) as bar:
            for number, (index, fold) in enumerate(jobs, 1):
                log.info(f"Model {number} of {len(jobs)}: {counted(len(fold.train), 'sentence')}.")
                for batch in predict_held_out(self.model(fold), self.corpus, fold.test, self._unscored):
                    yield index, batch
                bar.update(len(fold.train))

    def model(self, fold: Fold) -> ChainModel:
        """On little data, nothing is held out: what a small dev set takes away, and the epoch that it picks,
        move the score by chance. The temperature, which changes no tag, is then fitted on the test part."""
        train = part_of(self.corpus, fold.train)
        is_small = answer_count(train) < _DEV_SETS * enough_answers(train.has_entities)
        if is_small:  # a dev set too small to choose on
            dev = Corpus([[min(train.sentences, key=lambda each: len(each.tokens))]], train.scheme)
        else:
            train, dev = hold_out(train, self.config.options.seed)
        with _without_notes():
            model = fit(training_job(self.config, train, dev, self._vectors, self.base))
        if is_small:
            model.info.temperature = fit_temperature(model, part_of(self.corpus, fold.test))
        return model


def cross_validated(corpus: Corpus, folds: list[Fold]) -> Jackknife:
    """For intervals on the score of a model that has all of the corpus."""
    return Jackknife(corpus, [fold.test for fold in folds], _mean_size(folds) / len(corpus.sentences))


def _mean_size(folds: list[Fold]) -> int:
    return round(sum(len(fold.train) for fold in folds) / len(folds))


def _config(source: Any, options: Mapping[str, Any]) -> TrainingConfig:
    given = {name: value for name, value in gather(options).items() if name not in NOT_FOR_AUDITS}
    for name in given.keys() & settings_of(DistillationOptions).keys():
        raise ChaintagError(f"An audit is of labelled data alone, so it takes no {flag(name)}. Leave it out.")
    return training_config(given | gather({"train": source}))


def _effort(config: TrainingConfig, corpus: Corpus) -> tuple[int, tuple[float, ...]]:
    """The number of folds, and the curve's sizes as shares of a fold's: under four trainings of a network."""
    if abilities(config.options.tagger).trains_at_once:
        return 5, (1 / 8, 1 / 4, 1 / 2)
    return 4 if corpus.token_count <= _SMALL_CORPUS_TOKENS else 3, (1 / 4,)


@contextmanager
def _without_notes() -> Iterator[None]:
    """Each training would say much the same. Its progress bar and its warnings stay."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    handlers = list(logging.getLogger("chaintag").handlers)
    for handler in handlers:
        handler.addFilter(is_warning)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_warning)
