"""A student reads words through the subword table of its teacher's encoder, beside its own vectors."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from chaintag.model.core.families import abilities
from chaintag.model.distillation.teachers import ModelTeacher
from chaintag.model.saving.storage import stored_record
from chaintag.model.training.config import NamedEncoder, TrainingConfig
from chaintag.model.transformer.loading import ENCODER_FOLDER

_ON_HUB = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def encoder_of(teacher: Any) -> NamedEncoder | None:
    """Of the value of `--teacher`: a model with a transformer, or a Hugging Face classifier."""
    if isinstance(teacher, ModelTeacher) and teacher.loaded:  # a `Tagger`
        name = teacher.loaded.info.settings.get("transformer")
        return NamedEncoder(str(cast(Any, teacher.loaded).encoder.name), Path(name).name) if name else None
    if not isinstance(teacher, str):
        return None
    folder = Path(teacher).expanduser()
    if not os.path.exists(folder):
        return NamedEncoder(teacher) if _ON_HUB.fullmatch(teacher) else None
    match stored_record(folder):
        case {"settings": {"transformer": str(name)}}:
            return NamedEncoder(str(folder / ENCODER_FOLDER), Path(name).name)
    return NamedEncoder(teacher) if os.path.isfile(folder / "config.json") else None


def with_subword_table(
    student: TrainingConfig, encoder: NamedEncoder | None, given: Mapping[str, Any]
) -> TrainingConfig:
    """A student that has a transformer, an earlier model's vectors, or no use for any, stays as it is."""
    settings = student.settings
    if encoder is None or student.base is not None or not abilities(student.options.tagger).vectors:
        return student
    if settings["transformer"] or settings["word_vectors"] == "learned":
        return student
    if not student.vectors and "word_vectors" not in given:
        settings = settings | {"word_vectors": "both"}  # --vectors none keeps its learned table
    return replace(student, encoder=encoder, settings=settings)
