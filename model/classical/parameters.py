"""A classical model's parameters on disk: arrays in one `.npz`, lists of strings in one JSON file."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from chaintag.model.saving.storage import read_json, write_json

Parameters = dict[str, Any]  # NumPy arrays, sparse matrices and JSON values, by name

_ARRAYS, _STRINGS = "parameters.npz", "vocabulary.json"
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def write_parameters(parameters: Parameters, folder: Path) -> None:
    arrays: Parameters = {}
    strings = {}
    for name, value in parameters.items():
        if isinstance(value, csr_array):
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            strings[name] = value
    np.savez(folder / _ARRAYS, **arrays)
    write_json(folder / _STRINGS, strings, indent=None)


def read_parameters(folder: Path) -> Parameters:
    with np.load(folder / _ARRAYS) as archive:
        parameters = dict(archive)
    for name in [key.removesuffix(".indptr") for key in parameters if key.endswith(".indptr")]:
        data, indices, starts, shape = (parameters.pop(f"{name}.{part}") for part in _SPARSE_PARTS)
        parameters[name] = csr_array((data, indices, starts), shape=tuple(shape))
        parameters[name].check_format()  # compiled code trusts these indices
    return parameters | read_json(folder / _STRINGS)
