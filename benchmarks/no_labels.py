"""From no labels to a tagger: `chaintag label` with spaCy's small pipeline, then `chaintag train`.

The teacher labels a sample of the sentences of UD English-EWT's train file, and the others are the plain
text. All are scored on Universal NER's test file (PER, LOC and ORG), which nothing is chosen on.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.common import Table, corpus_paths, existing, make_parser
from benchmarks.few_labels import web_text
from benchmarks.runs import GLOVE, add_results_option

ROBERTA = "FacebookAI/roberta-base"
TYPES = "PER: a person\nLOC: a place\nORG: an organization\n"
RENAMES = ["PERSON=PER", "GPE=LOC", "FAC=LOC"]


def chaintag(*arguments: object) -> str:
    command = [sys.executable, "-m", "chaintag", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def sentence_records(documents: Path, path: Path) -> Path:
    """A sentence a record, so that --sample counts sentences. Each has its document's id."""
    records = (
        {"id": number, "text": sentence}
        for number, line in enumerate(documents.read_text("utf-8").splitlines())
        for sentence in json.loads(line)["text"].split("\n\n")
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def main() -> None:
    parser = make_parser(__doc__, vectors=True)
    add_results_option(parser)
    parser.add_argument("--spacy", default="en_core_web_sm", help="the pipeline's name or folder")
    parser.add_argument("--transformer", default=ROBERTA, help="the encoder of the second teacher")
    parser.add_argument("--sample", type=int, default=1000)
    args, more = parser.parse_known_args()  # the others are options of `train`
    args.results.mkdir(parents=True, exist_ok=True)
    test, text = corpus_paths(args.data, "uner-ewt")["test"], web_text(args)
    types, labelled, model = (args.results / name for name in ("types.txt", "spacy.jsonl", "from-spacy"))
    types.write_text(TYPES, "utf-8")

    printed = chaintag(
        *("label", sentence_records(text, args.results / "web-sentences.jsonl"), "--output", labelled),
        *("--teacher", f"spacy:{args.spacy}", "--types", types, "--teacher-labels", *RENAMES),
        *("--sample", args.sample, "--test", test),
    )
    spacy = float(re.findall(r"(?m)^F1 ([\d.]+)", printed)[0])
    chaintag(
        *("train", "--train", labelled, "--transformer", args.transformer, "--unlabelled", text),
        *(
            "--test",
            test,
            "--vectors",
            existing(args.vectors / GLOVE),
            "--output",
            model,
            "--overwrite",
            *more,
        ),
    )
    record = json.loads((model / "model.json").read_text("utf-8"))
    table = Table(f"Test F1, from {args.sample:,} model-labelled sentences")
    table.add("spaCy's pipeline", spacy)
    table.add("the transformer, on its labels", 100 * record["provenance"]["teacher"]["scores"]["test"]["f1"])
    table.add("the student", 100 * record["scores"]["test"]["f1"], at_least=spacy + 10)


if __name__ == "__main__":
    main()
