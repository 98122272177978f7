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
from chaintag.model.saving import storage
from chaintag.model.training.audit import NOT_FOR_AUDITS, curve
from chaintag.model.training.audit.findings import Findings
from chaintag.model.training.audit.folds import Folds, Parting
from chaintag.model.training.audit.opinions import Opinion, ask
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

MOST_FOLDS = 20
# Up to here a network's training takes time in proportion to its data. Above, it takes fewer epochs, so
# that a fold costs nearly as much as all the data.
_SMALL_CORPUS_TOKENS = 45_000
_FEWEST_LEARNED = 5  # sentences, for a point of the curve


def audit(source: Any, folds: int | None = None, **options: Any) -> Findings:
    """Cross-validate the model that `chaintag.train(source, **options)` would give."""
    config = _config(source, options)
    if folds is not None and not 2 <= folds <= MOST_FOLDS:
        raise ChaintagError(f"--folds is from 2 to {MOST_FOLDS}, not {folds}.")
    corpus = read_given(source, options=config.reading, base=config.kept_base)[0]["train"]
    check_labels({"train": corpus}, config.kept_base)
    usual_folds, shares = _effort(config, corpus)
    parts = Folds(corpus, folds or usual_folds, config.options.seed)
    size = round(sum(len(fold.learned) for fold in parts.partings) / len(parts.partings))
    samples = _teachable(corpus, [parts.sample(round(share * size)) for share in shares])

    models = _Models(config, corpus)
    opinions = models.opinions([*parts.partings, *samples])
    of_folds, of_samples = opinions[: len(parts.partings)], opinions[len(parts.partings) :]
    tagged = {number: tags for fold in of_folds for number, tags in fold.tags.items()}
    beliefs = {change: belief for fold in of_folds for change, belief in fold.beliefs.items()}

    predicted = [tagged[number] for number in range(len(tagged))]
    scores = evaluate_predictions(*parts.paired(tagged))
    points, step = [], None
    for sample, opinion in zip(samples, of_samples, strict=True):
        points.append(curve.point(len(sample.learned), *parts.paired(opinion.tags)))
    if of_samples:
        before = of_samples[-1].tags
        _, after = parts.paired({number: tagged[number] for number in before})
        step = curve.last_step(*parts.paired(before), after)
    return Findings(
        config.options.tagger,
        len(parts.partings),
        parts.by_document,
        scores,
        find_overlap(corpus, predicted, models.base.seen if models.base else None),
        [*points, curve.Point(size, scores.main, scores.interval)],
        step,
        curve.lacking_examples(scores, step),
        rank_suspects(corpus, predicted, beliefs),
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


def _teachable(corpus: Corpus, samples: list[Parting]) -> list[Parting]:
    """One of each size, with something to learn and something to score."""
    by_size = {len(sample.learned): sample for sample in samples}
    return [
        sample
        for size, sample in by_size.items()
        if size >= _FEWEST_LEARNED and all(answer_count(part_of(corpus, side)) for side in sample)
    ]


class _Models:
    """Trains one model at a time as `chaintag train` would, with a dev set held out of its own data."""

    def __init__(self, config: TrainingConfig, corpus: Corpus) -> None:
        self._config, self._corpus = config, corpus
        self._vectors = load_config_vectors(config)
        self.base = storage.load(config.options.init_from) if config.options.init_from else None
        self._unscored = kept_types(training_job(config, corpus, corpus, [], self.base))
        self._doubts: dict[int, list[Relabelling]] = defaultdict(list)
        for change in disagreements(corpus):
            self._doubts[change.sentence].append(change)

    def opinions(self, partings: list[Parting]) -> list[Opinion]:
        opinions = []
        total = sum(len(parting.learned) for parting in partings)
        with progress_bar("Audit", total=total, bar_format=TIME_LEFT) as bar:
            for number, parting in enumerate(partings, 1):
                log.info(f"Model {number} of {len(partings)}: {counted(len(parting.learned), 'sentence')}.")
                with _without_notes():
                    opinions.append(self._opinion(parting))
                bar.update(len(parting.learned))
        return opinions

    def _opinion(self, parting: Parting) -> Opinion:
        train, dev = hold_out(part_of(self._corpus, parting.learned), self._config.options.seed)
        model = fit(training_job(self._config, train, dev, self._vectors, self.base))
        return ask(model, self._corpus, parting.asked, self._doubts, self._unscored)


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
