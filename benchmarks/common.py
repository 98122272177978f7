"""What the benchmarks share: options, corpus paths, timing, memory, cores, and the table of results."""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

# The train, dev and test files of each corpus, in its folder under --data.
CORPORA: dict[str, tuple[str | None, str | None, str | None]] = {
    "conll2003": ("eng.train", "eng.testa", "eng.testb"),
    "conll2003-500": ("train.conll", "dev.conll", "../conll2003/eng.testb"),
    "crossner": ("music.train.txt", "music.dev.txt", "music.test.txt"),
    "ud-ewt": ("en_ewt-ud-train.conllu", "en_ewt-ud-dev.conllu", "en_ewt-ud-test.conllu"),
    "brown": ("train.txt", "dev.txt", "test.txt"),
    "wnut17": ("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
    "wikigold": ("wikigold.conll.txt", None, None),
    "btc": ("f.conll", None, None),
    "uner-ewt": (None, "en_ewt-ud-dev.iob2", "en_ewt-ud-test.iob2"),
    "conll2002-es": ("esp.train", "esp.testa", "esp.testb"),
    "conll2000": ("train.txt", None, "test.txt"),
    "ncbi-disease": ("train.txt", "dev.txt", "test.txt"),
    "prodigy": (None, None, "fashion_brands_eval.jsonl"),
}


def make_parser(description: str | None, data: bool = True, vectors: bool = False) -> argparse.ArgumentParser:
    """A parser with `--data` and `--vectors`; the flags say which of them the benchmark needs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=data, help="a folder with one folder for each corpus")
    parser.add_argument("--vectors", type=Path, required=vectors, help="a folder of word-vector files")
    return parser


def corpus_paths(data: Path, corpus: str) -> dict[str, Path]:
    """The files of a corpus by split: train, dev and test, where it has them."""
    names = zip(("train", "dev", "test"), CORPORA[corpus], strict=True)
    return {split: existing(data / corpus / name) for split, name in names if name}


def existing(path: Path) -> Path:
    if not path.exists():
        sys.exit(f"This benchmark needs {path}.")
    return path


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest wall time of `work` in seconds, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def peak_memory_mb(children: bool = False) -> float:
    """The peak resident memory of this process, or of the largest child that it has waited for."""
    peak = resource.getrusage(resource.RUSAGE_CHILDREN if children else resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def pin_to_cores(count: int) -> None:
    """Keep this process and its children on `count` cores. Call it before NumPy or TensorFlow loads."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = str(count)
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = str(count)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


class Table:
    """Figures beside their targets, each printed as soon as it is known."""

    def __init__(self, title: str) -> None:
        self.all_met = True
        print(f"\n{title}\n{'figure':<64}{'value':>20}  {'target':<16}met", flush=True)

    def add(
        self,
        figure: str,
        value: float,
        unit: str = "",
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        target = verdict = ""
        if at_least is not None or at_most is not None:
            met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
            bounds = ((">=", at_least), ("<=", at_most))
            target = ", ".join(f"{sign} {_number(bound)}" for sign, bound in bounds if bound is not None)
            verdict = "yes" if met else "NO"
            self.all_met &= met
        shown = f"{_number(value)} {unit}".strip()
        print(f"{figure:<64}{shown:>20}  {target:<16}{verdict}".rstrip(), flush=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
