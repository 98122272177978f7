"""What an unfinished run remembers, so that `--resume` ends with the model of an unbroken run."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.core.setting_checks import flag
from chaintag.model.saving.storage import stored_record
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.run_options import SPLITS, anchored, in_memory
from chaintag.model.training.splits import content_digest

if TYPE_CHECKING:
    from chaintag.model.training.data import TrainingData

_MODELS_AND_TEXT = {
    "parent": "the model of --init-from",
    "transformer": "the model of --transformer",
    "teacher": "the teacher",
    "unlabelled": "the plain text",
}


def run_record(given: Mapping[str, Any], settings: Mapping[str, Any], data: TrainingData) -> dict[str, Any]:
    """The options, to repeat them from any directory, and all that decides the model, to compare it."""
    unrepeatable, inputs = list(in_memory(given)), _input_digests(data)
    left_out = {"output", "resume", *unrepeatable}
    options = {name: value for name, value in anchored(given, Path.cwd()).items() if name not in left_out}
    record = {"options": options, "in_memory": unrepeatable, "settings": settings, "inputs": inputs}
    return json.loads(json.dumps(record, default=lambda scalar: scalar.item()))


def _input_digests(data: TrainingData) -> dict[str, str]:
    """By contents and not by path, so that files may move between the two halves of a run."""
    digests = {f"the {name} data": content_digest(corpus) for name, corpus in data.splits.items()}
    digests["the word vectors"] = " ".join(each["sha256"] for each in data.provenance["vectors"])
    for name, files in data.provenance["files"].items():
        digests[f"the files of {flag(name)}"] = " ".join(each["sha256"] for each in files)
    for name, what in _MODELS_AND_TEXT.items():
        if name in data.provenance:
            digests[what] = data.provenance[name]["sha256"]
    return digests


def run_digest(record: Mapping[str, Any]) -> str:
    """The same for two runs that lead to the same model."""
    return hashlib.sha256(json.dumps([record["settings"], record["inputs"]]).encode()).hexdigest()


def has_finished(record: Mapping[str, Any], folder: OutputFolder) -> bool:
    """Whether the folder holds the model of this very run."""
    match stored_record(folder.path):
        case {"provenance": {"run": digest}}:
            return bool(digest == run_digest(record))
    return False


def has_begun(record: Mapping[str, Any], folder: OutputFolder) -> bool:
    """Whether the folder's unfinished run is this one."""
    try:
        return run_digest(folder.unfinished_run()) == run_digest(record)
    except ChaintagError:
        return False


def resumed_options(given: Mapping[str, Any], folder: OutputFolder) -> dict[str, Any]:
    """The options of the folder's unfinished run, with the given ones over them."""
    before = folder.unfinished_run()
    # Before the remembered settings are refused as another tagger's.
    if given.get("tagger", tagger := before["settings"].get("tagger")) != tagger:
        raise cannot_resume(folder, f"it has --tagger {tagger}, not {given['tagger']}")
    for name in before["in_memory"]:
        if name not in given:
            raise ChaintagError(
                f"The unfinished run had its {name}{' data' * (name in SPLITS)} in memory. Pass it again: "
                f"chaintag.train({name}=..., resume=True)."
            )
    return {**before["options"], **given}


def check_same(before: Mapping[str, Any], now: Mapping[str, Any], folder: OutputFolder) -> None:
    """Of two records of a run."""
    for part in ("settings", "inputs"):
        for name in (*before[part], *now[part]):
            if (old := before[part].get(name)) != (new := now[part].get(name)):
                changed = f"{name} changed since it began"
                raise cannot_resume(
                    folder, changed if part == "inputs" else f"it has {flag(name)} {old}, not {new}"
                )


def cannot_resume(folder: OutputFolder, cause: str) -> ChaintagError:
    return ChaintagError(
        f"Cannot resume the run in {shown(folder.partial)}/: {cause}. "
        "Undo the change, or leave out --resume to start a new run."
    )
