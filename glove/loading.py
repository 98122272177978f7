"""From the value of `--vectors` to a table of vectors."""

import difflib
import os
from pathlib import Path

from chaintag.errors import ChaintagError, FileError
from chaintag.glove.cache import load_cached
from chaintag.glove.catalogue import GLOVE_SETS, fetch_archive
from chaintag.glove.hub_files import is_hub_name
from chaintag.glove.source import find_source
from chaintag.glove.subword_loading import load_subwords
from chaintag.glove.vectors import Vectors


def load_vectors(name_or_path: str | os.PathLike[str]) -> Vectors:
    """Load a GloVe set by name, a vector file, or the subword table of a Hugging Face model."""
    given = os.fspath(name_or_path)
    path = Path(os.path.expanduser(given))
    if os.path.isfile(path / "config.json") or is_hub_name(given):
        return load_subwords(given)
    try:
        if given in GLOVE_SETS and not path.is_file():
            path = fetch_archive(given) / f"{given}.txt"
        if (source := find_source(path)) is not None:
            return load_cached(source)
    except OSError as error:
        raise FileError(error.filename or path, None, f"cannot be read: {error.strerror}.") from error
    close = difflib.get_close_matches(given, GLOVE_SETS, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise ChaintagError(
        f"There is no vector file or set named '{given}'. {hint}"
        "--vectors takes a path, a Hugging Face model's OWNER/NAME, none, "
        f"or one of: {', '.join(GLOVE_SETS)}."
    )
