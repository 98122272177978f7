"""Trades precision for recall, where that raises the F1 on dev.

A network learns how often its training names are names. On text whose names are mostly new, it then
finds too few. A lower score for `O` mends that, and being part of the weights, it is exported too.
"""

import logging
from collections.abc import Callable

import numpy as np
import tensorflow as tf

log = logging.getLogger(__name__)

_STEP, _MOST_STEPS = 0.5, 6
_LEAST_GAIN = 0.005  # of F1, for each step; less would be noise


def raise_recall(bias: tf.Variable, tags: list[str], best: float, dev_score: Callable[[], float]) -> None:
    """Lower the `bias [tags]` of `O` step by step, while each step gains on the `best` dev score."""
    step = np.where(np.array(tags) == "O", _STEP, 0).astype(np.float32)
    for _ in range(_MOST_STEPS):
        kept = bias.numpy()
        bias.assign(kept - step)
        score = dev_score()
        if score < best + _LEAST_GAIN:
            bias.assign(kept)
            return
        log.info("A lower score for O raises dev F1 from %.2f to %.2f.", 100 * best, 100 * score)
        best = score
