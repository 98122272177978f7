"""From the user's options to a checked plan for a run. Nothing here reads data or loads TensorFlow."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chaintag.data_utils.reading import ReadOptions
from chaintag.data_utils.sources import STDIN
from chaintag.errors import ChaintagError, FileError
from chaintag.glove import DEFAULT_VECTORS
from chaintag.model.core.families import (
    DEFAULT_TAGGER,
    abilities,
    family,
    file_settings,
    tagger_settings,
    taggers_with,
)
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.setting_checks import flag
from chaintag.model.saving import storage
from chaintag.model.training.cluster import is_chief
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.run_options import (
    NO_VECTORS,
    SPLITS,
    RunOptions,
    TeachingOptions,
    anchored,
    file_lists,
    given_settings,
    not_for_tagger,
    options_of,
    reading_options,
    run_options,
    teaching_options,
)

TEACHER_SUFFIX = ".teacher"
# What a teacher that the run trains shares with its student. All else is the student's alone.
_SHARED_WITH_TEACHER = (
    *SPLITS,
    "dataset",
    "seed",
    "overwrite",
    "vectors",
    "word_lists",
    "device",
    "precision",
    "crf_ops",
)


@dataclass
class Plan:
    given: dict[str, Any]
    options: RunOptions
    reading: ReadOptions
    teaching: TeachingOptions
    settings: dict[str, Any]  # the tagger's, complete
    base: ModelInfo | None  # the model of --init-from
    vectors: list[str]  # to load
    is_sample: bool
    is_chief: bool
    teacher: Plan | None = None  # of the run that trains this one's teacher first

    @property
    def has_labelled_train(self) -> bool:
        """Without it, the teacher's tags are all that there is to learn from."""
        return self.is_sample or "train" in self.given or self.options.dataset is not None

    @property
    def kept_base(self) -> ModelInfo | None:
        """The model whose labels stay."""
        return None if self.options.new_label_set else self.base

    @property
    def starts_slowly(self) -> bool:
        """Whether long work comes before the first epoch."""
        return bool(self.teaching.unlabelled or self.settings.get("transformer"))

    @property
    def deciding_settings(self) -> dict[str, Any]:
        """All that decides the model, beside the contents of files."""
        settings = self.settings | (_encoder_options(self.teacher.settings) if self.teacher else {})
        own = {name: value for name, value in settings.items() if name not in (*self.files, "transformer")}
        common = {name: getattr(self.options, name) for name in ("tagger", "seed", "new_label_set")}
        teaching = {"teacher_labels": list(self.teaching.teacher_labels or ())}
        return common | {"tokenizer": self.reading.tokenizer} | teaching | own

    @property
    def files(self) -> dict[str, list[str]]:
        """The files that the tagger's settings name."""
        return {name: self.settings[name] or [] for name in file_settings() if name in self.settings}


def make_plan(given: Mapping[str, Any], folder: OutputFolder | None = None) -> Plan:
    """`folder` is where the model goes. Without one, the options have no logs and no plain text."""
    given = dict(given)
    options, teaching = run_options(given), teaching_options(given)
    _check_teaching(given, teaching)
    is_sample = "train" not in given and options.dataset is None and teaching.teacher is None
    base = _base_model(options, is_sample)
    if base is not None:
        given = {"tagger": base.tagger, "tokenizer": base.tokenizer} | given
        options = run_options(given)
        if options.tagger != base.tagger:
            raise ChaintagError(
                f"The model of --init-from is a {base.tagger} tagger, not {options.tagger}. "
                "Leave out --tagger, or --init-from."
            )
    teacher, own = None, given
    if folder is not None:
        if options.tensorboard:
            given["tensorboard"] = _tensorboard_folder(options, folder)
        _check_outside(given, folder)
        if teaching.unlabelled and teaching.teacher is None:
            beside = folder.beside(TEACHER_SUFFIX)
            _check_outside(given, beside, "init_from")  # the student reads it after the teacher is saved
            teacher, own = _plan_teacher(given, beside), _students_options(given, options.tagger)
        options = run_options(own)
    inherited = {} if base is None else {"base": base.settings}
    chosen = given_settings(own, options.tagger)
    settings = family(options.tagger).resolve_settings(options.tagger, chosen, **inherited)
    vectors = vectors_to_load(options, settings, base, is_sample)
    if teacher is not None and settings.get("distribute"):
        raise ChaintagError(
            "--distribute trains one model at a time. Train the teacher without --unlabelled, "
            "and then the student with --teacher FOLDER."
        )
    chief = not settings.get("distribute") or is_chief()
    reading = reading_options(given)
    return Plan(given, options, reading, teaching, settings, base, vectors, is_sample, chief, teacher)


def _base_model(options: RunOptions, is_sample: bool) -> ModelInfo | None:
    if options.init_from is None:
        if options.new_label_set:
            raise ChaintagError("--new-label-set is for a run with --init-from. Leave it out.")
        return None
    if is_sample:
        raise ChaintagError("--init-from needs data to go on training with. Give --train FILE.")
    return storage.read_info(Path(options.init_from).expanduser())


def _check_teaching(given: Mapping[str, Any], teaching: TeachingOptions) -> None:
    if teaching.unlabelled is None:
        for name in options_of(given, TeachingOptions):
            raise ChaintagError(f"{flag(name)} needs plain text to tag. Give --unlabelled TEXT.")
        return
    if teaching.teacher is None and not given.get("transformer"):
        raise ChaintagError(
            "--unlabelled needs a teacher to tag it. Give --teacher FOLDER|NAME, or --transformer NAME "
            "to train one on your data first."
        )
    if teaching.teacher is None and teaching.teacher_labels:
        raise ChaintagError("A teacher that this run trains has your labels. Leave out --teacher-labels.")
    sources = [*teaching.unlabelled, *(given.get(name) for name in SPLITS)]
    if sum(isinstance(source, str) and source == STDIN for source in sources) > 1:
        raise ChaintagError("Only one input can be stdin. Give the others as files.")
    for source in teaching.unlabelled:
        if source != STDIN and not os.path.exists(os.path.expanduser(source)):
            raise FileError(source[:200], None, "no such file or folder. Check the path of --unlabelled.")


def _plan_teacher(given: Mapping[str, Any], folder: OutputFolder) -> Plan:
    shared = {name: given[name] for name in _SHARED_WITH_TEACHER if name in given}
    own = shared | options_of(given, ReadOptions) | _encoder_options(given) | {"output": str(folder.path)}
    return make_plan(own, folder)


def _students_options(given: Mapping[str, Any], tagger: str) -> dict[str, Any]:
    """Without the encoder, and without the shared options that only the teacher has a use for."""
    usable = {*tagger_settings(tagger), *(["vectors"] if abilities(tagger).vectors else [])}
    unusable = {"vectors", *tagger_settings(DEFAULT_TAGGER)}.intersection(_SHARED_WITH_TEACHER) - usable
    left_out = {*unusable, *_encoder_options(given)}
    return {name: value for name, value in given.items() if name not in left_out}


def _encoder_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name.startswith("transformer")}


def vectors_to_load(
    options: RunOptions, settings: Mapping[str, Any], base: ModelInfo | None, is_sample: bool
) -> list[str]:
    learns_its_own = settings.get("word_vectors") == "learned"
    if options.vectors is None:
        needs_none = not abilities(options.tagger).vectors or learns_its_own or is_sample or base is not None
        return [] if needs_none else [DEFAULT_VECTORS]
    names = [name for name in options.vectors if name.lower() != NO_VECTORS]
    if not names:
        return []
    if len(names) < len(options.vectors):
        raise ChaintagError("--vectors none cannot stand beside other --vectors. Give one or the other.")
    _require("vectors", options.tagger)
    if base is not None:
        if vector_names(names) == base.vectors:
            return []
        raise ChaintagError("The model of --init-from keeps its own word vectors. Leave out --vectors.")
    if learns_its_own:
        raise ChaintagError("--word-vectors learned uses no vector file. Leave out --vectors.")
    return names


def vector_names(names_or_paths: list[str]) -> list[str]:
    return [Path(each).name for each in names_or_paths]


def _require(ability: str, tagger: str) -> None:
    """An ability has the name of the option that needs it."""
    if not getattr(abilities(tagger), ability):
        raise not_for_tagger(ability, tagger, taggers_with(ability))


def _tensorboard_folder(options: RunOptions, folder: OutputFolder) -> str:
    _require("tensorboard", options.tagger)
    if find_spec("tensorboard") is None:
        raise ChaintagError('--tensorboard needs the extra of that name: pip install ".[tensorboard]".')
    if isinstance(options.tensorboard, str):
        return options.tensorboard
    # TensorBoard draws the logs of one folder as one run.
    return str(Path(f"{folder.path}.logs") / datetime.now().strftime("%Y-%m-%d_%H-%M-%S"))


def _check_outside(given: Mapping[str, Any], folder: OutputFolder, *more: str) -> None:
    """The run moves its two folders with all that is inside, and writes what must not be read as text."""
    paths = anchored(given, Path.cwd())
    for name in (*SPLITS, "tensorboard", "teacher", "transformer", *file_lists(), *more):
        for path in paths.get(name, []) if name in file_lists() else [paths.get(name)]:
            if not isinstance(path, str) or not os.path.isabs(path):
                continue
            place = Path(path).resolve()
            for moved in (folder.path, folder.partial):
                # A teacher in --output has done its work by the time that it is moved.
                if place.is_relative_to(moved) and (name, place) != ("teacher", folder.path):
                    raise ChaintagError(
                        f"{flag(name)} {shown(path)} lies inside {shown(moved)}/, which this run replaces. "
                        "Move it out, or give another --output."
                    )
            if name == "unlabelled" and folder.path.is_relative_to(place):
                raise ChaintagError(
                    f"--output {shown(folder.path)} lies inside --unlabelled {shown(path)}, so the model "
                    "would be read as text. Name the text files, or give another --output."
                )
