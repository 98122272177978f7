"""Parsed vectors on disk, so that later loads only map them into memory.

An entry is one file: a header, the float32 matrix, then the words, one a line. It is replaced
atomically and read through one handle, so no reader sees parts of two versions.
"""

import hashlib
import logging
import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from chaintag.atomic import replacing
from chaintag.download import cache_folder, locked
from chaintag.errors import FileError
from chaintag.glove.formats import read_blocks
from chaintag.glove.source import Source
from chaintag.glove.vectors import Vectors
from chaintag.progress import progress_bar

Entry = TypeVar("Entry")

_VERSION = 1
_HEADER = struct.Struct("<64s4Q32x")  # the source's signature; version, rows, dimension, bytes of words


def load_cached(source: Source) -> Vectors:
    """The vectors of `source`, parsed only if the cache has no entry for the file as it is now."""
    entry, signature = (
        entry_path(source.name, source.path.resolve() / source.member, ".f32"),
        source.signature(),
    )
    return cached(
        entry,
        lambda: _read_entry(entry, source.name, signature),
        lambda file: _write_entry(file, source, signature),
    )


def entry_path(name: str, origin: Path, suffix: str) -> Path:
    key = hashlib.sha256(os.fsencode(origin)).hexdigest()[:16]
    return cache_folder() / "vectors" / f"{name[:40]}-{key}{suffix}"


def cached(entry: Path, read: Callable[[], Entry | None], write: Callable[[BinaryIO], None]) -> Entry:
    """What `read` finds in `entry`. If it finds nothing, `write` makes the entry first."""
    if (found := read()) is None:
        with locked(entry):
            while (found := read()) is None:  # another run may have made it while this one waited
                with replacing(entry, shared=True) as file:
                    write(file)
    return found


def _read_entry(entry: Path, name: str, signature: str) -> Vectors | None:
    """None if the entry is missing, stale or damaged."""
    try:
        file = entry.open("rb")
    except (FileNotFoundError, NotADirectoryError):
        return None
    with file:
        try:
            stored, version, rows, dimension, word_bytes = _HEADER.unpack(file.read(_HEADER.size))
            words_at = _HEADER.size + 4 * rows * dimension
            expected = (signature.encode(), _VERSION, words_at + word_bytes)
            if (stored, version, file.seek(0, os.SEEK_END)) != expected:
                return None
            file.seek(words_at)
            words = file.read().decode().split("\n")
        except (struct.error, UnicodeDecodeError):
            return None
        return Vectors(name, words, np.memmap(file, "<f4", "r", _HEADER.size, (rows, dimension)))


def _write_entry(file: BinaryIO, source: Source, signature: str) -> None:
    words: dict[str, None] = {}  # an ordered set
    rows = dimension = 0
    file.seek(_HEADER.size)
    progress = progress_bar(f"Reading {source.name}", unit=" words", unit_scale=True)
    with source.open() as stream, progress:
        for block in read_blocks(stream, source):
            kept = []
            for row, word in enumerate(block.words):
                if word and word not in words:
                    words[word] = None
                    kept.append(row)
            file.write(block.values[kept].astype("<f4", copy=False).tobytes())
            rows, dimension = rows + len(block.words), block.values.shape[1]
            progress.update(len(block.words))
    if not words:
        raise FileError(
            source, None, "the file holds no vectors. Check that it was written or fetched whole."
        )
    if source.signature() != signature:
        raise FileError(source, None, "the file changed while it was read. Run again once it is complete.")
    if rows > len(words):
        logging.getLogger(__name__).info(
            "%s: left out %d rows whose word is blank, cut inside a character, or came earlier",
            source,
            rows - len(words),
        )
    word_bytes = file.write("\n".join(words).encode())
    file.seek(0)
    file.write(_HEADER.pack(signature.encode(), _VERSION, len(words), dimension, word_bytes))
