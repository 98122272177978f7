"""From a Hugging Face model to its `SubwordVectors`, without PyTorch.

The table is made from the model alone, never from training data, so it can reveal none of that.
"""

import json
import logging
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from chaintag.errors import ChaintagError
from chaintag.glove.cache import cached, entry_path
from chaintag.glove.hub_files import ModelFiles
from chaintag.glove.source import Source
from chaintag.glove.subword_tokenizer import SubwordTokenizer, tokenizer_files
from chaintag.glove.subwords import SubwordVectors
from chaintag.installs import importing_for

DIMENSION = 128
_VERSION = 1
_CHUNK = 16_384  # rows
_PCA_ROWS = 50_000
# How the architectures name their input embeddings.
_EMBEDDINGS = tuple(
    f"{name}.weight"
    for name in ("word_embeddings", "word_embedding", "tok_embeddings", "embed_tokens", "wte", "shared")
)


def load_subwords(name_or_folder: str, name: str | None = None, flag: str = "--vectors") -> SubwordVectors:
    """Converted only if the cache has no entry for the model's files as they are now."""
    model = ModelFiles(name_or_folder, flag)
    name = name or Path(name_or_folder).expanduser().absolute().name
    try:
        tokenizer, weights = tokenizer_files(model), _weights_file(model)
        signature = " ".join([str(_VERSION), *(Source(each).signature() for each in (*tokenizer, weights))])

        def convert(file: BinaryIO) -> None:
            logging.getLogger(__name__).info("Converting the subword table of %s, once.", name)
            ids, characters = SubwordTokenizer(tokenizer).tables()
            used, row_ids = np.unique(np.array(list(ids.values())), return_inverse=True)
            np.savez(
                file,
                signature=signature,
                words=np.frombuffer(json.dumps(list(ids)).encode(), np.uint8),
                matrix=_projected(weights, used),
                row_ids=row_ids.astype(np.int32),
                characters=characters,
            )

        entry = entry_path(name, model.folder.resolve(), ".npz")
        return cached(entry, lambda: _read_entry(entry, name, signature), convert)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"a file lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ChaintagError(f"Cannot read the subword table of {name_or_folder}: {cause[:200]}.") from error


def _read_entry(entry: Path, name: str, signature: str) -> SubwordVectors | None:
    """None if the entry is missing, stale or damaged."""
    try:
        with entry.open("rb") as file, np.load(file) as stored:
            if stored["signature"] != signature:
                return None
            words = json.loads(stored["words"].tobytes())
            return SubwordVectors(name, words, stored["matrix"], stored["row_ids"], stored["characters"])
    except (OSError, EOFError, ValueError, KeyError, NotImplementedError, zipfile.BadZipFile):
        return None


def _weights_file(model: ModelFiles) -> Path:
    """Of a model in shards, only the one with the embeddings is fetched."""
    found = model.find("model.safetensors", "model.safetensors.index.json")
    if found and found.suffix == ".json":
        shards = json.loads(found.read_bytes())["weight_map"]
        found = model.find(Path(shards[_embeddings_name(shards)]).name)
    if found is None:
        raise ValueError("it has no model.safetensors")
    return found


def _embeddings_name(names: Iterable[str]) -> str:
    for name in sorted(names, key=len):
        if name.endswith(_EMBEDDINGS):
            return name
    raise ValueError("its weights have no input embeddings")


def _projected(weights: Path, used: np.ndarray) -> np.ndarray:
    """The `used` rows, which rise, centred and projected on their first principal components."""
    with _embeddings(weights) as table:
        count = table.get_shape()[0]
        if used[-1] >= count:
            raise ValueError(f"its tokenizer has {used[-1] + 1:,} subwords, and its weights {count:,}")

        def chunks(rows: np.ndarray) -> Iterator[np.ndarray]:
            for each in np.array_split(rows, len(rows) // _CHUNK + 1):
                yield table[int(each[0]) : int(each[-1]) + 1][each - each[0]].astype(np.float32)

        sample = np.concatenate(list(chunks(used[:: len(used) // _PCA_ROWS + 1])))
        if not np.isfinite(mean := sample.mean(0)).all():
            raise ValueError("its embeddings hold NaN or infinity")
        sample -= mean
        variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
        axes = axes[:, ::-1][:, :DIMENSION]
        axes *= np.sign(
            axes[np.abs(axes).argmax(0), range(axes.shape[1])]
        )  # the solver's signs are arbitrary
        axes = (axes / (np.sqrt(variances.sum()) or 1.0)).astype(np.float32)
        return np.concatenate([((each - mean) @ axes).astype(np.float16) for each in chunks(used)])


@contextmanager
def _embeddings(weights: Path) -> Iterator[Any]:
    with importing_for("A subword table"):
        import ml_dtypes  # noqa: F401  # it gives NumPy bfloat16
        from safetensors import SafetensorError, safe_open

    try:
        with safe_open(weights, "numpy") as file:
            yield file.get_slice(_embeddings_name(file.keys()))
    except SafetensorError as error:
        raise ValueError(f"{weights.name} is damaged ({error})") from error
