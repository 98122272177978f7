"""A parallel map over shards of a batch, by documents. The engines release the GIL while they compute."""

from __future__ import annotations

import os
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import Document

_MIN_SHARD_TOKENS = 2048  # tokens; fewer are not worth a thread


def parallel_map(
    function: Callable[[Sequence[Document]], Sequence[np.ndarray]],
    documents: Sequence[Document],
    threads: int | None,
) -> Sequence[np.ndarray]:
    """The joined results of `function`. No thread outlives the call, so the process can fork at any time."""
    if len(documents) < 2 or threads == 1:
        return function(documents)
    ends = list(accumulate(sum(map(len, document)) for document in documents))
    shards = min(threads or _cores(), len(documents), ends[-1] // _MIN_SHARD_TOKENS)
    if shards < 2:
        return function(documents)
    from concurrent.futures import ThreadPoolExecutor

    boundaries = sorted(
        {0, len(documents), *(bisect(ends, ends[-1] * each / shards) for each in range(1, shards))}
    )
    with ThreadPoolExecutor(shards) as pool:
        results = pool.map(function, [documents[start:end] for start, end in pairwise(boundaries)])
        return list(map(np.concatenate, zip(*results, strict=True)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
