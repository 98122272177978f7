"""An encoder's features on disk, a file for each passage. The least recently used are evicted."""

import hashlib
import io
import os
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from chaintag.download import cache_folder
from chaintag.errors import ChaintagError
from chaintag.model.transformer.passages import Passage

LIMIT_VARIABLE, DEFAULT_GIGABYTES = "CHAINTAG_FEATURE_CACHE_GB", 20


class FeatureCache:
    """All encoders share one limit. A cache that cannot be read or written only costs time."""

    def __init__(self, checksum: str) -> None:
        self._root = cache_folder() / "features"
        self._folder = self._root / checksum
        self._room = 0.0  # bytes that may be written before the next look at the disk
        try:
            self._limit = 1e9 * float(os.environ.get(LIMIT_VARIABLE) or DEFAULT_GIGABYTES)
        except ValueError:
            raise ChaintagError(f"{LIMIT_VARIABLE} is a number of gigabytes, such as 20.") from None

    def get(self, passage: Passage, shape: tuple[int, int]) -> np.ndarray | None:
        path = self._path(passage)
        try:
            features = np.load(path)
        except (OSError, ValueError, EOFError):  # also a file that another run is still writing
            return None
        with suppress(OSError):
            path.touch()
        return features if features.shape == (len(passage.counts), *shape) else None

    def put(self, passage: Passage, features: np.ndarray) -> None:
        np.save(content := io.BytesIO(), features)
        with suppress(OSError):
            if content.tell() > self._room:
                self._room = self._evict()
            if content.tell() <= self._room:
                self._room -= self._path(passage).write_bytes(content.getbuffer())

    def _evict(self) -> float:
        """Frees a tenth of the limit, so that this is seldom needed. The cache never fills a disk."""
        self._root.mkdir(0o700, parents=True, exist_ok=True)  # the words can be read back from features
        self._folder.mkdir(exist_ok=True)
        files = [(path.stat(), path) for path in self._root.glob("*/*.npy")]
        used = sum(status.st_size for status, _ in files)
        limit = min(self._limit, (used + shutil.disk_usage(self._root).free) / 2)
        for status, path in sorted(files, key=lambda each: each[0].st_mtime_ns):
            if used <= 0.9 * limit:
                break
            path.unlink(missing_ok=True)
            used -= status.st_size
        return limit - used

    def _path(self, passage: Passage) -> Path:
        numbers = np.array(passage.subwords + passage.counts, "<i4")
        return self._folder / f"{hashlib.sha256(numbers.tobytes()).hexdigest()}.npy"
