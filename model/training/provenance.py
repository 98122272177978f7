"""What a model's record says of all that went into it, beside its settings and its labelled data.

A file is known by its name and a checksum, never by its place: a model is passed on to others.
"""

from __future__ import annotations

import hashlib
import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.reading import fingerprint
from chaintag.data_utils.sources import read_bytes
from chaintag.model.saving.storage import INFO_FILE
from chaintag.model.transformer.classifier import config_file

if TYPE_CHECKING:
    from chaintag.glove import Vectors

# The libraries whose arithmetic or rules reach a model.
_LIBRARIES = [
    "icu4py",
    "keras",
    "numba",
    "numpy",
    "onnx",
    "onnxruntime",
    "regex",
    "scipy",
    "tensorflow",
    "tensorflow_addons",
    "tensorflow_cpu",
    "tokenizers",
    "torch",
    "transformers",
]


def short_name(name_or_path: str) -> str:
    """The last part of a path that exists. Any other name, such as `dslim/bert-base-NER`, stays."""
    path = os.path.expanduser(name_or_path)
    return os.path.basename(os.path.abspath(path)) if os.path.exists(path) else name_or_path


def of_file(path: str) -> dict[str, str]:
    """The checksum of a file is the one that `sha256sum` gives, after unpacking."""
    file = Path(path).expanduser()
    digest = fingerprint(file) if file.is_dir() else hashlib.sha256(read_bytes(file)).hexdigest()
    return {"name": short_name(path), "sha256": digest}


def of_vectors(name: str, vectors: Vectors) -> dict[str, Any]:
    """The checksum is of the words and numbers, so it is the same for a file and for its archive."""
    digest = hashlib.sha256("\n".join(vectors.words).encode())
    for start in range(0, len(vectors.words), 10_000):
        digest.update(vectors.matrix[start : start + 10_000].tobytes())
    size = {"words": len(vectors.words), "dimension": vectors.dimension}
    return {"name": Path(name).name, "sha256": digest.hexdigest(), **size}


def of_model(folder: str) -> dict[str, str]:
    """The checksum is that of its `model.json`."""
    described = (Path(folder).expanduser() / INFO_FILE).read_bytes()
    return {"name": short_name(folder), "sha256": hashlib.sha256(described).hexdigest()}


def of_transformer(name: str) -> dict[str, str]:
    """A folder's checksum is of its settings and weights. A model of the hub is known by its commit."""
    config = config_file(name)
    if not os.path.exists(os.path.expanduser(name)):
        revision = config.parent.name
        return {"name": name, "revision": revision, "sha256": hashlib.sha256(revision.encode()).hexdigest()}
    digest = hashlib.sha256(config.read_bytes())
    for path in sorted(config.parent.iterdir()):
        if path.suffix == ".safetensors" or path.match("pytorch_model*.bin"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return {"name": short_name(name), "sha256": digest.hexdigest()}


def environment() -> dict[str, Any]:
    """The platform, and the versions of those libraries that are installed."""
    libraries = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            libraries[name] = version(name)
    return {"platform": f"{platform.system()} {platform.machine()}", "libraries": libraries}
