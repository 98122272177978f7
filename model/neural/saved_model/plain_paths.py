"""Lets TensorFlow read and write a SavedModel in a folder of any name.

It takes the path of the variables for a glob pattern, so `runs[1]` matches nothing. On Windows, its
test for a directory cuts each character of the path down to one byte.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chaintag.errors import ChaintagError

_ON_WINDOWS = os.name == "nt"


@contextmanager
def plain_path(folder: Path, writing: bool = False) -> Iterator[str]:
    """The folder, or a stand-in whose SavedModel is copied from it first, or to it afterwards."""
    if _is_plain(folder):
        yield str(folder)
        return
    with tempfile.TemporaryDirectory(dir=plain_place(folder)) as stand_in:
        if not writing:
            shutil.copy(folder / "saved_model.pb", stand_in)
            shutil.copytree(folder / "variables", Path(stand_in, "variables"))
        yield stand_in
        for each in Path(stand_in).iterdir() if writing else ():
            shutil.move(each, folder)


def plain_place(folder: Path) -> Path:
    """Somewhere that TensorFlow can work for `folder`. On Windows, the user's name may be in TEMP too."""
    shared = (os.environ.get(name) for name in ("PUBLIC", "PROGRAMDATA") if _ON_WINDOWS)
    for place in map(Path, filter(None, [str(folder), tempfile.gettempdir(), *shared])):
        if _is_plain(place):
            return place
    raise ChaintagError(
        f"TensorFlow cannot use the path {folder}, nor that of the temporary folder. Choose a folder whose "
        "path is ASCII and has no *, ? or [, or set TMPDIR to one."
    )


def _is_plain(folder: Path) -> bool:
    path = os.path.abspath(folder)
    if _ON_WINDOWS:
        return path.isascii() and "[" not in path
    return not re.search(r"[*?[\\\ud800-\udfff]", path)
