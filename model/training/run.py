"""A training run from start to end: plan, read, have plain text tagged, train, score, save."""

from __future__ import annotations

import errno
import logging
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.training import provenance, resuming
from chaintag.model.training.fitting import fit
from chaintag.model.training.holding_out import hold_out
from chaintag.model.training.material import (
    Material,
    load_base,
    read_material,
    teachers_material,
    training_job,
)
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.plan import TEACHER_SUFFIX, Plan, make_plan, vector_names
from chaintag.model.training.results import AGREEMENT, final_scores
from chaintag.model.training.run_options import gather, run_options
from chaintag.model.training.splits import note_small_dev
from chaintag.model.training.teachers import saved_teacher
from chaintag.model.training.teaching import TagStore, teach

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)


def train_and_save(keywords: Mapping[str, Any]) -> tuple[ChainModel, Plan]:
    """Every refusal comes before the first folder is moved, and before TensorFlow is loaded."""
    given = gather(keywords)
    options = run_options(given)
    folder = OutputFolder(options.output)
    before = folder.unfinished_run() if options.resume else None
    if before is not None:
        given = resuming.resumed_options(before, given, folder)
    plan = make_plan(given, folder)
    if before is not None:
        resuming.check_same_settings(before["settings"], plan.deciding_settings, folder)

    with _reserved(plan, folder):
        material = read_material(plan)
        record = resuming.run_record(plan, material)
        if before is not None:
            resuming.check_same_inputs(before["inputs"], record["inputs"], folder)
            log.info(f"Resuming the run in {shown(folder.partial)}/.")
        if not plan.is_chief:
            return fit(_make_job(plan, material, folder)[0]), plan
        with _unfinished_run_kept(folder, plan, was_resumed=before is not None):
            if before is None:
                _begin(plan, record, folder)
            if plan.teacher is not None:
                _provide_teacher(plan, material, folder, was_resumed=before is not None)
            return _finish(plan, material, record, folder), plan


def _provide_teacher(
    plan: Plan, students: Material, students_folder: OutputFolder, was_resumed: bool
) -> None:
    """The teacher has a run of its own, which a resumed run finds finished, or takes up where it stopped."""
    assert plan.teacher is not None
    folder, material = students_folder.beside(TEACHER_SUFFIX), teachers_material(plan, students)
    record = resuming.run_record(plan.teacher, material)
    progress = students_folder.checkpoints / "teacher"  # the student's run is kept once this is there
    progress.parent.mkdir(exist_ok=True)
    trained = None
    if was_resumed and resuming.has_finished(record, folder):
        log.info(f"The teacher in {shown(folder.path)}/ is trained.")
    elif TagStore(students_folder).teacher_digest() is not None:
        raise resuming.cannot_resume(students_folder, f"its teacher is no longer in {shown(folder.path)}/")
    else:
        log.info(f"Training the teacher, for {shown(folder.path)}/.")
        try:
            if not (was_resumed and resuming.has_begun(record, folder)):
                _begin(plan.teacher, record, folder)
            trained = _finish(plan.teacher, material, record, folder)
        except BaseException:
            if folder.has_progress():
                progress.touch()
            else:
                folder.abandon()
            raise
    progress.touch()
    students.take_teacher(saved_teacher(folder.path, trained), plan)


def _make_job(plan: Plan, material: Material, folder: OutputFolder) -> tuple[TrainingJob, dict[str, Corpus]]:
    """The job, and the data that its model is scored on. A teacher does its work here."""
    train, pseudo_labelled, scored = material.labelled.get("train"), None, material.scored
    if material.text is not None:
        pseudo_labelled = teach(material, TagStore(folder, is_writable=plan.is_chief))
        if train is None:
            train, scored[AGREEMENT] = hold_out(pseudo_labelled, plan.options.seed)
            pseudo_labelled = None
            note_small_dev(scored.get("dev") or scored[AGREEMENT])
    assert train is not None
    job = training_job(plan, train, scored.get("dev") or scored[AGREEMENT], material.vectors, load_base(plan))
    job.pseudo_labelled, job.checkpoints = pseudo_labelled, folder.checkpoints
    if plan.is_chief and isinstance(plan.options.tensorboard, str):
        job.tensorboard = Path(plan.options.tensorboard).expanduser()
        job.tensorboard.mkdir(parents=True, exist_ok=True)
        log.info(f"To watch the run: tensorboard --logdir {shlex.quote(shown(job.tensorboard))}")
    return job, scored


def _begin(plan: Plan, record: dict[str, Any], folder: OutputFolder) -> None:
    moved_to = folder.clear_partial()
    base = record["options"].get("init_from")
    if moved_to and base and Path(base).resolve() == folder.partial:
        record["options"]["init_from"] = str(moved_to)
        plan.options = replace(plan.options, init_from=str(moved_to))
    folder.begin(record)


def _finish(plan: Plan, material: Material, record: dict[str, Any], folder: OutputFolder) -> ChainModel:
    folder.checkpoints.mkdir(exist_ok=True)
    job, scored = _make_job(plan, material, folder)
    tagger = None
    try:
        tagger = fit(job)
        _describe(tagger, plan, material)
        tagger.info.scores = final_scores(tagger, job, scored)
        tagger.info.provenance["run"] = resuming.run_digest(record)
        folder.publish(tagger, plan.options.overwrite)
    except KeyboardInterrupt as interrupt:
        best = interrupt.tagger if isinstance(interrupt, TrainingInterrupted) else tagger
        if best is not None and folder.partial.exists():
            _describe(best, plan, material)
            folder.keep_unfinished(best)
            log.info(f"The best model so far is in {shown(folder.partial)}/.")
        raise
    log.info(f"Saved the model in {shown(folder.path)}/.")
    return tagger


def _describe(tagger: ChainModel, plan: Plan, material: Material) -> None:
    info = tagger.info
    info.tokenizer, info.conventions = material.tokenizer
    info.vectors = plan.base.vectors if plan.base else vector_names(plan.vectors)
    info.data, info.scores = material.records, {}
    info.provenance |= provenance.environment() | material.sources


@contextmanager
def _reserved(plan: Plan, folder: OutputFolder) -> Iterator[None]:
    """Keep other runs out of the folders that this one will fill, which must be free to fill."""
    folders = [folder] if plan.teacher is None else [folder, folder.beside(TEACHER_SUFFIX)]
    with ExitStack() as locks:
        for each in folders if plan.is_chief else ():
            locks.enter_context(each.locked())
            each.check_replaceable(by_sample=plan.is_sample)
        yield


@contextmanager
def _unfinished_run_kept(folder: OutputFolder, plan: Plan, was_resumed: bool) -> Iterator[None]:
    """After a failure, keep the partial folder if there is something to resume, and say how."""
    try:
        yield
    except BaseException as error:
        is_paused = isinstance(error, KeyboardInterrupt) and plan.starts_slowly and folder.partial.exists()
        if folder.has_progress() or is_paused:
            log.info(f"To go on: chaintag train --resume --output {shlex.quote(shown(folder.path))}")
        elif not was_resumed:
            folder.abandon()
        # TensorFlow reports a full disk as an error of its own, with the system's words in it.
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
            raise ChaintagError(
                f"There is no room on the disk for the run in {shown(folder.partial)}/. "
                "Earlier models are unharmed. Free some space, and train again."
            ) from error
        raise
