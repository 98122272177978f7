"""Writing a file so that a crash leaves the old one or the new one, and so that private data stays private.

A command runs inside `private_outputs()`. Readers report each input with `note_input`, and whatever
`replacing` then writes is closed to all who may not read one of them.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".chaintag-draft"

# For each command that is running, the modes and groups of its inputs that not everyone may read. They are
# not kept by thread, since a command has several: two commands at once can only be too private.
_private_inputs: dict[object, set[tuple[int, int]]] = {}


@contextmanager
def private_outputs() -> Iterator[None]:
    """The span of one command, or of one call from Python."""
    _private_inputs[command := object()] = set()
    try:
        yield
    finally:
        del _private_inputs[command]


def note_input(source: str | os.PathLike[str] | int) -> None:
    """Report a file, folder or descriptor that is read. A pipe or a terminal says nothing of its data."""
    with suppress(OSError):
        status = os.stat(source)
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR) and not status.st_mode & stat.S_IROTH:
            for inputs in list(_private_inputs.values()):
                inputs.add((status.st_mode, status.st_gid))


def restrict(path: Path) -> None:
    """Close a file or folder to those who may not read every input so far."""
    status = path.stat()
    if (mode := _restricted(stat.S_IMODE(status.st_mode), status.st_gid)) != stat.S_IMODE(status.st_mode):
        set_mode(path, mode)


def set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # on a disk that keeps no permissions, such as one in FAT
        path.chmod(mode)


@contextmanager
def replacing(path: Path, shared: bool = False) -> Iterator[BinaryIO]:
    """A file that becomes `path`, with its permissions, once the block ends without an error.

    A `shared` file, such as a download, holds nothing of the command's inputs.
    """
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # Always the same name, so that the next run clears what a killed one left.
    draft = target.with_name(f".{target.name}{DRAFT_SUFFIX}")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
            set_mode(draft, 0o600)  # a private input may be opened only later
            yield file
            file.flush()
            os.fsync(file.fileno())
        set_mode(draft, mode if shared else _restricted(mode, draft.stat().st_gid))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """An empty folder that becomes `path`, which must be missing or empty, if the block has no error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}{DRAFT_SUFFIX}")
    shutil.rmtree(draft, ignore_errors=True)  # what a killed run left
    draft.mkdir()
    try:
        mode = stat.S_IMODE((path if path.exists() else draft).stat().st_mode)
        set_mode(draft, 0o700)
        yield draft
        for each in draft.rglob("*"):
            restrict(each)
        set_mode(draft, _restricted(mode, draft.stat().st_gid))
        if path.exists():
            path.rmdir()
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _restricted(mode: int, group: int) -> int:
    for input_mode, input_group in set().union(*list(_private_inputs.values())):
        is_for_group = input_mode & stat.S_IRGRP and input_group == group
        mode &= ~(stat.S_IRWXO if is_for_group else stat.S_IRWXO | stat.S_IRWXG)
    return mode
