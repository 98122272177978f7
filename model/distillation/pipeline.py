"""`chaintag train` from top to bottom: train a teacher, pseudo-label plain text, train the student.

Without plain text there is only the last stage, and with `--teacher` there are the last two.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.core.devices import running_on
from chaintag.model.distillation import workload
from chaintag.model.distillation.config import PipelineConfig, parse_options
from chaintag.model.distillation.plain_text import read_plain_text
from chaintag.model.distillation.student_data import with_pseudo_labels, with_teacher
from chaintag.model.distillation.teachers import ModelTeacher, Teacher, open_teacher
from chaintag.model.training import resuming
from chaintag.model.training.config import TrainingConfig
from chaintag.model.training.data import TrainingData, read_labelled, with_resources
from chaintag.model.training.output import shown
from chaintag.model.training.run import Run, train
from chaintag.model.training.splits import content_digest
from chaintag.progress import Progress, reporting_progress

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)


def train_and_save(keywords: Mapping[str, Any]) -> tuple[ChainModel, TrainingConfig]:
    with reporting_progress() as progress:
        config = parse_options(keywords)
        run = Run(*config.model)
        with running_on(config.model.given.get("device", "auto")):
            model = _distil(config, run, progress) if config.distillation.unlabelled else train(run)
        return model, run.config


def _distil(config: PipelineConfig, student: Run, progress: Progress) -> ChainModel:
    """All is read and checked, with both folders locked, before the first stage."""
    options, given = config.distillation, config.model.given
    first = Run(*config.teacher) if config.teacher else None
    student.settings["teacher_labels"] = list(options.teacher_labels or ())
    with student.reserved(), first.reserved() if first else nullcontext():
        labelled = data = read_labelled(student.config)
        teacher = open_teacher(given["teacher"]) if first is None else None
        if teacher is not None:
            data = with_teacher(data, teacher, config)
        text = read_plain_text(options, student.config.reading.encoding, data.tokenizer, data.splits.values())
        if "train" not in data.splits and sum(len(window.sentences) for window in text.windows) < 2:
            raise ChaintagError("--unlabelled has one sentence, and the run has no --train. Give more text.")
        data = with_resources(data, student.config).with_provenance(unlabelled=text.provenance)
        if first is not None:
            same_vectors = data.vectors if first.config.vectors == student.config.vectors else None
            labelled = with_resources(labelled, first.config, same_vectors)
            data = data.with_provenance(transformer=labelled.provenance["transformer"])

        progress.expect(workload.stages(config, data.splits, text.provenance["tokens"]), workload.SPEEDS)
        with student.resumable(data, starts_slowly=True):
            if first is not None:
                progress.next_stage()
                teacher = _train_teacher(first, labelled, student)
                data = with_teacher(data, teacher, config)
            assert teacher is not None
            progress.next_stage()
            data = with_pseudo_labels(data, teacher, text.windows, config)
            del teacher  # its weights may fill a gigabyte, which the student can use
            pseudo_labelled = data.pseudo_labelled or data.splits["train"]
            student.depend_on("the pseudo-labels", content_digest(pseudo_labelled))
            progress.next_stage()
            return student.finish(data)


def _train_teacher(run: Run, data: TrainingData, student: Run) -> Teacher:
    """A resumed run finds the teacher finished, or takes it up where it stopped."""
    folder, is_resumed = run.folder, student.config.options.resume
    run.record_inputs(data)
    model = None
    if is_resumed and resuming.has_finished(run.record, folder):
        log.info(f"The teacher in {shown(folder.path)}/ is trained.")
        if resuming.has_begun(run.record, folder):  # a kill came just after it was saved
            folder.abandon()
    elif student.has_depended_on("the teacher"):
        raise resuming.cannot_resume(student.folder, f"its teacher is no longer in {shown(folder.path)}/")
    else:
        try:
            if not (is_resumed and resuming.has_begun(run.record, folder)):
                run.begin()
            folder.checkpoints.mkdir(exist_ok=True)
            model = run.finish(data)
        except BaseException:
            if folder.has_progress():
                (student.folder.checkpoints / "teacher").touch()  # so that the student's run is kept too
            else:
                folder.abandon()
            raise
    teacher = ModelTeacher(model, folder.path)
    student.depend_on("the teacher", str(teacher.checksum))
    return teacher
