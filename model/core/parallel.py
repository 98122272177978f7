"""Shares a large batch among threads, by documents. The engines let go of the GIL while they compute."""

from __future__ import annotations

import os
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import Document

_LEAST_SHARE = 2048  # tokens; fewer are not worth a thread


def parallel_map(
    work: Callable[[Sequence[Document]], Sequence[np.ndarray]],
    documents: Sequence[Document],
    threads: int | None,
) -> Sequence[np.ndarray]:
    """The joined results of `work`. No thread outlives the call, so the process can fork at any time."""
    if len(documents) < 2 or threads == 1:
        return work(documents)
    ends = list(accumulate(sum(map(len, document)) for document in documents))
    shares = min(threads or _cores(), len(documents), ends[-1] // _LEAST_SHARE)
    if shares < 2:
        return work(documents)
    from concurrent.futures import ThreadPoolExecutor

    cuts = sorted({0, len(documents), *(bisect(ends, ends[-1] * each / shares) for each in range(1, shares))})
    with ThreadPoolExecutor(shares) as pool:
        results = pool.map(work, [documents[start:end] for start, end in pairwise(cuts)])
        return list(map(np.concatenate, zip(*results, strict=True)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
