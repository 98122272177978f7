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
from chaintag.model.training.run_options import anchored, in_memory
from chaintag.model.training.splits import content_digest

if TYPE_CHECKING:
    from chaintag.model.training.material import Material
    from chaintag.model.training.plan import Plan

_MODELS_AND_TEXT = {
    "parent": "the model of --init-from",
    "transformer": "the model of --transformer",
    "teacher": "the teacher",
    "unlabelled": "the plain text",
}


def run_record(plan: Plan, material: Material) -> dict[str, Any]:
    """The options, to repeat them from any directory, and all that decides the model, to compare it."""
    given, settings, inputs = plan.given, plan.deciding_settings, _input_digests(material)
    unrepeatable = list(in_memory(given))
    left_out = {"output", "resume", *unrepeatable}
    options = {name: value for name, value in anchored(given, Path.cwd()).items() if name not in left_out}
    record = {"options": options, "in_memory": unrepeatable, "settings": settings, "inputs": inputs}
    return json.loads(json.dumps(record, default=lambda scalar: scalar.item()))


def _input_digests(material: Material) -> dict[str, str]:
    """By contents and not by path, so that files may move between the two halves of a run."""
    digests = {f"the {name} data": content_digest(corpus) for name, corpus in material.labelled.items()}
    digests["the word vectors"] = " ".join(each["sha256"] for each in material.sources["vectors"])
    for name, files in material.sources["files"].items():
        digests[f"the files of {flag(name)}"] = " ".join(each["sha256"] for each in files)
    for name, what in _MODELS_AND_TEXT.items():
        if name in material.sources:
            digests[what] = material.sources[name]["sha256"]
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


def resumed_options(
    before: Mapping[str, Any], given: Mapping[str, Any], folder: OutputFolder
) -> dict[str, Any]:
    if "tagger" in given:  # before the remembered settings are refused as another tagger's
        check_same_settings({"tagger": before["settings"].get("tagger")}, {"tagger": given["tagger"]}, folder)
    for name in before["in_memory"]:
        if name not in given:
            raise ChaintagError(
                f"The unfinished run had its {name} data in memory. Pass it again: "
                f"chaintag.train({name}=..., resume=True)."
            )
    return {**before["options"], **given}


def check_same_settings(before: Mapping[str, Any], now: Mapping[str, Any], folder: OutputFolder) -> None:
    for name in (*before, *now):
        if before.get(name) != now.get(name):
            raise cannot_resume(folder, f"it has {flag(name)} {before.get(name)}, not {now.get(name)}")


def check_same_inputs(before: Mapping[str, str], now: Mapping[str, str], folder: OutputFolder) -> None:
    for name in (*before, *now):
        if before.get(name) != now.get(name):
            raise cannot_resume(folder, f"{name} changed since it began")


def cannot_resume(folder: OutputFolder, cause: str) -> ChaintagError:
    return ChaintagError(
        f"Cannot resume the run in {shown(folder.partial)}/: {cause}. "
        "Undo the change, or leave out --resume to start a new run."
    )
