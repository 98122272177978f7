"""How fast corpora are read, how time and memory grow with their size, and how soon commands answer."""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import Table, corpus_paths, make_parser, peak_memory_mb, pin_to_cores, timed
from chaintag.data_utils.reading import read_corpus

COLUMN_CORPORA = ("conll2003", "conll2002-es", "conll2000", "wnut17", "uner-ewt", "ud-ewt")
COPIES = 10


def _time_and_memory(path: Path) -> tuple[float, float]:
    before = peak_memory_mb()
    seconds, _ = timed(lambda: read_corpus(path).token_count, repeats=2)
    return seconds, peak_memory_mb() - before


def _in_fresh_process(path: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_time_and_memory, path).result()


def _write_copies(source: Path, target: Path, copies: int) -> Path:
    """Each copy has words of its own, so that sharing equal strings cannot hide growth."""
    with target.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            with source.open(encoding="utf-8") as lines:
                file.writelines(line if line[0] in "-\n" else f"{'abcdefghij'[copy]}{line}" for line in lines)
    return target


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    pin_to_cores(1)
    table = Table("Reading corpora, one core")
    with tempfile.TemporaryDirectory() as folder:
        # First, while this process is small: a child starts with its parent's peak memory.
        source = corpus_paths(data, "conll2003")["train"]
        small, large = (
            _in_fresh_process(_write_copies(source, Path(folder, str(n)), n)) for n in (1, COPIES)
        )
        table.add(f"time for {COPIES} times CoNLL-2003 train", large[0], "s")
        table.add("  time per token, against once", large[0] / small[0] / COPIES, "x", at_most=1.25)
        table.add(f"memory for {COPIES} times CoNLL-2003 train", large[1], "MB")
        table.add("  memory per token, against once", large[1] / small[1] / COPIES, "x", at_most=1.25)
        tiny = Path(folder, "tiny.conll")
        tiny.write_text("Ada B-PER\nwrote O\n\n" * 100)
        for arguments in (["--help"], ["check", str(tiny)]):
            command = [sys.executable, "-m", "chaintag", *arguments]
            seconds, _ = timed(partial(subprocess.run, command, check=True, capture_output=True), repeats=3)
            table.add(f"chaintag {arguments[0]}", seconds, "s", at_most=0.5)
    for name in (*COLUMN_CORPORA, "brown", "prodigy"):
        path = next(iter(corpus_paths(data, name).values()))
        seconds, corpus = timed(partial(read_corpus, path), repeats=2)
        target = 500_000 if name in COLUMN_CORPORA else None
        table.add(name, corpus.token_count / seconds, "tokens/s", at_least=target)


if __name__ == "__main__":
    main()
