"""The train stage: from labelled data, and perhaps pseudo-labelled data, to a model folder."""

from __future__ import annotations

import errno
import logging
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.atomic import replacing
from chaintag.errors import ChaintagError
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.saving import storage
from chaintag.model.training import provenance, resuming
from chaintag.model.training.config import TrainingConfig, check_outside
from chaintag.model.training.data import TrainingData, read_labelled, training_job, with_resources
from chaintag.model.training.fitting import fit
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.results import AGREEMENT, final_scores
from chaintag.model.training.run_options import SPLITS, file_lists

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)


def train(run: Run) -> ChainModel:
    """Every refusal comes before the first folder is moved, and before TensorFlow is loaded."""
    with run.reserved():
        data = with_resources(read_labelled(run.config), run.config)
        with run.resumable(data, starts_slowly=bool(run.config.settings.get("transformer"))):
            return run.finish(data)


class Run:
    """One model's way to its folder. `command` has the options that `--resume` repeats."""

    def __init__(self, config: TrainingConfig, folder: OutputFolder, command: Mapping[str, Any]) -> None:
        check_outside(command, (*SPLITS, "tensorboard", "transformer", *file_lists()), folder)
        self.config, self.folder, self._command = config, folder, command
        self._base_folder = config.options.init_from
        self.settings = config.deciding_settings
        self.record: dict[str, Any] = {}

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep other runs out of the folder, which must be free to fill."""
        if not self.config.is_chief:
            yield
            return
        with self.folder.locked():
            self.folder.check_replaceable(by_sample=self.config.is_sample)
            yield

    def record_inputs(self, data: TrainingData) -> None:
        logs = (
            {"tensorboard": folder} if (folder := self.config.options.tensorboard) else {}
        )  # it has the time
        self.record = resuming.run_record({**self._command, **logs}, self.settings, data)

    def depend_on(self, name: str, digest: str) -> None:
        """Record an input that an earlier stage of the command made. A resumed run must get the same."""
        path = self.folder.checkpoints / name
        if path.exists() and path.read_text() != digest:
            raise resuming.cannot_resume(self.folder, f"{name} changed since it began")
        if self.config.is_chief and not path.exists():
            with replacing(path) as file:
                file.write(digest.encode())
        self.record["inputs"][name] = digest

    def has_depended_on(self, name: str) -> bool:
        return (self.folder.checkpoints / name).exists()

    def begin(self) -> None:
        """Make the partial folder. An earlier one moves aside."""
        moved_to = self.folder.clear_partial()
        if moved_to and self._base_folder and Path(self._base_folder).resolve() == self.folder.partial:
            self._base_folder = self.record["options"]["init_from"] = str(moved_to)
        self.folder.begin(self.record)

    @contextmanager
    def resumable(self, data: TrainingData, starts_slowly: bool) -> Iterator[None]:
        """Begin or resume. After a failure, keep the partial folder if there is something to resume."""
        folder, is_resumed = self.folder, self.config.options.resume
        self.record_inputs(data)
        if is_resumed:
            resuming.check_same(folder.unfinished_run(), self.record, folder)
            log.info(f"Resuming the run in {shown(folder.partial)}/.")
        if not self.config.is_chief:
            yield
            return
        try:
            if not is_resumed:
                self.begin()
            folder.checkpoints.mkdir(exist_ok=True)
            yield
        except BaseException as error:
            is_paused = isinstance(error, KeyboardInterrupt) and starts_slowly and folder.partial.exists()
            if folder.has_progress() or is_paused:
                log.info(f"To go on: chaintag train --resume --output {shlex.quote(shown(folder.path))}")
            elif not is_resumed:
                folder.abandon()
            # TensorFlow reports a full disk as an error of its own, with the system's words in it.
            if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
                raise ChaintagError(
                    f"There is no room on the disk for the run in {shown(folder.partial)}/. "
                    "Earlier models are unharmed. Free some space, and train again."
                ) from error
            raise

    def finish(self, data: TrainingData) -> ChainModel:
        """Train from the last checkpoint, score, and put the model in its folder."""
        job, folder, model = self._job(data), self.folder, None
        if not self.config.is_chief:
            return fit(job)
        try:
            model = fit(job)
            self._describe(model, data)
            model.info.scores = final_scores(model, job, data.scored)
            model.info.provenance["run"] = resuming.run_digest(self.record)
            folder.publish(model, self.config.options.overwrite)
        except KeyboardInterrupt as interrupt:
            best = interrupt.tagger if isinstance(interrupt, TrainingInterrupted) else model
            if best is not None and folder.partial.exists():
                self._describe(best, data)
                folder.keep_unfinished(best)
                log.info(f"The best model so far is in {shown(folder.partial)}/.")
            raise
        log.info(f"Saved the model in {shown(folder.path)}/.")
        return model

    def _job(self, data: TrainingData) -> TrainingJob:
        base = storage.load(self._base_folder) if self._base_folder else None
        dev = data.splits.get("dev") or data.splits[AGREEMENT]
        job = training_job(self.config, data.splits["train"], dev, data.vectors, base)
        job.pseudo_labelled, job.checkpoints = data.pseudo_labelled, self.folder.checkpoints
        if self.config.is_chief and isinstance(logs := self.config.options.tensorboard, str):
            job.tensorboard = Path(logs).expanduser()
            job.tensorboard.mkdir(parents=True, exist_ok=True)
            log.info(f"To watch the run: tensorboard --logdir {shlex.quote(shown(job.tensorboard))}")
        return job

    def _describe(self, model: ChainModel, data: TrainingData) -> None:
        info, base = model.info, self.config.base
        info.tokenizer, info.conventions = data.tokenizer
        info.vectors = base.vectors if base else [each["name"] for each in data.provenance["vectors"]]
        info.data, info.scores = data.records, {}
        info.provenance |= provenance.environment() | data.provenance
