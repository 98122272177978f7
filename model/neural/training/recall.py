"""Trades precision for recall, where that raises the F1 on dev.

A network learns how often its training names are names. On text whose names are mostly new, it then
finds too few. A bonus for starting an entity and a lower score for `O` mend that. Being part of the
weights, they are exported too.
"""

import logging
from collections.abc import Callable

import numpy as np
import tensorflow as tf

log = logging.getLogger(__name__)

_STEP, _MAX_STEPS = 0.5, 6
_MIN_GAIN = 0.005  # of F1, for each step; less would be noise


def raise_recall(bias: tf.Variable, tags: list[str], best: float, dev_score: Callable[[], float]) -> None:
    """Move the `bias [tags]` step by step, while each step gains on the `best` dev score."""
    # The bonus comes first: a lower O also makes entities longer.
    moves = {
        "A bonus for each entity": [_STEP * tag.startswith(("B-", "S-")) for tag in tags],
        "A lower score for O": [-_STEP * (tag == "O") for tag in tags],
    }
    for name, step in moves.items():
        for _ in range(_MAX_STEPS):
            kept = bias.numpy()
            bias.assign(kept + np.array(step, np.float32))
            score = dev_score()
            if score < best + _MIN_GAIN:
                bias.assign(kept)
                break
            log.info("%s raises dev F1 from %.2f to %.2f.", name, 100 * best, 100 * score)
            best = score
