"""What a command may write to. Each command asks here before its work starts."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from chaintag.data_utils.compression import DECOMPRESSION_ERRORS, decompressing
from chaintag.data_utils.sources import STDIN, display_name, opened_files
from chaintag.download import cache_folder
from chaintag.errors import ChaintagError, FileError

_HEAD_BYTES = 2**20

Target = str | os.PathLike[str] | None


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that chaintag writes, and can write again at no loss."""

    name: str
    recognises: Callable[[bytes], bool]  # by the file's first megabyte


def remember_output(target: str | os.PathLike[str]) -> None:
    """Note the checksum of an output that has no room for a mark of ours, so that a rerun may replace it."""
    if (path := Path(target).expanduser()).is_file():
        with suppress(OSError):  # the rerun will ask for --force
            receipt = _receipt(_head(path))
            receipt.parent.mkdir(0o700, parents=True, exist_ok=True)
            receipt.touch()


def _receipt(head: bytes) -> Path:
    return cache_folder() / "outputs" / hashlib.sha256(head).hexdigest()[:32]


def _page(name: str, title: str) -> OutputKind:
    pattern = re.compile(rf'<title>{title} .*<p class="brand">chaintag</p>'.encode(), re.DOTALL)
    return OutputKind(name, lambda head: head.startswith(b"<!doctype html>") and bool(pattern.search(head)))


PREDICTIONS = OutputKind("file of predictions", lambda head: os.path.exists(_receipt(head)))
EVALUATION_PAGE = _page("report of an evaluation", "Evaluation")
AUDIT_PAGE = _page("report of an audit", "Audit")


def check_outputs(
    outputs: Iterable[tuple[Target, OutputKind | None]],
    inputs: Iterable[Any] = (),
    *,
    force: bool = False,
    in_place: bool = False,
) -> None:
    """Refuse to write where something would be lost, or would be read as data later.

    A file is replaced only if it is an earlier output of the same kind, or with `force`. A corpus has
    the kind None: nothing tells it from labelled data. Nothing is written into the `inputs`, which are
    files or folders; `in_place` lets an output replace an input that was named as a file.
    """
    targets = [(Path(target).expanduser(), kind) for target, kind in outputs if target]
    sources = _paths(inputs)
    for index, (target, kind) in enumerate(targets):
        if any(_same(target, earlier) for earlier, _ in targets[:index]):
            raise FileError(target, None, "two outputs name the same file. Give each its own.")
        if str(target) == STDIN or target.is_dir():
            raise FileError(target, None, "this is no name for a file to write. Give one, such as out.txt.")
        if target.exists() and not target.is_file():
            continue  # a pipe or a device
        for source in sources:
            if source.is_dir() or not in_place:
                _check_apart(target, source)
        if not force and target.exists() and target.stat().st_size:
            if kind is None:
                raise ChaintagError(f"{target} exists. Choose another name, or give --force to replace it.")
            if not kind.recognises(_head(target)):
                raise ChaintagError(
                    f"{target} exists, and is no earlier {kind.name}. "
                    "Choose another name, or give --force to replace it."
                )
        _check_writable(target)


def check_stdout(inputs: Iterable[Any]) -> None:
    """Refuse results that the shell sends into one of the `inputs`: files, folders, or `-` for stdin."""
    written = _file_behind(sys.stdout)
    if written is None:
        return
    for source in _paths(inputs):
        for file in _files(source):
            read = _file_behind(sys.stdin) if str(file) == STDIN else file.stat()
            if read is not None and os.path.samestat(read, written):
                message = "the results are sent into this file, which is also read. Send them to another"
                raise FileError(
                    display_name(file), None, message + f", outside {source}" * source.is_dir() + "."
                )


def _paths(inputs: Iterable[Any]) -> list[Path]:
    """Data in memory, and what was not given, needs no guard."""
    return [Path(each).expanduser() for each in inputs if each and isinstance(each, str | os.PathLike)]


def _files(source: Path) -> Iterator[Path]:
    with suppress(ChaintagError):  # the reader has the message for a folder without data
        yield from (file for file in opened_files(source) if str(file) == STDIN or file.is_file())


def _check_apart(target: Path, source: Path) -> None:
    if source.is_dir() and target.resolve().is_relative_to(source.resolve()):
        message = f"this lies in the folder {source}, and would be read as part of it. Write it elsewhere."
        raise FileError(target, None, message)
    if target.exists() and any(_same(target, file) for file in _files(source)):
        raise FileError(target, None, "this is input or gold data, which would be lost. Name another file.")


def _check_writable(target: Path) -> None:
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise FileError(target, None, f"{folder} is a file, not a folder. Write it elsewhere.")
    if not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
        raise FileError(target, None, "there is no permission to write this. Write it elsewhere.")


def _same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return decompressing(file, path).read(_HEAD_BYTES).lstrip()
    except (OSError, *DECOMPRESSION_ERRORS):
        return b""


def _file_behind(stream: IO[str]) -> os.stat_result | None:
    """None for a terminal, a pipe, or a stream in memory."""
    try:
        status = os.fstat(stream.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None
