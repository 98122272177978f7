"""What happens around the steps: dev scores, early stopping, progress and checkpoints."""

import json
import logging
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from chaintag.atomic import replacing
from chaintag.errors import ChaintagError
from chaintag.model.core.job import TrainingJob
from chaintag.model.evaluation.evidence import can_choose_on
from chaintag.model.neural.settings import Recipe
from chaintag.model.neural.training.trainer import Trainer
from chaintag.progress import TIME_LEFT, progress_bar, time_left

log = logging.getLogger(__name__)

_CHECKPOINT = "state.npz"


class EpochCallback(keras.callbacks.Callback):
    """`exported` are the weights of the network that is scored and saved: a copy made after each epoch."""

    def __init__(
        self,
        job: TrainingJob,
        recipe: Recipe,
        steps: int,
        trainer: Trainer,
        exported: Mapping[str, tf.Variable],
        dev_score: Callable[[], float],
    ) -> None:
        super().__init__()
        self._job, self._recipe, self._steps = job, recipe, steps
        self._trainer, self._exported, self._dev_score = trainer, exported, dev_score
        self._live = {name: weight.variable for name, weight in trainer.objective.weights.items()}
        self._bar: tqdm | None = None
        self._has_traced = False
        # A student ends on the gold data, which a lucky dev score of an earlier epoch would undo.
        self.trusts_dev = can_choose_on(job.dev) and (
            job.pseudo_labelled is None or recipe.patience is not None
        )
        self._board = None
        if job.tensorboard is not None and job.is_chief:
            self._board = tf.summary.create_file_writer(str(job.tensorboard))
        self.history: list[dict[str, float]] = []
        self._best: dict[str, np.ndarray] = {}

    @property
    def is_finished(self) -> bool:
        done, patience = len(self.history), self._recipe.patience or math.inf
        return done == self._recipe.epochs or (done > 0 and done - self.best_epoch >= patience)

    @property
    def best_epoch(self) -> int:
        """Of equal scores the last wins, so that a run does not stop while dev is still at 0."""
        if not self.trusts_dev:
            return len(self.history)
        return int(max(reversed(self.history), key=lambda row: row["dev_score"])["epoch"])

    def keep_best(self) -> None:
        for name, values in self._best.items():
            self._exported[name].assign(values)

    def close(self) -> None:
        for opened in (self._bar, self._board):
            if opened is not None:
                opened.close()

    def on_train_begin(self, logs: Any = None) -> None:
        assert self._recipe.epochs is not None
        total, done = self._recipe.epochs * self._steps, len(self.history) * self._steps
        work = "training on features" if self._job.settings["transformer"] else "training"
        corpora = filter(None, (self._job.train, self._job.pseudo_labelled))
        each = sum(corpus.token_count for corpus in corpora) / self._steps
        self._bar = progress_bar("Epoch", work, each, total=total, initial=done, bar_format=TIME_LEFT)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        assert self._bar is not None
        self._bar.set_description_str(f"Epoch {epoch + 1}/{self._recipe.epochs}")
        self._start = time.perf_counter()
        self._trainer.loss_sum.assign(0.0)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        assert self._bar is not None
        self._bar.update()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        loss = float(self._trainer.loss_sum.numpy()) / self._steps
        if not math.isfinite(loss):
            raise ChaintagError(f"Training diverged in epoch {epoch + 1}. Try a lower --learning-rate.")
        trained = time.perf_counter() - self._start
        for name, weight in self._live.items():
            self._exported[name].assign(weight.numpy())
        row = {"epoch": epoch + 1, "loss": loss, "dev_score": self._dev_score()}
        row |= {"seconds": time.perf_counter() - self._start, "training_seconds": trained}
        weights = {name: weight.numpy() for name, weight in self._exported.items()}
        self.history.append(row)
        if self.best_epoch == len(self.history):
            self._best = weights
        if self._job.checkpoints is not None and self._job.is_chief:
            self._save(self._job.checkpoints / _CHECKPOINT)
        self._report(row)
        self._has_traced = True  # the first epoch's time says little about the others'
        self._trainer.stop_training = self.is_finished

    def resume(self) -> None:
        """Go on from the job's checkpoint, if it has one."""
        if self._job.checkpoints is None or not (path := self._job.checkpoints / _CHECKPOINT).exists():
            return
        try:
            with np.load(path) as saved:
                for name, variable in self._state().items():
                    variable.assign(saved[name])
                self._best = {name: saved[f"best/{name}"] for name in self._exported}
                self.history += json.loads(saved["history"].item())
        except (BadZipFile, EOFError, KeyError, ValueError) as error:
            raise ChaintagError(f"The checkpoint {path} is damaged. Train again without --resume.") from error
        log.info("Going on after epoch %d.", len(self.history))

    def _state(self) -> dict[str, tf.Variable]:
        parts = {"live": self._live, "adam": self._trainer.adam.state}
        return {
            f"{part}/{name}": each for part, variables in parts.items() for name, each in variables.items()
        }

    def _save(self, path: Path) -> None:
        arrays: dict[str, Any] = {name: variable.numpy() for name, variable in self._state().items()}
        arrays |= {f"best/{name}": values for name, values in self._best.items()}
        with replacing(path) as file:
            np.savez(file, history=json.dumps(self.history), **arrays)

    def _report(self, row: dict[str, float]) -> None:
        epoch, epochs = len(self.history), self._recipe.epochs or 0
        measure = "F1" if self._job.train.has_entities else "accuracy"
        line = f"Epoch {epoch}/{epochs}: loss {row['loss']:.3f}, dev {measure} {100 * row['dev_score']:.2f}"
        line += f"{' (best)' if self.trusts_dev and self.best_epoch == epoch else ''}, {row['seconds']:.1f} s"
        if self._has_traced and not self.is_finished:
            line += f", {time_left((epochs - epoch) * row['seconds'])}"
        with tqdm.external_write_mode():
            log.info("%s", line)
        if self._board is not None:
            with self._board.as_default():
                for name in ("loss", "dev_score"):
                    tf.summary.scalar(name, row[name], step=epoch)
