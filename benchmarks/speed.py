"""The neural tagger's speed beside its peers', in one run on equal cores (Linux only).

Every figure comes from a fresh process. --default and --fast are model folders of those presets, and
--subwords is one of `default` with a subword table beside GloVe.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

from benchmarks.common import Table, corpus_paths, existing, make_parser, pin_to_cores, timed
from benchmarks.peers import SPACY_SMALL
from benchmarks.runs import GLOVE, SPACY
from chaintag.data_utils.reading import read_corpus

TIMES_SPACY = {"default": 8, "fast": 20, "subwords": 8}
PRESETS = ("default", "fast")
RAW_TEXT_SHARE = 0.7  # of the bulk rate, through the command
PARTS = ("tagging", "interfaces", "savedmodel", "training", "scale")
PEERS = Path(__file__).with_name("peers.py")
# Forward and backward products for one token at the blog's sizes, in the word BiLSTM alone.
BLOG_TRAINING_FLOP = 2 * 2400 * (3 * 300 + 2 * 500 + 200)


def child(cores: int, *command: object) -> str:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, preexec_fn=lambda: _pin(cores), check=False
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def _pin(cores: int) -> None:
    """Only the cores are limited: each program chooses its own threads for them."""
    pin_to_cores(cores)
    del os.environ["TF_NUM_INTRAOP_THREADS"], os.environ["TF_NUM_INTEROP_THREADS"]


def figures(cores: int, *command: object) -> dict[str, Any]:
    began, found = time.time(), json.loads(child(cores, *command).splitlines()[-1])
    return found | {"start": found.get("answered", began) - began}


def probe(cores: int, *arguments: object) -> dict[str, Any]:
    return figures(cores, sys.executable, "-m", "benchmarks.probes", *arguments)


def command_seconds(*arguments: object) -> float:
    return timed(lambda: child(1, sys.executable, *arguments))[0]


class Texts:
    """Text that no model was tuned on, in files for the child processes."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        paths = (
            path
            for name in ("brown", "ud-ewt", "conll2000")
            for path in corpus_paths(args.data, name).values()
        )
        self.sentences: list[list[str]] = []
        while sum(map(len, self.sentences)) < args.tokens and (path := next(paths, None)):
            self.sentences += [each.tokens for each in read_corpus(path).sentences]
        totals = list(takewhile(lambda total: total <= args.tokens, accumulate(map(len, self.sentences))))
        del self.sentences[len(totals) :]
        self.tokens, self.scratch = totals[-1], scratch
        self.lone = [each.tokens for each in read_corpus(corpus_paths(args.data, "wnut17")["dev"]).sentences]

    def files(self, most_tokens: int | None = None, lone: int | None = None) -> tuple[Path, Path]:
        """An even sample of the bulk, and the single sentences."""
        step = max(self.tokens // (most_tokens or self.tokens), 1)
        return self.file(f"bulk-{step}", self.sentences[::step]), self.file(f"lone-{lone}", self.lone[:lone])

    def file(self, name: str, sentences: list[list[str]]) -> Path:
        if not (path := self.scratch / f"{name}.json").exists():
            path.write_text(json.dumps(sentences), "utf-8")
        return path


def time_tagging(
    args: argparse.Namespace, models: dict[str, Path], texts: Texts
) -> dict[str, dict[str, float]]:
    """The medians of some rounds. All take their turn in each, since a machine's speed drifts."""
    commands = {"spaCy": (args.spacy_python, PEERS, "spacy", SPACY_SMALL, *texts.files(60_000))} | {
        name: (sys.executable, "-m", "benchmarks.probes", "python", model, *texts.files())
        for name, model in models.items()
    }
    rounds = [{name: figures(1, *command) for name, command in commands.items()} for _ in range(args.rounds)]
    found = {
        name: {
            key: statistics.median(each[name][key] for each in rounds)
            for key in ("start", "memory", "latency", "rate")
        }
        for name in commands
    }
    table, spacy = Table(f"Tagging on one core; {texts.tokens:,} tokens in bulk"), found["spaCy"]
    for name, own in found.items():
        for figure, key, unit, share in (
            ("from start to the first answer", "start", "s", 1),
            ("peak memory, tagging single sentences", "memory", "MB", 1),
            ("one sentence, median", "latency", "ms", 0.5),
        ):
            table.add(
                f"{name}: {figure}",
                own[key],
                unit,
                at_most=share * spacy[key] if name in PRESETS else None,
            )
        table.add(f"{name}: in bulk", own["rate"], "tokens/s")
        if name in models:
            table.add(
                f"{name}: in bulk, against spaCy",
                own["rate"] / spacy["rate"],
                "x",
                at_least=TIMES_SPACY.get(name),
            )
            size = sum(each.stat().st_size for each in models[name].rglob("*") if each.is_file())
            table.add(f"{name}: the folder", size / 1e6, "MB", at_most=80 if name in PRESETS else None)
            size = sum(each.stat().st_size for each in models[name].glob("model.*"))
            table.add(f"{name}: the export", size / 1e6, "MB", at_most=80 if name in TIMES_SPACY else None)
    if args.light:
        size = sum(each.lstat().st_size for each in existing(args.light).rglob("*") if each.is_file())
        table.add("installed, without TensorFlow", size / 1e6, "MB", at_most=300)
    return found


def time_interfaces(args: argparse.Namespace, models: dict[str, Path], texts: Texts) -> None:
    table = Table("Other ways in, on one core; rates are shares of `tag` in bulk")
    (text := texts.scratch / "text.txt").write_text(
        "".join(" ".join(words) + "\n" for words in texts.sentences), "utf-8"
    )
    (short := texts.scratch / "short.txt").write_text("Ada lives in London.\n", "utf-8")
    for name, model in models.items():
        bulk, tag = (
            probe(1, "python", model, *texts.files(lone=10))["rate"],
            ("-m", "chaintag", "tag", "--model", model),
        )
        first = min(command_seconds(*tag, short) for _ in range(3))
        table.add(f"{name}: the command's first answer, on raw text", first, "s")
        for kind, options, least in (("raw", (), RAW_TEXT_SHARE), ("tokenized", ("--tokenized",), None)):
            rate = texts.tokens / (command_seconds(*tag, *options, text) - first)
            table.add(f"{name}: the command on {kind} text, after start-up", rate / bulk, at_least=least)
        table.add(
            f"{name}: annotate", probe(1, "annotating", model, *texts.files(300_000, 10))["rate"] / bulk
        )
        served = probe(1, "http", model, *texts.files(300_000))
        table.add(f"{name}: HTTP", served["rate"] / bulk)
        table.add(f"{name}: HTTP, one sentence", served["latency"], "ms")
        table.add(f"{name}: two cores", probe(2, "python", model, *texts.files(lone=10))["rate"] / bulk)
        test = corpus_paths(args.data, "conll2003")["test"]
        seconds = command_seconds("-m", "chaintag", "evaluate", "--model", model, "--test", test)
        table.add(f"{name}: evaluate on CoNLL-2003 test, with start-up", seconds, "s")


def time_saved_models(models: dict[str, Path], texts: Texts) -> None:
    table = Table("The SavedModel with TensorFlow alone, on one core")
    for name, model in models.items():
        found = probe(1, "savedmodel", model, *texts.files(200_000))
        table.add(f"{name}: in bulk", found["rate"], "tokens/s")
        table.add(f"{name}: one sentence, median", found["latency"], "ms")
        table.add(f"{name}: from start to the first answer", found["start"], "s")


def time_training(args: argparse.Namespace) -> dict[str, float]:
    """Prints the table, and returns tokens a second on two cores by trainer."""
    paths, table = corpus_paths(args.data, "conll2003"), Table("Training on CoNLL-2003, on two cores")

    plain = figures(
        2, args.addons_python, "-m", "benchmarks.plain_baseline", "--data", args.data, "--share", args.share
    )
    table.add("plain baseline: training", plain["training"], "tokens/s")
    table.add("plain baseline: tagging", plain["tagging"], "tokens/s")
    blog = train(args, SPACY, preset="blog", epochs=2)
    table.add("blog preset, 300d vectors: second epoch", blog["rate"], "tokens/s")
    table.add("against the plain baseline", blog["rate"] / plain["training"], "x", at_least=14)
    matmul = probe(2, "matmul")
    for dtype in ("float32", "bfloat16"):
        table.add(
            f"its word BiLSTM's share of the {dtype} matmul rate",
            100 * blog["rate"] * BLOG_TRAINING_FLOP / matmul[dtype] / 1e9,
            "%",
        )
    default = train(args, GLOVE)
    plain_seconds = 15 * read_corpus(paths["train"]).token_count / plain["training"]
    table.add("default: last epoch", default["rate"], "tokens/s")
    table.add("default: whole run", default["seconds"], "s", at_most=plain_seconds / 6)
    table.add("default: peak memory", default["memory"], "MB", at_most=2500)
    return {
        "plain baseline": plain["training"],
        "chaintag blog": blog["rate"],
        "chaintag default": default["rate"],
    }


def time_scale(args: argparse.Namespace) -> None:
    table = Table("Training on ten times the corpus")
    small, large = train(args, GLOVE, epochs=2), train(args, GLOVE, copies=10, epochs=1)
    table.add("time for a token", small["rate"] / large["rate"], "x", at_most=1.1)
    table.add("more memory", large["memory"] - small["memory"], "MB")


def train(args: argparse.Namespace, vectors: str, copies: int = 1, **settings: object) -> dict[str, Any]:
    paths, file = corpus_paths(args.data, "conll2003"), existing(args.vectors / vectors)
    return probe(2, "training", paths["train"], paths["dev"], file, json.dumps(settings), copies)


def plot(panels: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5 * len(panels), 2.4), layout="constrained")
    for axes, (title, rates) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        names = sorted(rates, key=rates.__getitem__)
        colours = ["#2b6cb0" if name.startswith("chaintag") else "#a0aec0" for name in names]
        axes.bar_label(
            axes.barh(names, [rates[name] for name in names], color=colours), fmt="{:,.0f}", padding=3
        )
        axes.set(title=title, xticks=[], xlim=(0, 1.25 * max(rates.values())))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = make_parser(__doc__)
    add = parser.add_argument
    add(
        "--parts",
        nargs="+",
        choices=PARTS,
        default=PARTS[:3],
        help="the last two need --vectors, and take long",
    )
    for preset in TIMES_SPACY:
        add(f"--{preset}", type=Path, metavar="FOLDER")
    add(
        "--also",
        type=Path,
        nargs="+",
        default=[],
        metavar="FOLDER",
        help="more models, such as one with many tags",
    )
    add("--light", type=Path, metavar="FOLDER", help="an environment with the light install, to measure")
    add("--spacy-python", default=sys.executable, help="an interpreter with en_core_web_sm")
    add("--addons-python", default=".venv-addons/bin/python", help="one with the addons stack")
    add("--tokens", type=int, default=1_000_000, help="the most tokens to tag")
    add("--rounds", type=int, default=3, help="of the part `tagging`")
    add("--share", type=float, default=1.0, help="the share of the baseline's epoch to time")
    add("--plot", type=Path, metavar="FILE", help="draw the rates")
    args = parser.parse_args()
    if {"training", "scale"} & set(args.parts) and not args.vectors:
        parser.error("training needs --vectors")
    given = {name: vars(args)[name] for name in TIMES_SPACY} | {each.name: each for each in args.also}
    models, panels = {name: existing(folder) for name, folder in given.items() if folder}, {}
    with tempfile.TemporaryDirectory() as scratch:
        texts = Texts(args, Path(scratch))
        if "tagging" in args.parts:
            panels["Tagging, tokens/s on one core"] = {
                f"chaintag {name}" if name in models else name: each["rate"]
                for name, each in time_tagging(args, models, texts).items()
            }
        if "interfaces" in args.parts:
            time_interfaces(args, {name: models[name] for name in TIMES_SPACY if name in models}, texts)
        if "savedmodel" in args.parts:
            time_saved_models(models, texts)
    if "training" in args.parts:
        panels["Training, tokens/s on two cores"] = time_training(args)
    if "scale" in args.parts:
        time_scale(args)
    if args.plot and panels:
        plot(panels, args.plot)


if __name__ == "__main__":
    main()
