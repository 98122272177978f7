"""The options of `chaintag train`, parsed once: the model's own, and those of the stages before it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from chaintag.data_utils.reading import ReadOptions
from chaintag.data_utils.sources import STDIN
from chaintag.errors import ChaintagError, FileError
from chaintag.model.core.setting_checks import flag
from chaintag.model.distillation.student_vectors import encoder_of, with_subword_table
from chaintag.model.training.config import NamedEncoder, TrainingConfig, check_outside, training_config
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.resuming import resumed_options
from chaintag.model.training.run_options import (
    SPLITS,
    DistillationOptions,
    RunOptions,
    gather,
    options_of,
    parsed,
)
from chaintag.model.training.splits import refuse_without_data

_TEACHER_SUFFIX = ".teacher"
# What a teacher that the run trains shares with its student. All else is the student's alone.
_SHARED_OPTIONS = (*SPLITS, "dataset", "seed", "overwrite")
_SHARED_SETTINGS = ("vectors", "word_lists", "device", "precision", "crf_ops")


class Stage(NamedTuple):
    """A model to train."""

    config: TrainingConfig
    folder: OutputFolder
    given: Mapping[str, Any]  # the options of the command that would train it


@dataclass(frozen=True)
class PipelineConfig:
    model: Stage  # the student, if there is plain text
    distillation: DistillationOptions
    teacher: Stage | None  # the one to train first


def parse_options(keywords: Mapping[str, Any]) -> PipelineConfig:
    given = gather(keywords)
    where = parsed(RunOptions, {name: given[name] for name in ("output", "resume") if name in given})
    folder = OutputFolder(where.output)
    if where.resume:
        given = resumed_options(given, folder)
    options = parsed(DistillationOptions, given)
    _check_distillation(given, options, folder)
    if not given.keys() & {"train", "dataset", "teacher"}:
        parsed(ReadOptions, given)  # a bad value is named first
        refuse_without_data([*options_of(given, DistillationOptions), *options_of(given, ReadOptions)])
    if options.unlabelled is None or "teacher" in given:
        config = training_config(given, has_pseudo_labels="teacher" in given)
        config = with_subword_table(config, encoder_of(given.get("teacher")), given)
        return PipelineConfig(Stage(config, folder, given), options, None)
    student = training_config(
        {name: each for name, each in given.items() if name != "transformer"}, optional=_SHARED_SETTINGS
    )
    student = with_subword_table(student, NamedEncoder(given["transformer"]), given)
    if student.settings.get("distribute"):
        raise ChaintagError(
            "--distribute trains one model at a time. Train the teacher without --unlabelled, "
            "and then the student with --teacher FOLDER."
        )
    return PipelineConfig(Stage(student, folder, given), options, _teacher_stage(given, student, folder))


def _check_distillation(given: Mapping[str, Any], options: DistillationOptions, folder: OutputFolder) -> None:
    if options.unlabelled is None:
        for name in options_of(given, DistillationOptions):
            raise ChaintagError(f"{flag(name)} needs plain text to tag. Give --unlabelled TEXT.")
        return
    if "teacher" not in given and not given.get("transformer"):
        raise ChaintagError(
            "--unlabelled needs a teacher to tag it. Give --teacher FOLDER|NAME, or --transformer NAME "
            "to train one on your data first."
        )
    if "teacher" not in given and options.teacher_labels:
        raise ChaintagError("A teacher that this run trains has your labels. Leave out --teacher-labels.")
    sources = [*options.unlabelled, *(given.get(name) for name in SPLITS)]
    if sum(isinstance(source, str) and source == STDIN for source in sources) > 1:
        raise ChaintagError("Only one input can be stdin. Give the others as files.")
    for source in filter(STDIN.__ne__, options.unlabelled):
        if not os.path.exists(path := os.path.expanduser(source)):
            raise FileError(source[:200], None, "no such file or folder. Check the path of --unlabelled.")
        if folder.path.parent.is_relative_to(Path(path).resolve()):
            raise ChaintagError(
                f"--output {shown(folder.path)} lies inside --unlabelled {shown(path)}, so the model "
                "would be read as text. Name the text files, or give another --output."
            )
    # A teacher in --output itself has done its work by the time that it is moved.
    if options.teacher and os.path.realpath(os.path.expanduser(options.teacher)) != str(folder.path):
        check_outside(given, ["teacher"], folder)


def _teacher_stage(given: Mapping[str, Any], student: TrainingConfig, beside: OutputFolder) -> Stage:
    folder = beside.beside(_TEACHER_SUFFIX)
    check_outside(given, ("init_from", "unlabelled", "tensorboard"), folder)
    shared = {
        name: given[name] for name in (*_SHARED_OPTIONS, *_SHARED_SETTINGS, "transformer") if name in given
    }
    reading = options_of(given, ReadOptions) | {"tokenizer": student.reading.tokenizer}
    own = shared | reading | {"output": str(folder.path)}
    return Stage(training_config(own), folder, own)
