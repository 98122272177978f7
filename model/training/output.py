"""The folders of a training run, and the moves between them.

    saved/            the model of the last finished run
    saved.1/ ...      the models before it
    saved.partial/    an unfinished run: run.json, checkpoints/ and, after Ctrl-C, its best model
    .saved.scratch/   what is being written or deleted; any run may clear it

A finished model is never written to. It is filled in the scratch folder, flushed to disk and then
renamed, and it is renamed again before it is deleted. So a kill at any moment leaves whole models only.

Only what chaintag wrote is deleted, and each new folder is as private as the one that it follows,
and as the data.
"""

from __future__ import annotations

import logging
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.atomic import restrict, set_mode
from chaintag.errors import ChaintagError
from chaintag.model.saving import storage
from chaintag.model.training.ownership import copy_access, foreign_entries, make_folder, remove_own

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)

RUN_FILE = "run.json"
CHECKPOINTS = "checkpoints"


def shown(path: str | Path) -> str:
    """A path as short as the working directory lets it be."""
    with suppress(ValueError):
        path = Path(path).relative_to(Path.cwd())
    return str(path)


class OutputFolder:
    def __init__(self, path: str | os.PathLike[str], private_like: Path | None = None) -> None:
        self.path = Path(path).expanduser().resolve()  # a link keeps pointing at the newest model
        if Path.cwd().is_relative_to(self.path) or os.path.ismount(self.path):
            raise ChaintagError(
                f"--output {path} is the working directory, a folder above it or a mount point, which "
                f"cannot be replaced by a model. Give a folder inside it, such as {Path(path) / 'saved'}."
            )
        if self.path.name.endswith(".partial"):
            raise ChaintagError(
                "Folders that end in .partial hold unfinished runs. "
                f"Give --output {shown(self.path).removesuffix('.partial')}."
            )
        self.partial = self.path.with_name(f"{self.path.name}.partial")
        self.checkpoints = self.partial / CHECKPOINTS
        self._scratch = self.path.with_name(f".{self.path.name}.scratch")
        self._earlier_partial: Path | None = None  # where `clear_partial` put it
        self._private_like = private_like

    def beside(self, suffix: str) -> OutputFolder:
        """A folder for another model of the same data, which is as private as this one."""
        return OutputFolder(self.path.with_name(self.path.name + suffix), private_like=self.path)

    def check_replaceable(self, by_sample: bool) -> None:
        """Refuse a run that would push aside something other than a model or a run."""
        record = storage.stored_record(self.path)
        if record is None and _holds_something(self.path):
            raise ChaintagError(
                f"{shown(self.path)} exists and is not a chaintag model. "
                "Give another --output, or move it away."
            )
        if record is not None and by_sample and not _is_of_sample(record):
            raise ChaintagError(
                f"{shown(self.path)} holds a model of your own data, and a run without --train would put "
                "a model of the built-in sample in its place. Give --train FILE, or another --output."
            )
        if self.partial.is_symlink() or (_holds_something(self.partial) and not self._may_be_a_run()):
            raise ChaintagError(
                f"{shown(self.partial)} is needed for this run's checkpoints, and holds something else. "
                "Give another --output, or move it away."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs away. The system frees the lock of a process that was killed."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise ChaintagError(
                f"Another run is training into {shown(self.path)}. Wait for it, or give another --output."
            ) from None
        except OSError as error:
            cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
            raise ChaintagError(
                f"Cannot write in the folder {self.path.parent}: {cause}. Give another --output."
            ) from error
        try:
            yield
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
            # A rival that has the file open finds it unlinked once it gets the lock, and gives up.
            with suppress(OSError):
                os.unlink(lock.lock_file)
            lock.release()

    def unfinished_run(self) -> dict[str, Any]:
        """What `begin` was given."""
        if not (self.partial / RUN_FILE).is_file():
            raise ChaintagError(
                f"There is no unfinished run in {shown(self.partial)} to resume. "
                "Give the --output of that run, or leave out --resume."
            )
        record = self._run_record()
        if record is not None and record["format_version"] == storage.FORMAT_VERSION:
            return record
        raise ChaintagError(
            f"{shown(self.partial / RUN_FILE)} is damaged, or from another version of chaintag. "
            "Train again without --resume."
        )

    def has_progress(self) -> bool:
        """Whether the partial folder holds more than a run's arguments."""
        return any(path != self.partial / RUN_FILE for path in storage.files_under(self.partial))

    def clear_partial(self) -> Path | None:
        """Make way for a new run. Returns where an earlier run went, if it had got anywhere."""
        if not self.has_progress() and (self._run_record() or not _holds_something(self.partial)):
            self._drop_partial()
            return None
        kept = self._earlier_partial = _next_numbered(self.partial)
        self.partial.rename(kept)
        log.info(
            f"Moved the unfinished run in {shown(self.partial)}/ to {shown(kept)}/. "
            "To go on with it later, move it back and give --resume."
        )
        return kept

    def begin(self, run: dict[str, Any]) -> None:
        """Make the partial folder, with what `--resume` has to know."""
        staged = self._empty_scratch()
        (staged / CHECKPOINTS).mkdir()
        storage.write_json(staged / RUN_FILE, {"format_version": storage.FORMAT_VERSION} | run)
        _flush(staged)
        staged.rename(self.partial)

    def abandon(self) -> None:
        """Undo `begin` and `clear_partial`, for a run that got nowhere."""
        self._drop_partial()
        if self._earlier_partial is not None and self._earlier_partial.exists():
            self._earlier_partial.rename(self.partial)
            log.info(f"Moved the earlier run back to {shown(self.partial)}/.")

    def keep_unfinished(self, tagger: ChainModel) -> None:
        """Put a model beside the checkpoints. Its JSON goes in last, and makes the folder a model."""
        staged = self._stage(tagger)
        names = [path.relative_to(staged).as_posix() for path in storage.files_under(staged)]
        earlier = self._partial_files() - {RUN_FILE, CHECKPOINTS}
        for name in set(names) - earlier:
            if os.path.lexists(theirs := self.partial / name):
                theirs.rename(_next_numbered(theirs))
        # Listed before they arrive, so that after a kill they are not taken for the user's.
        record = (self._run_record() or {}) | {"files": sorted(earlier.union(names))}
        storage.write_json(staged / RUN_FILE, record)
        _fsync(staged / RUN_FILE)
        (staged / RUN_FILE).replace(self.partial / RUN_FILE)
        (self.partial / storage.INFO_FILE).unlink(missing_ok=True)
        for name in sorted(names, key=storage.INFO_FILE.__eq__):
            (self.partial / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.partial / name)

    def publish(self, tagger: ChainModel, overwrite: bool) -> None:
        """Give the output folder to a finished model."""
        staged = self._stage(tagger)
        before = _next_numbered(self.path) if _holds_something(self.path) else None
        try:
            if before:
                self.path.rename(before)
            elif self.path.exists():
                self.path.rmdir()
            staged.rename(self.path)
        except BaseException:
            if before and before.exists() and not self.path.exists():
                before.rename(self.path)
            raise
        _fsync(self.path.parent)
        if before and overwrite and storage.stored_record(before) is not None:
            self._drop(before, storage.own_files(before), self.path)
            log.info(f"Dropped the model that was in {shown(self.path)}/ (--overwrite).")
        elif before:
            log.info(f"Moved the model that was in {shown(self.path)}/ to {shown(before)}/.")
        self._earlier_partial = None
        self._drop_partial(heir=self.path)

    def _run_record(self) -> dict[str, Any] | None:
        """Of any version of chaintag; None if it is missing, damaged or another program's."""
        try:
            record = storage.read_json(self.partial / RUN_FILE)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
            return None
        match record:
            case {"format_version": _, "options": {}, "in_memory": [*_], "settings": {}, "inputs": {}}:
                return record
        return None

    def _may_be_a_run(self) -> bool:
        """One whose record is damaged is moved aside, and never deleted."""
        has_the_parts = (self.partial / RUN_FILE).is_file() and self.checkpoints.is_dir()
        return has_the_parts or self._run_record() is not None

    def _partial_files(self) -> set[str]:
        record = self._run_record()
        if record is None:
            return set()
        return {RUN_FILE, CHECKPOINTS, *record.get("files", ()), *storage.own_files(self.partial)}

    def _drop_partial(self, heir: Path | None = None) -> None:
        if self.partial.exists():
            self._drop(self.partial, self._partial_files(), heir)

    def _drop(self, folder: Path, own: set[str], heir: Path | None) -> None:
        """Delete the `own` files. The user's go to `heir`, or where their names are taken, stay."""
        moved = []
        for name in foreign_entries(folder, own):
            if heir is not None and (heir / name).parent.is_dir() and not os.path.lexists(heir / name):
                (folder / name).rename(heir / name)
                moved.append(name)
        if heir is not None and moved:
            log.info(f"Kept your {', '.join(moved)} in {shown(heir)}/.")
        if left := foreign_entries(folder, own):
            if folder == self.partial:  # the next run needs the name
                folder = folder.rename(_next_numbered(folder))
            remove_own(folder, own)
            log.info(f"Kept your {', '.join(left)} in {shown(folder)}/.")
        else:
            shutil.rmtree(self._scratch, ignore_errors=True)
            shutil.rmtree(folder.rename(self._scratch), ignore_errors=True)

    def _stage(self, tagger: ChainModel) -> Path:
        staged = self._empty_scratch()
        shared = stat.S_IMODE(staged.stat().st_mode)
        set_mode(staged, shared & ~0o077)  # until each file is as private as the one that it replaces
        storage.write(tagger, staged)
        for path in staged.rglob("*"):
            if (before := self.path / path.relative_to(staged)).exists():
                copy_access(path, [before])
            restrict(path)
        set_mode(staged, shared)
        _flush(staged)
        return staged

    def _empty_scratch(self) -> Path:
        shutil.rmtree(self._scratch, ignore_errors=True)
        kin = (self.path, self.partial, self._earlier_partial, self._private_like)
        make_folder(self._scratch, like=[folder for folder in kin if folder is not None and folder.is_dir()])
        return self._scratch


def _holds_something(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def _is_of_sample(record: dict[str, Any]) -> bool:
    match record:
        case {"data": {"train": {"sample": True}}}:
            return True
    return False


def _next_numbered(path: Path) -> Path:
    """`path.N` with N above all that exist, so that a higher number is always a later model."""
    pattern = re.compile(re.escape(path.name) + r"\.([0-9]+)")
    taken = [int(found[1]) for other in path.parent.iterdir() if (found := pattern.fullmatch(other.name))]
    return path.with_name(f"{path.name}.{max(taken, default=0) + 1}")


def _flush(folder: Path) -> None:
    """Without this, a power cut could keep the rename and lose the contents."""
    for path in [*folder.rglob("*"), folder]:
        _fsync(path)


def _fsync(path: Path) -> None:
    if os.name == "posix":  # Windows flushes neither folders nor files opened for reading
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
