"""An audit from start to end: read, train on each part, ask about the rest."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.core.families import abilities
from chaintag.model.core.setting_checks import flag, settings_of
from chaintag.model.evaluation.analysis import evaluate_predictions
from chaintag.model.evaluation.evidence import answer_count
from chaintag.model.evaluation.overlap import find_overlap
from chaintag.model.evaluation.units import Units
from chaintag.model.saving import storage
from chaintag.model.training.audit import NOT_FOR_AUDITS, curve
from chaintag.model.training.audit.findings import Findings
from chaintag.model.training.audit.folds import Fold, Folds
from chaintag.model.training.audit.predictions import HeldOutPredictions, predict_held_out
from chaintag.model.training.audit.suspects import rank_suspects
from chaintag.model.training.audit.votes import Relabelling, disagreements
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
_MIN_TRAIN_SENTENCES = 5  # for a point of the curve


def audit(source: Any, folds: int | None = None, **options: Any) -> Findings:
    """Cross-validate the model that `chaintag.train(source, **options)` would give."""
    config = _config(source, options)
    if folds is not None and not 2 <= folds <= MAX_FOLDS:
        raise ChaintagError(f"--folds is from 2 to {MAX_FOLDS}, not {folds}.")
    corpus = read_given(source, options=config.reading, base=config.kept_base)[0]["train"]
    check_labels({"train": corpus}, config.kept_base)
    usual_folds, shares = _effort(config, corpus)
    parts = Folds(corpus, folds or usual_folds, config.options.seed)
    size = round(sum(len(fold.train) for fold in parts.splits) / len(parts.splits))
    samples = _trainable(corpus, [parts.samples(share)[0] for share in shares])

    models = _Models(config, corpus)
    predictions = models.predictions([*parts.splits, *samples])
    of_folds, of_samples = predictions[: len(parts.splits)], predictions[len(parts.splits) :]
    tagged = {number: tags for fold in of_folds for number, tags in fold.tags.items()}
    gold_probabilities = {
        change: gold_probability
        for fold in of_folds
        for change, gold_probability in fold.gold_probabilities.items()
    }

    predicted = [tagged[number] for number in range(len(tagged))]
    runs = Units(corpus).runs(1)  # copies are no further evidence
    scores = evaluate_predictions(
        Corpus([[corpus.sentences[n] for n in run] for run in runs], corpus.scheme),
        [predicted[n] for run in runs for n in run],
    )
    points, step = [], None
    for sample, prediction in zip(samples, of_samples, strict=True):
        points.append(
            curve.point(len(sample.train), part_of(corpus, sample.test), list(prediction.tags.values()))
        )
    if of_samples:
        before = of_samples[-1].tags
        step = curve.last_step(part_of(corpus, before), list(before.values()), [tagged[n] for n in before])
    return Findings(
        config.options.tagger,
        len(parts.splits),
        parts.by_document,
        scores,
        find_overlap(corpus, predicted, models.base.seen if models.base else None),
        [*points, curve.Point(size, scores.main, scores.interval)],
        step,
        curve.lacking_examples(scores, step),
        rank_suspects(corpus, predicted, gold_probabilities),
    )


def _config(source: Any, options: Mapping[str, Any]) -> TrainingConfig:
    given = {name: value for name, value in gather(options).items() if name not in NOT_FOR_AUDITS}
    for name in given.keys() & settings_of(DistillationOptions).keys():
        raise ChaintagError(f"An audit is of labelled data alone, so it takes no {flag(name)}. Leave it out.")
    return training_config(given | gather({"train": source}))


def _effort(config: TrainingConfig, corpus: Corpus) -> tuple[int, tuple[float, ...]]:
    """The number of folds, and the curve's sizes as shares of a fold's: under four trainings of a network."""
    if abilities(config.options.tagger).trains_at_once:
        return 5, (1 / 8, 1 / 4, 1 / 2)
    return 4 if corpus.token_count <= _SMALL_CORPUS_TOKENS else 3, (1 / 8, 1 / 2)


def _trainable(corpus: Corpus, samples: list[Fold]) -> list[Fold]:
    """One of each size, with something to learn and something to score."""
    by_size = {len(sample.train): sample for sample in samples}
    return [
        sample
        for size, sample in by_size.items()
        if size >= _MIN_TRAIN_SENTENCES and all(answer_count(part_of(corpus, side)) for side in sample)
    ]


class _Models:
    """Trains one model at a time as `chaintag train` would, with a dev set held out of its own data."""

    def __init__(self, config: TrainingConfig, corpus: Corpus) -> None:
        self._config, self._corpus = config, corpus
        self._vectors = load_config_vectors(config)
        self.base = storage.load(config.options.init_from) if config.options.init_from else None
        self._unscored = kept_types(training_job(config, corpus, corpus, [], self.base))
        self._candidates: dict[int, list[Relabelling]] = defaultdict(list)
        for change in disagreements(corpus):
            self._candidates[change.sentence].append(change)

    def predictions(self, splits: list[Fold]) -> list[HeldOutPredictions]:
        predictions = []
        total = sum(len(split.train) for split in splits)
        with progress_bar("Audit", total=total, bar_format=TIME_LEFT) as bar:
            for number, split in enumerate(splits, 1):
                log.info(f"Model {number} of {len(splits)}: {counted(len(split.train), 'sentence')}.")
                with _without_notes():
                    predictions.append(self._train_and_predict(split))
                bar.update(len(split.train))
        return predictions

    def _train_and_predict(self, split: Fold) -> HeldOutPredictions:
        train, dev = hold_out(part_of(self._corpus, split.train), self._config.options.seed)
        model = fit(training_job(self._config, train, dev, self._vectors, self.base))
        return predict_held_out(model, self._corpus, split.test, self._candidates, self._unscored)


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
