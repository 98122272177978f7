"""The spaCy component beside spaCy's own NER, and the Node example's `tagText` beside Python's `tag_text`.

It runs on one core and counts processor time, without that of loading.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import Table, make_parser, pin_to_cores

NODE_EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "node"
_NODE_PROGRAM = """
import { readFileSync } from "node:fs";
import { loadTagger } from "./tag-text.mjs";

const { tagText } = await loadTagger(process.argv[1]);
const texts = JSON.parse(readFileSync(0, "utf8")), tagged = [];
const before = process.cpuUsage();
for (const text of texts) tagged.push(await tagText(text));
const { user, system } = process.cpuUsage(before), points = (text, units) => [...text.slice(0, units)].length;
const found = texts.map((text, at) =>
  tagged[at].map(({ start, end, label }) => [points(text, start), points(text, end), label]));
console.log(JSON.stringify({ found, seconds: (user + system) / 1e6 }));
"""

Found = set[tuple[int, int, int, str]]  # the text's number, start, end and label


def numbered(by_text: Iterable[Iterable[Any]]) -> Found:
    return {(number, *entity) for number, entities in enumerate(by_text) for entity in entities}


def piped(nlp: Any, texts: list[str]) -> tuple[float, float, Found]:
    """The seconds in spaCy's tokenizer, and in the component."""
    list(nlp.pipe(["Ada lives in London."]))
    start = time.process_time()
    docs = list(map(nlp.make_doc, texts))
    middle = time.process_time()
    docs = list(nlp.pipe(docs))
    end = time.process_time()
    found = numbered(((each.start_char, each.end_char, each.label_) for each in doc.ents) for doc in docs)
    return middle - start, end - middle, found


def in_node(model: str, texts: list[str]) -> tuple[float, Found]:
    with TemporaryDirectory() as export:
        subprocess.run(
            [sys.executable, "-m", "chaintag", "export", "--model", model, "--output", export], check=True
        )
        command = ["node", "--input-type=module", "--eval", _NODE_PROGRAM, export]
        answer = json.loads(
            subprocess.check_output(command, input=json.dumps(texts).encode(), cwd=NODE_EXAMPLE)
        )
    return answer["seconds"], numbered(answer["found"])


def main() -> None:
    parser = make_parser(__doc__, data=False)
    parser.add_argument("texts", type=Path, nargs="+", help="JSON Lines files with the field `text`")
    parser.add_argument("--models", nargs="+", required=True, help="neural models of entities")
    parser.add_argument("--spacy-model", default="en_core_web_sm", help="its name or folder")
    parser.add_argument("--words", type=int, default=100_000, help="about how many to take from each file")
    parser.add_argument("--only", choices=["spacy", "node"])
    args = parser.parse_args()
    pin_to_cores(1)
    import spacy

    import chaintag.integrations.spacy  # a checkout has no entry point

    for path in args.texts:
        texts = [json.loads(line)["text"] for line in path.read_text("utf-8").split("\n") if line]
        texts = texts[: 1 + len(texts) * args.words // sum(len(text.split()) for text in texts)]
        table, words = Table(path.name), sum(len(text.split()) for text in texts)
        if args.only != "node":
            # The NER of the small model has a tok2vec of its own.
            peer_tokenizer, peer, _ = piped(spacy.load(args.spacy_model, enable=["ner"]), texts)
            table.add("nlp.pipe with spaCy's NER", words / (peer_tokenizer + peer), "words/s")
        for model in args.models:
            name, found_by = Path(model).name, {}
            if args.only != "node":
                nlp = spacy.blank("en")
                nlp.add_pipe("chaintag", config={"model": model, "threads": 1})
                tokenizer, own, found_by["nlp.pipe"] = piped(nlp, texts)
                table.add(
                    f"{name}: nlp.pipe, times that", (peer_tokenizer + peer) / (tokenizer + own), at_least=5
                )
                table.add(f"{name}: the same without spaCy's tokenizer", peer / own)
            if args.only != "spacy":
                seconds, found_by["tagText"] = in_node(model, texts)
                table.add(f"{name}: tagText, a text at a time", words / seconds, "words/s")
            wanted = numbered(
                ((each.start, each.end, each.label) for sentence in sentences for each in sentence.entities)
                for sentences in chaintag.load(model, threads=1).tag_texts(texts)
            )
            for way, found in found_by.items():
                f1 = 200 * len(found & wanted) / (len(found) + len(wanted))
                table.add(
                    f"{name}: {way}, F1 on the {len(wanted):,} entities of tag_texts", f1, at_least=99.5
                )


if __name__ == "__main__":
    main()
