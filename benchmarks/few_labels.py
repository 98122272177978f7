"""Distillation: what a frozen transformer and plain text add to a few hundred labels, in five fields.

`subsets.py` says how the data is drawn. Finished runs are kept in --results. Several processes may share that
folder, one for each core.
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.accuracy import as_users_write
from benchmarks.common import corpus_paths, existing
from benchmarks.runs import GLOVE, SEEDS, Run, Target, run_all
from benchmarks.subsets import SUBSETS, benchmark_paths

ROBERTA = "FacebookAI/roberta-base"
ENCODERS = dict.fromkeys(SUBSETS, ROBERTA) | {"spanish": "FacebookAI/xlm-roberta-base"}
BERT = {"teacher": "dslim/bert-base-NER", "teacher_labels": ["MISC=O"]}


def web_text(args: argparse.Namespace) -> Path:
    """The documents of UD English-EWT's train file, as they were written."""
    documents: list[list[str]] = []
    for line in corpus_paths(args.data, "ud-ewt")["train"].read_text("utf-8").split("\n"):
        if line.startswith("# newdoc"):
            documents.append([])
        elif line.startswith("# text = "):
            documents[-1].append(line.removeprefix("# text = "))
    path = args.results / "web-text.jsonl"
    path.write_text("".join(json.dumps({"text": "\n\n".join(each)}) + "\n" for each in documents), "utf-8")
    return path


def reuters(args: argparse.Namespace) -> Path:
    return existing(args.data / "plain" / "reuters.jsonl")


def plain_text(subset: str, args: argparse.Namespace) -> Path:
    return benchmark_paths(args, subset)["plain"]


# The models that a user would ship are also scored on recased and raw text.
Shipped = partial(Run, more_scores=as_users_write)


def runs_on(subset: str) -> Iterator[Run]:
    seeds = SEEDS if subset in ("news", "tweets", "music") else (1,)
    data = {"corpus": subset, "seeds": seeds, "vectors": () if subset == "spanish" else (GLOVE,)}
    yield Shipped(f"{subset}-alone", **data)
    yield Run(f"{subset}-teacher", {"transformer": ENCODERS[subset]}, **data)
    if subset != "music":
        yield Shipped(
            f"{subset}-student", **data, teacher=f"{subset}-teacher", text=partial(plain_text, subset)
        )


RUNS = [
    *(run for subset in SUBSETS for run in runs_on(subset)),
    Run("conll-teacher", {"transformer": ROBERTA}),
    Shipped("conll-student", teacher="conll-teacher", text=reuters),
    Shipped("no-labels", BERT, "uner-ewt", text=web_text),
]
TARGETS: list[Target] = [
    ("news-teacher test", None, 88.5),
    ("news-student test", None, 88),
    ("tweets-teacher test", None, 54.5),
    ("tweets-student test", None, 50.5),
    ("music-teacher test", None, 78),
    ("diseases-teacher test", None, 79),
    ("diseases-student test", None, 79),
    ("spanish-teacher test", None, 83),
    ("spanish-student test", None, 81),
    ("conll-teacher test", None, 93.1),
    ("conll-student test", None, 91.7),
    ("no-labels test", "no-labels teacher", -4),
]

if __name__ == "__main__":
    run_all(__doc__, RUNS, TARGETS)
