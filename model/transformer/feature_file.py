"""The features of a whole training corpus, computed once and read batch by batch from a temporary file."""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from threading import Lock

import numpy as np

from chaintag.download import cache_folder
from chaintag.model.core.chain_model import Document
from chaintag.model.core.windows import window_batches
from chaintag.model.transformer.encoder import Encoder
from chaintag.progress import TIME_LEFT, progress_bar

WORDS_AT_ONCE = 2048
_SAMPLED_WORDS = 30_000  # for the mean and the deviation
_MIN_DEVIATION = 0.1  # of a layer's median: some encoders have dimensions that hardly move


class FeatureFile:
    def __init__(self, encoder: Encoder, documents: Sequence[Document], name: str) -> None:
        self.shape, self._lock = encoder.shape, Lock()
        cache_folder().mkdir(parents=True, exist_ok=True)
        # The system's temporary folder is often held in memory.
        self._file = TemporaryFile(dir=cache_folder())  # noqa: SIM115
        self._words = 0
        for features in _in_batches(encoder, documents, name):
            self._file.write(features.data)
            self._words += len(features)

    def read(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`[words, layers, size]` of the runs of words that begin at `starts`."""
        features = np.empty((lengths.sum(), *self.shape), np.float16)
        with self._lock:
            for start, part in zip(starts.tolist(), np.split(features, lengths.cumsum()[:-1]), strict=True):
                self._file.seek(start * features.strides[0])
                self._file.readinto(part.data)
        return features

    def statistics(self) -> np.ndarray:
        """`[2, layers, size]`: the mean and the standard deviation of each dimension."""
        starts = np.arange(0, self._words, self._words // _SAMPLED_WORDS + 1)
        sums = np.zeros((2, *self.shape))
        for chunk in np.array_split(starts, len(starts) // 512 + 1):
            values = self.read(chunk, np.ones_like(chunk)).astype(np.float64)
            sums += values.sum(0), np.square(values).sum(0)
        mean, square = sums / len(starts)
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        floor = np.maximum(_MIN_DEVIATION * np.median(deviation, 1, keepdims=True), 1e-3)
        return np.stack([mean, np.maximum(deviation, floor)]).astype(np.float32)

    def close(self) -> None:
        self._file.close()


def fill_cache(encoder: Encoder, documents: Sequence[Document], name: str) -> None:
    for _ in _in_batches(encoder, documents, name):
        pass


def _in_batches(encoder: Encoder, documents: Sequence[Document], name: str) -> Iterator[np.ndarray]:
    words = sum(len(sentence) for document in documents for sentence in document)
    with progress_bar(f"Encoding {name}", "encoding", total=words, bar_format=TIME_LEFT) as bar:
        for batch in window_batches(documents, WORDS_AT_ONCE):
            yield (features := encoder.features(batch))
            bar.update(len(features))
