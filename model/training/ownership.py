"""Which files in a folder are the user's, and who may read what takes a folder's place."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from chaintag.atomic import restrict, set_mode

_ACCESS_LISTS = ("system.posix_acl_access", "system.posix_acl_default")


def foreign_entries(folder: Path, own: set[str], inside: str = "") -> list[str]:
    """The topmost files, links and folders that are not `own`. An empty folder holds nothing to keep."""
    found = []
    for path in sorted((folder / inside).iterdir()):
        name = inside + path.name
        is_folder = path.is_dir() and not path.is_symlink()
        if name in own:
            continue
        if is_folder and any(each.startswith(f"{name}/") for each in own):
            found += foreign_entries(folder, own, f"{name}/")
        elif not is_folder or not os.access(path, os.R_OK) or any(path.iterdir()):
            found.append(name)
    return found


def remove_own(folder: Path, own: set[str], inside: str = "") -> None:
    """Delete the `own` files and folders, and follow no link."""
    for path in list((folder / inside).iterdir()):
        name = inside + path.name
        if path.is_symlink() or not path.is_dir():
            if name in own:
                path.unlink()
        elif name in own:
            shutil.rmtree(path)
        elif any(each.startswith(f"{name}/") for each in own):
            remove_own(folder, own, f"{name}/")
            with suppress(OSError):
                path.rmdir()


def make_folder(path: Path, like: list[Path]) -> None:
    """A new folder that is never more open than any of the others, nor than the inputs."""
    path.mkdir(0o700 if like else 0o777)
    if like:
        copy_access(path, like)
    restrict(path)


def copy_access(path: Path, like: list[Path]) -> None:
    """Give the first's group and access lists, and the permissions that all of them share."""
    first = like[0].stat()
    mode = stat.S_IMODE(first.st_mode)
    for other in like[1:]:
        mode &= other.stat().st_mode
    if path.stat().st_gid != first.st_gid:
        try:
            os.chown(path, -1, first.st_gid)
        except OSError:  # what that group was allowed must not pass to another
            mode &= ~stat.S_IRWXG
    for name in _ACCESS_LISTS if hasattr(os, "getxattr") else ():
        with suppress(OSError):  # there is none
            os.setxattr(path, name, os.getxattr(like[0], name))
    set_mode(path, mode | (0o700 if path.is_dir() else 0o600))
