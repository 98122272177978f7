"""Distillation: what a frozen transformer and plain text add to a few hundred labels.

Finished runs are kept in --results. Several processes may share that folder, one for each core.
"""

import argparse
import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.accuracy import as_users_write
from benchmarks.common import corpus_paths, existing
from benchmarks.runs import SEEDS, Run, Target, run_all
from chaintag.data_utils.reading import read_corpus

ROBERTA, XLMR = {"transformer": "FacebookAI/roberta-base"}, {"transformer": "FacebookAI/xlm-roberta-base"}
BERT = {"teacher": "dslim/bert-base-NER", "teacher_labels": ["MISC=O"]}
SPANISH = {"corpus": "conll2002-es", "vectors": (), "sentences": 500}


def plain(name: str, args: argparse.Namespace) -> Path:
    return existing(args.data / "plain" / f"{name}.jsonl")


def web_text(args: argparse.Namespace) -> Path:
    """The documents of UD English-EWT's train file, as they were written."""
    documents: list[list[str]] = []
    for line in corpus_paths(args.data, "ud-ewt")["train"].read_text("utf-8").split("\n"):
        if line.startswith("# newdoc"):
            documents.append([])
        elif line.startswith("# text = "):
            documents[-1].append(line.removeprefix("# text = "))
    return _written(args.results / "web-text.jsonl", map("\n\n".join, documents))


def spanish_text(args: argparse.Namespace) -> Path:
    """The sentences after the labelled ones. The corpus marks no documents, so each stands alone."""
    sentences = read_corpus(corpus_paths(args.data, "conll2002-es")["train"]).sentences[500:]
    return _written(args.results / "spanish-text.jsonl", (" ".join(each.tokens) for each in sentences))


def _written(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
    return path


# The models that a user would ship are also scored on recased and raw text.
Shipped = partial(Run, more_scores=as_users_write)
CONLL_500, WNUT = {"corpus": "conll2003-500", "seeds": SEEDS}, {"corpus": "wnut17", "seeds": SEEDS}
RUNS = [
    Shipped("500-alone", **CONLL_500),
    Run("500-teacher", ROBERTA, **CONLL_500),
    Shipped("500-student", **CONLL_500, teacher="500-teacher", text=partial(plain, "conll2003-rest")),
    Run("music-alone", corpus="crossner", seeds=SEEDS),
    Run("music-teacher", ROBERTA, "crossner", seeds=SEEDS),
    Shipped("wnut17-alone", **WNUT),
    Run("wnut17-teacher", ROBERTA, **WNUT),
    Shipped("wnut17-student", **WNUT, teacher="wnut17-teacher", text=partial(plain, "tweets")),
    Run("conll-teacher", ROBERTA),
    Shipped("conll-student", teacher="conll-teacher", text=partial(plain, "reuters")),
    Shipped("no-labels", BERT, "uner-ewt", text=web_text),
    Shipped("spanish-alone", **SPANISH),
    Run("spanish-teacher", XLMR, **SPANISH),
    Shipped("spanish-student", **SPANISH, teacher="spanish-teacher", text=spanish_text),
]
TARGETS: list[Target] = [
    ("500-teacher test", None, 86.5),
    ("500-student test", None, 85.5),
    ("music-teacher test", None, 75),
    ("wnut17-teacher test", None, 51),
    ("wnut17-student test", None, 47),
    ("conll-teacher test", None, 93.1),
    ("conll-student test", None, 91.7),
    ("no-labels test", "no-labels teacher", -4),
    ("spanish-student test", "spanish-alone test", 10),
]

if __name__ == "__main__":
    run_all(__doc__, RUNS, TARGETS)
