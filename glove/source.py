"""Where a vector file's bytes are: a plain file, a .gz or .zst, or a member of a .zip."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from chaintag.data_utils.compression import COMPRESSIONS, decompressing
from chaintag.errors import FileError

HASHED_BYTES = 32 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    member: str = ""  # of a zip archive

    def __str__(self) -> str:
        return str(self.path / self.member)

    @property
    def name(self) -> str:
        """`glove.6B.100d` for `glove.6B.100d.txt.gz`."""
        name = (self.path / self.member).name
        for suffix in (*COMPRESSIONS, ".txt", ".vec", ".bin"):
            name = name.removesuffix(suffix)
        return name

    def signature(self) -> str:
        """Changes whenever the file does.

        The change time catches an edit that keeps the size and restores the modification time. The
        hash catches a file small enough to be written, parsed and rewritten in one tick of that clock.
        """
        with self.path.open("rb") as file:
            digest = hashlib.sha256(file.read(HASHED_BYTES))
        status = self.path.stat()
        digest.update(repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)).encode())
        return digest.hexdigest()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                try:
                    stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
                except (RuntimeError, zipfile.BadZipFile) as error:  # a password, or a rare compression
                    raise FileError(self, None, f"cannot be unpacked ({error}). Unzip it first.") from error
            yield decompressing(stream, self.path / self.member)


def find_source(path: Path) -> Source | None:
    """What `path` names, which may be `archive.zip/member`; None if there is no such file."""
    for archive in (path, *path.parents):
        if archive.suffix.lower() == ".zip" and archive.is_file():
            return Source(archive, _choose_member(archive, path))
    if path.is_file():
        return Source(path)
    if path.exists():
        raise FileError(
            path,
            None,
            "this is a folder or a pipe. Give the path of one vector file, or a transformer's folder.",
        )
    return None


def _choose_member(archive: Path, path: Path) -> str:
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [name for name in opened.namelist() if _may_hold_vectors(name)]
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise FileError(archive, None, "this zip archive is cut short or damaged. Fetch it again.") from error
    if not members:
        raise FileError(archive, None, "this zip archive holds no vector file.")
    if path == archive and len(members) == 1:
        return members[0]
    if (wanted := path.relative_to(archive).as_posix()) in members:
        return wanted
    raise FileError(
        archive,
        None,
        f"this archive holds {', '.join(members[:10])}. Name one, as in --vectors {archive / members[0]}",
    )


def _may_hold_vectors(member: str) -> bool:
    name = PurePosixPath(member).name.lower()
    return not member.endswith("/") and not name.startswith(
        (".", "readme", "license", "licence", "meta.json")
    )
