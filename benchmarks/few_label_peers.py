"""Peers on the data of `benchmarks.few_labels`, and the CPU time of the README's command.

Each peer gets the teacher's encoder or spaCy's large vectors, whole documents, and the same dev data.
`spacy-student` learns from the labels and from the pseudo-labels of that benchmark's first teacher, so run
it after that one, with the same --results.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import Table, existing, make_parser
from benchmarks.few_labels import ENCODERS
from benchmarks.runs import GLOVE, add_results_option, claimed
from benchmarks.subsets import SUBSETS, benchmark_paths
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.model.core.windows import split_like
from chaintag.model.distillation.plain_text import read_plain_text
from chaintag.model.distillation.pseudo_labelling import pseudo_label
from chaintag.model.distillation.teachers import ModelTeacher
from chaintag.model.evaluation import score
from chaintag.model.training.run_options import DistillationOptions

PEERS = ("fine-tuned", "spacy", "spacy-student")
GOLD_REPEATS = 3  # beside pseudo-labels, about as often as chaintag's student sees them in an epoch
ROOT = Path(__file__).resolve().parents[1]


def train_peer(args: argparse.Namespace, subset: str, peer: str, scratch: Path) -> dict[str, float]:
    paths = benchmark_paths(args, subset)
    corpora = {split: read_corpus(paths[split]) for split in ("train", "dev", "test")}
    if peer == "spacy-student":
        teacher = ModelTeacher(folder=existing(args.results / f"{subset}-teacher-1"))
        options = DistillationOptions((str(paths["plain"]),))
        text = read_plain_text(options, "utf-8", teacher.tokenizer, corpora.values())
        documents = pseudo_label(teacher, text.windows, None, "plain text").documents
        corpora["train"] = Corpus(documents + GOLD_REPEATS * corpora["train"].documents, "iob2")
    data = {
        split: [[(each.tokens, each.tags) for each in document] for document in corpus.documents]
        for split, corpus in corpora.items()
    }
    language = "es" if subset == "spanish" else "en"
    vectors = args.spacy_vectors if language == "en" else args.spanish_vectors
    settings = {"seed": 1, "language": language, "encoder": args.encoder or ENCODERS[subset]}
    settings |= {"vectors": None if vectors == "none" else vectors}
    settings |= {"steps": args.steps} if args.steps else {}
    (file := scratch / "data.json").write_text(json.dumps(data | settings), "utf-8")
    python, kind = (sys.executable, peer) if peer == "fine-tuned" else (args.spacy_python, "spacy")
    printed = _output(scratch, ROOT, python, "benchmarks/peer_training.py", kind, file, scratch / "model")
    found = json.loads(printed.splitlines()[-1])
    tags = split_like(found["tags"], (each.tokens for each in corpora["test"].sentences))
    return {"seconds": found["seconds"], "f1": score(corpora["test"], tags).main}


def command_seconds(args: argparse.Namespace, checkout: Path) -> float:
    """Of the README's command in that checkout, on one thread and with an empty cache."""
    paths = {name: path.absolute() for name, path in benchmark_paths(args, "news").items()}
    options = ["--train", paths["train"], "--dev", paths["dev"], "--unlabelled", paths["plain"]]
    options += ["--transformer", ENCODERS["news"], "--vectors", existing(args.vectors / GLOVE).absolute()]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory(dir=args.results.absolute()) as folder:
        scratch = Path(folder)
        _output(
            scratch, checkout, sys.executable, "-m", "chaintag", "train", *options, "--output", scratch / "m"
        )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _output(scratch: Path, folder: Path, *command: object) -> str:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTEROP_THREADS"), "1")
    environment = os.environ | threads | {"CHAINTAG_CACHE": str(scratch / "cache"), "PYTHONPATH": str(folder)}
    arguments = list(map(str, command))
    return subprocess.check_output(arguments, text=True, env=environment, cwd=folder)


def main() -> None:
    parser = make_parser(__doc__)
    add_results_option(parser)
    add = parser.add_argument
    add("--subsets", nargs="*", choices=SUBSETS, default=list(SUBSETS))
    add("--peers", nargs="+", choices=PEERS, default=PEERS)
    add("--spacy-python", default=sys.executable, help="an interpreter with spaCy and its large models")
    add("--spacy-vectors", default="en_core_web_lg", help="the pipeline with English vectors, or none")
    add("--spanish-vectors", default="es_core_news_lg", help="the same for Spanish")
    add("--encoder", help="fine-tune this one, in place of the teacher's")
    add("--steps", type=int, help="the least steps of fine-tuning")
    add(
        "--release", type=Path, metavar="CHECKOUT", help="time the README's command here and in that checkout"
    )
    args = parser.parse_args()
    if args.release and not args.vectors:
        parser.error("--release needs --vectors")
    table = Table("Peers")
    for subset in args.subsets:
        for peer in (each for each in args.peers if (subset, each) != ("music", "spacy-student")):
            with claimed(result := args.results / f"{subset}-{peer}.json") as is_open:
                if is_open:
                    with tempfile.TemporaryDirectory(dir=args.results.absolute()) as scratch:
                        result.write_text(json.dumps(train_peer(args, subset, peer, Path(scratch))), "utf-8")
            if result.exists():
                found = json.loads(result.read_bytes())
                table.add(f"{subset}, {peer}: test F1", 100 * found["f1"])
                table.add(f"{subset}, {peer}: training and tagging", found["seconds"] / 60, "CPU min")
    if args.release:
        now, before = (command_seconds(args, checkout) for checkout in (ROOT, args.release.absolute()))
        table.add("the README's command", now / 60, "CPU min")
        has_bfloat16 = "_bf16" in Path("/proc/cpuinfo").read_text()
        table.add("against the release", now / before, "x", at_most=1 / 3 if has_bfloat16 else 1 / 2)


if __name__ == "__main__":
    main()
