"""Neural training runs that are stored when finished, so that a benchmark can stop and go on."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

from filelock import FileLock, Timeout

import chaintag
from benchmarks.common import Table, existing, make_parser, peak_memory_mb
from benchmarks.subsets import benchmark_paths
from chaintag.data_utils.corpus import UNLABELLED, Corpus, Sentence
from chaintag.data_utils.reading import read_corpus
from chaintag.model.neural.startup import own_process

GLOVE, SPACY = "glove.6B.100d.txt", "spacy-lg.300d.vec"
SEEDS = (1, 2, 3)

# A figure, and what it must reach: a number, or another figure plus a margin.
Target = tuple[str, str | None, float]


@dataclass(frozen=True)
class Run:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    corpus: str = "conll2003"
    vectors: tuple[str, ...] = (GLOVE,)  # files in --vectors, or models on the hub
    seeds: tuple[int, ...] = (1,)
    sentences: int | None = None  # train on the first so many, and choose on as many of dev at most
    unlabelled: float = 0.0  # the share of training tags that become `?`
    init_from: str | None = None  # the name of an earlier run
    teacher: str | None = None  # the name of an earlier run, whose model of the same seed is the teacher
    text: Callable[[argparse.Namespace], Path] | None = None  # gives the plain text
    more_scores: Callable[[chaintag.Tagger, Path], dict[str, float]] | None = None  # from the test file

    def results(self, args: argparse.Namespace) -> list[dict[str, Any]]:
        """Those of the seeds that have finished."""
        paths = (args.results / f"{self.name}-{seed}.json" for seed in self.seeds)
        return [json.loads(path.read_text("utf-8")) for path in paths if path.exists()]

    def finish(self, args: argparse.Namespace, seed: int) -> None:
        """Train, unless the result is there or another process is at it."""
        own_process()
        with claimed(path := args.results / f"{self.name}-{seed}.json") as is_open:
            if is_open:
                path.write_text(json.dumps(self._train(args, seed)), "utf-8")

    def _train(self, args: argparse.Namespace, seed: int) -> dict[str, Any]:
        paths, options = benchmark_paths(args, self.corpus), dict(self.settings)
        if self.init_from:
            options["init_from"] = args.results / f"{self.init_from}-1"
        else:
            sets = [name if "/" in name else existing(args.vectors / name) for name in self.vectors]
            options["vectors"] = sets or "none"
        if self.teacher:
            options["teacher"] = existing(args.results / f"{self.teacher}-{seed}")
        if self.text:
            options["unlabelled"] = self.text(args)
        if "train" in paths:  # else a teacher stands in for all labels
            options["train"] = self._blanked(self._first(paths["train"]))
            options["dev"] = self._first(paths["dev"]) if "dev" in paths else None
        began, output = time.process_time(), args.results / f"{self.name}-{seed}"
        tagger = chaintag.train(test=paths["test"], output=output, overwrite=True, seed=seed, **options)
        result = {"seconds": time.process_time() - began, "memory": peak_memory_mb()}
        result |= {split: _main(scores) for split, scores in tagger.info.scores.items()}
        if teachers := tagger.info.provenance.get("teacher"):
            result["teacher"] = _main(teachers["scores"]["test"])
        return result | (self.more_scores(tagger, paths["test"]) if self.more_scores else {})

    def _first(self, path: Path) -> Corpus:
        corpus = read_corpus(path)
        documents, left = [], self.sentences or len(corpus.sentences)
        for document in corpus.documents:
            if left > 0:
                documents.append(document[:left])
                left -= len(document)
        return Corpus(documents, corpus.scheme)

    def _blanked(self, corpus: Corpus) -> Corpus:
        draw = Random(0).random

        def blanked(sentence: Sentence) -> Sentence:
            return replace(
                sentence, tags=[UNLABELLED if draw() < self.unlabelled else t for t in sentence.tags]
            )

        return Corpus([list(map(blanked, document)) for document in corpus.documents], corpus.scheme)


def run_all(description: str | None, runs: Sequence[Run], targets: Sequence[Target]) -> argparse.Namespace:
    """The whole command of a benchmark: train what is missing, and print all that is there."""
    parser = make_parser(description, vectors=True)
    add_results_option(parser)
    parser.add_argument(
        "--only", nargs="*", help="train only these: NAME or NAME-SEED; with none, just print"
    )
    args = parser.parse_args()
    for run in runs:
        for seed in run.seeds:
            if args.only is None or {run.name, f"{run.name}-{seed}"} & set(args.only):
                # A process for each run, so that its peak memory is its own.
                process = get_context("spawn").Process(target=run.finish, args=(args, seed))
                process.start()
                process.join()
                if process.exitcode:
                    sys.exit(f"The run {run.name}-{seed} failed. Those that finished are kept.")

    means = {}
    for run in runs:
        if results := run.results(args):
            minutes, memory = (
                statistics.mean(each[key] for each in results) for key in ("seconds", "memory")
            )
            print(f"{run.name}: {len(results)} seeds, {minutes / 60:.1f} CPU minutes each, {memory:,.0f} MB")
            for figure in [key for key in results[0] if key not in ("seconds", "memory")]:
                scores = [100 * result[figure] for result in results]
                means[f"{run.name} {figure}"] = statistics.mean(scores)
                print(f"  {figure:<28}{spread(scores)}")
    table = Table("Targets")
    for figure, other, margin in targets:
        if figure in means and (other is None or other in means):
            name = f"{figure}, against {other}" if other else figure
            table.add(name, means[figure], at_least=margin + (means[other] if other else 0))
    return args


def spread(scores: Sequence[float]) -> str:
    return f"{statistics.mean(scores):.2f}" + (f" ± {statistics.stdev(scores):.2f}" if scores[1:] else "")


@contextmanager
def claimed(result: Path) -> Iterator[bool]:
    """Whether this process is to make the result: it is not there, and no other is at it."""
    result.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(f"{result}.lock", timeout=0))
        except Timeout:
            yield False
        else:
            yield not result.exists()


def add_results_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, default=Path("results"), help="where finished runs are kept")


def _main(scores: dict[str, Any]) -> float:
    return scores["accuracy"] if scores["f1"] is None else scores["f1"]
