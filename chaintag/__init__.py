"""Train a sequence tagger on your own data, and ship it as a TensorFlow SavedModel."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError, FileError
from chaintag.version import __version__ as __version__

if TYPE_CHECKING:
    from chaintag.api import load, train
    from chaintag.model.distillation.teachers import Teacher
    from chaintag.model.neural.crf import CRF as CRF  # not in __all__: `import *` would load TensorFlow
    from chaintag.tagger import Tagger

# A checkout without symbolic links has model/, data_utils/ and glove/ only beside this folder.
if not os.path.isdir(os.path.join(__path__[0], "model")):
    __path__.append(os.path.dirname(__path__[0]))

__all__ = ["ChaintagError", "FileError", "Tagger", "Teacher", "load", "train"]

# Imported on first use, so that `import chaintag` loads neither NumPy nor TensorFlow.
_MODULES = {
    "CRF": "chaintag.model.neural.crf",
    "Tagger": "chaintag.tagger",
    "Teacher": "chaintag.model.distillation.teachers",
    "load": "chaintag.api",
    "train": "chaintag.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'chaintag' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
