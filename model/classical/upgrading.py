"""Formats 1 and 2 spell a classical tagger's words. They are hashed as the model is loaded."""

import numpy as np

from chaintag.model.classical.hashing import hashes
from chaintag.model.classical.list_matching import hashed_entries
from chaintag.model.classical.parameters import Parameters

# Each list of strings, its keys, and the matrices that have a row for each string, and perhaps one more.
_SPELLED = {
    "words": ("word_keys", ("word_counts", "word_shares")),
    "contexts": ("context_keys", ("context_counts",)),
}


def upgraded(parameters: Parameters) -> Parameters:
    if "words" not in parameters:
        return parameters
    parameters = dict(parameters)
    for name in _SPELLED.keys() & parameters.keys():
        keys_name, matrices = _SPELLED[name]
        keys = hashes(parameters.pop(name))
        order = np.argsort(keys)
        parameters[keys_name] = keys[order]
        for matrix in parameters.keys() & matrices:
            rows = parameters[matrix]
            parameters[matrix] = rows[np.append(order, np.arange(len(order), rows.shape[0]))]
    if lists := parameters.get("word_lists"):
        parameters["word_lists"] = {name: hashed_entries(entries) for name, entries in lists.items()}
    return parameters
