"""Writing a tagger into a folder, and loading it again."""

from __future__ import annotations

import csv
import json
import os
import zlib
from collections.abc import Container
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.atomic import note_input
from chaintag.errors import ChaintagError, is_out_of_memory
from chaintag.model.core.families import TAGGERS, family
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.setting_checks import checked_values, settings_of
from chaintag.model.saving.upgrading import FORMAT_VERSION, upgraded
from chaintag.version import __version__

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

INFO_FILE = "model.json"
HISTORY_FILE = "history.csv"

# TensorFlow checks this file as it reads it, and most starts need only model.onnx.
_SELF_CHECKING = "variables/variables.data"
_DECIDING_FIELDS = ("labels", "settings", "temperature", "tokenizer", "conventions")


def write(tagger: ChainModel, folder: Path) -> None:
    """Fill an empty folder. `OutputFolder` makes this atomic."""
    from chaintag.model.saving.seen_store import write_seen

    tagger.write_parameters(folder)
    if tagger.seen is not None:
        write_seen(tagger.seen, folder)
    write_info(tagger.info, folder)
    _write_history(folder / HISTORY_FILE, tagger.info.history)


def write_info(info: ModelInfo, folder: Path) -> None:
    """Describe the files that are in the folder, which makes it a model."""
    # Sizes let `load` name a file that a copy left out or cut short, without reading it.
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files_under(folder)}
    header = {"format_version": FORMAT_VERSION, "chaintag_version": __version__}
    record = header | asdict(info) | {"files": sizes}
    checked = [name for name in sizes if not name.startswith(_SELF_CHECKING)]
    record["checksums"] = {name: _checksum(folder, name, record) for name in (*checked, INFO_FILE)}
    write_json(folder / INFO_FILE, record)


def load(folder: str | os.PathLike[str], only: Container[str] | None = None) -> ChainModel:
    """The tagger in a model folder. If that was fetched in part, `only` names the files that it must have."""
    from chaintag.model.saving.seen_store import read_seen

    folder = Path(folder).expanduser()
    info = read_info(folder, only)
    note_input(folder)
    note_input(folder / INFO_FILE)
    model_family = family(info.tagger)
    try:
        tagger: ChainModel = model_family.load(folder, info)
        tagger.seen = read_seen(folder)
    except (ChaintagError, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # NumPy, zipfile and TensorFlow each have their own for a damaged file
        if is_out_of_memory(error):
            raise MemoryError(str(error)) from error
        first_line = str(error).strip().partition("\n")[0][:200]
        raise _broken(folder, f"{type(error).__name__}: {first_line}") from error
    return tagger


def read_info(folder: Path, only: Container[str] | None = None) -> ModelInfo:
    """What the folder says of its model, once its files are found whole. Loads no parameters."""
    if not (folder / INFO_FILE).is_file():
        raise ChaintagError(_why_no_model(folder))
    try:
        record = read_json(folder / INFO_FILE)
    except ValueError as error:
        raise _broken(folder, f"{INFO_FILE} is not JSON: {error}") from error
    if not _is_ours(record):
        raise ChaintagError(f"{folder} is not a chaintag model: its {INFO_FILE} is another program's.")
    if type(version := record["format_version"]) is not int or version < 1:
        raise _broken(folder, f"{INFO_FILE} has the format version {version!r:.20}")
    if version > FORMAT_VERSION:
        raise ChaintagError(
            f"{folder} has model format {version}, from the later chaintag {record['chaintag_version']}, "
            f"and this one reads formats up to {FORMAT_VERSION}. Upgrade chaintag."
        )
    info = _parse_info(folder, upgraded(record))
    _check_files(folder, record.get("files"), only)
    _check_contents(folder, record, only)
    return info


def stored_record(folder: Path) -> dict[str, Any] | None:
    """The JSON of a chaintag model of any format version, whole or not; None for any other folder."""
    try:
        record = read_json(folder / INFO_FILE)
    except (OSError, ValueError):
        return None
    return record if _is_ours(record) else None


def own_files(folder: Path) -> set[str]:
    """The names of the files that chaintag wrote for the model in a folder, if there is one."""
    record = stored_record(folder)
    if record is None:
        return set()
    return {INFO_FILE, HISTORY_FILE, *(record["files"] if isinstance(record.get("files"), dict) else ())}


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    path.write_text(_as_json(value, indent), encoding="ascii")


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, default=lambda scalar: scalar.item())


def _checksum(folder: Path, name: str, record: dict[str, Any]) -> int:
    """CRC-32. That of the record itself covers the values that decide the answers, in any layout."""
    if name != INFO_FILE:
        checksum, buffer = 0, memoryview(bytearray(2**18))  # small enough to stay in the processor's cache
        with (folder / name).open("rb", buffering=0) as file:
            while size := file.readinto(buffer):
                checksum = zlib.crc32(buffer[:size], checksum)
        return checksum
    values = json.loads(_as_json([record.get(field) for field in _DECIDING_FIELDS]))
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())


def _is_ours(record: Any) -> bool:
    return isinstance(record, dict) and "format_version" in record and "chaintag_version" in record


def _parse_info(folder: Path, record: dict[str, Any]) -> ModelInfo:
    declared = settings_of(ModelInfo)
    try:
        info = ModelInfo(**checked_values(declared, {name: record[name] for name in declared}))
    except KeyError as error:
        raise _broken(folder, f"{INFO_FILE} lacks {error}") from error
    except ChaintagError as error:
        raise _broken(folder, f"in {INFO_FILE}, {str(error).strip('-.')}") from error
    if info.tagger not in TAGGERS:
        raise _broken(folder, f"{INFO_FILE} names an unknown tagger, {info.tagger!r}")
    if not all(isinstance(label, str) for label in info.labels) or isinstance(record["labels"], str):
        raise _broken(folder, f"the labels in {INFO_FILE} are not a list of tags")
    if not all(isinstance(entry, dict) for entry in [*info.data.values(), *info.history]):
        raise _broken(folder, f"the record of the training run in {INFO_FILE} is malformed")
    if info.temperature <= 0:
        raise _broken(folder, f"{INFO_FILE} has a temperature of {info.temperature}")
    return info


def _check_files(folder: Path, sizes: Any, only: Container[str] | None) -> None:
    if not isinstance(sizes, dict) or not all(isinstance(size, int) for size in sizes.values()):
        raise _broken(folder, f"{INFO_FILE} lacks its list of files")
    for name, size in sizes.items():
        if only is not None and name not in only:
            continue
        if not (folder / name).is_file():
            raise _broken(folder, f"{name} is missing")
        if (found := (folder / name).stat().st_size) < size:
            raise _broken(folder, f"{name} is cut short, at {found:,} of {size:,} bytes")


def _check_contents(folder: Path, record: dict[str, Any], only: Container[str] | None) -> None:
    checksums = record.get("checksums", {})  # format 1 has none
    if not isinstance(checksums, dict) or not set(checksums) <= {*record["files"], INFO_FILE}:
        raise _broken(folder, f"{INFO_FILE} has a malformed list of checksums")
    for name, checksum in checksums.items():
        if (only is None or name in only) and _checksum(folder, name, record) != checksum:
            raise _broken(folder, f"{name} has changed since it was written")


def _why_no_model(folder: Path) -> str:
    if not folder.exists():
        partial = Path(f"{folder}.partial")
        if partial.is_dir():
            return (
                f"There is no model folder {folder}, only an unfinished run in {partial}. "
                f"`chaintag train --resume --output {folder}` finishes it."
            )
        return f"There is no model folder {folder}. `chaintag train --output {folder}` makes one."
    if not folder.is_dir():
        return f"{folder} is a file. Give the folder that `chaintag train` wrote."
    if folder.name.endswith(".partial"):
        output = str(folder).removesuffix(".partial")
        return f"{folder} holds no model yet. `chaintag train --resume --output {output}` finishes its run."
    return f"{folder} is not a chaintag model: it has no {INFO_FILE}. Give the folder that training wrote."


def _broken(folder: Path, cause: str) -> ChaintagError:
    return ChaintagError(f"The model in {folder} is damaged ({cause}). Copy it again, or train again.")


def _write_history(path: Path, history: list[dict[str, float]]) -> None:
    columns = dict.fromkeys(["epoch", *(name for epoch in history for name in epoch)])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(history)
