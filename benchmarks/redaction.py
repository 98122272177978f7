"""What masking leaves, what else it takes, and how fast it is, beside Presidio.

The texts are the synthetic ones of presidio-research and the e-mails of Universal NER English-EWT, clean and
with their entities in the forms of logs, HTML and PDF extracts. An entity leaks if any of its letters
or digits is left. Other words are those outside every labelled span, of any type.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import Table, corpus_paths, existing, make_parser, pin_to_cores

TYPES = {
    **{"PERSON": "PER", "PER": "PER", "GPE": "LOC", "LOC": "LOC", "EMAIL_ADDRESS": "EMAIL"},
    **{"PHONE_NUMBER": "PHONE", "CREDIT_CARD": "CARD", "IBAN_CODE": "IBAN", "IP_ADDRESS": "IP"},
}
NAMES = ("PER", "LOC")
Spans = list[tuple[int, int]]


class Text(NamedTuple):
    text: str
    spans: list[tuple[int, int, str]]


def _in_last_word(name: str, mark: str) -> str:
    return re.sub(r"(?<=[^\W\d]{2})(?=[a-z]{3}$)", lambda _: mark, name)


# What stands before a name, the name, and what stands after it.
FORMS: dict[str, Callable[[str], tuple[str, str, str]]] = {
    "colour codes": lambda name: ("\x1b[32m", name, "\x1b[0m"),
    "after a literal \\n": lambda name: ("\\n", name, ""),
    "HTML entities": lambda name: ("", re.sub("[aeo]|[^ -~]", lambda at: f"&#{ord(at[0])};", name), ""),
    "fullwidth": lambda name: ("", re.sub("[A-Za-z]", lambda at: chr(ord(at[0]) + 0xFEE0), name), ""),
    "hyphenated": lambda name: ("", _in_last_word(name, "-\n"), ""),
    "zero-width": lambda name: ("", _in_last_word(name, "\u200b"), ""),
}
LINKED, UNSPACED = "also in a link", "no space after stops"


def disguised(item: Text, form: str) -> Text:
    text, spans, position = "", [], 0
    for start, end, label in item.spans:
        between, name = item.text[position:start], item.text[start:end]
        before = after = ""
        if form == UNSPACED:
            between = re.sub(r"(?<=[a-z]{2}[.!?])\s+(?=[A-Z]|$)", "", between)
        elif form == LINKED and TYPES.get(label) == "PER":
            text, between = f'{text}{between}<a href="https://example.com/in/', ""
            spans.append((len(text), len(text) + len(name), label))
            before, after = f'{name.lower().replace(" ", "-")[: len(name)]}">', "</a>"
        elif form in FORMS and TYPES.get(label) in NAMES:
            before, name, after = FORMS[form](name)
        text += between + before
        spans.append((len(text), len(text) + len(name), label))
        text, position = text + name + after, end
    return Text(text + item.text[position:], spans)


def read_pii(path: Path) -> list[Text]:
    texts = []
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        spans = [
            (each["start_position"], each["end_position"], each["entity_type"]) for each in record["spans"]
        ]
        texts.append(Text(record["full_text"], sorted(spans)))
    return texts


def read_labelled_mails(path: Path) -> list[Text]:
    """The corpus labels only names, so its addresses and phone numbers count as other words."""
    from chaintag.data_utils.schemes import to_spans

    mails = []
    for document in path.read_text("utf-8").split("# newdoc id = ")[1:]:
        if document.startswith("email"):
            text = "\n".join(re.findall(r"^# text = (.*)", document, re.MULTILINE))
            offsets, tags, end = [], [], 0
            for token, tag in re.findall(r"^\d+\t(.+?)\t(\S+)", document, re.MULTILINE):
                start = text.index(token, end)
                offsets.append((start, end := start + len(token)))
                tags.append(tag)
            mails.append(
                Text(text, [(offsets[a][0], offsets[b - 1][1], kind) for a, b, kind in to_spans(tags)])
            )
    return mails


def tally(texts: list[Text], found: list[Spans]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (text, gold), spans in zip(texts, found, strict=True):
        masked, labelled = ({at for span in each for at in range(*span[:2])} for each in (spans, gold))
        for start, end, label in gold:
            if kind := TYPES.get(label):
                leaks = any(text[at].isalnum() and at not in masked for at in range(start, end))
                counts.update({kind: 1, "entities": 1, f"left {kind}": leaks, "left entities": leaks})
        plain = re.sub(r"\x1b\[\d+m|\\n|<a href=\"[^\"]*?/in/|</a>", lambda at: " " * len(at[0]), text)
        for word in re.finditer(r"\w+", plain):
            if labelled.isdisjoint(places := range(*word.span())):
                counts.update({"others": 1, "masked others": not masked.isdisjoint(places)})
    return counts


def our_spans(
    model: Path, texts: list[str], all_types: bool, threshold: float | None = None
) -> tuple[list[Spans], float]:
    """And the CPU seconds that `mask_texts` takes."""
    import chaintag
    from chaintag.model.tagging.masking.masker import Document, Masker
    from chaintag.model.tagging.tokenized import tokenize_sentences

    tagger = chaintag.load(model, threads=1)
    types = None if all_types else sorted(set(TYPES.values()))
    tagger.mask_texts(texts[:20], types=types, threshold=threshold)
    began = time.process_time()
    tagger.mask_texts(texts, types=types, threshold=threshold)
    seconds = time.process_time() - began
    masker = Masker(
        tagger.model, partial(tokenize_sentences, tokenizer=tagger.info.text_tokenizer()), threshold, types
    )
    found = []
    for text, names in zip(texts, masker.names_in_texts(texts), strict=True):
        document = Document()
        found.append([span[:2] for span in masker.spans(text, masker.learn(names, document), document)])
    return found, seconds


def peer_spans(python: str, texts: list[str]) -> tuple[list[Spans], float]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "texts.json")).write_text(json.dumps(texts))
        script = Path(__file__).with_name("redaction_peer.py")
        result = json.loads(
            subprocess.run([python, "-P", script, path], stdout=subprocess.PIPE, check=True).stdout
        )
    return result["spans"], result["seconds"]


def words_under_rules(path: Path) -> float:
    """In percent of the corpus's tokens, typed out as raw text."""
    from chaintag.data_utils.reading import read_corpus
    from chaintag.data_utils.text.conventions import Conventions
    from chaintag.data_utils.text.detokenizing import detokenize
    from chaintag.model.tagging.masking.rules import rule_matches

    touched = []
    for document in read_corpus(path).documents:
        text, offsets = detokenize(document, "\n", Conventions())
        masked = {at for span in rule_matches(text) for at in range(*span[:2])}
        touched += [not masked.isdisjoint(range(*token)) for sentence in offsets for token in sentence]
    return 100 * sum(touched) / len(touched)


def compare(sets: dict[str, list[Text]], model: Path, peer: str | None, threshold: float | None) -> Table:
    texts = [item.text for items in sets.values() for item in items]
    runs = {"chaintag": our_spans(model, texts, False), "all types": our_spans(model, texts, True)}
    if threshold:
        runs[f"all types at {threshold}"] = our_spans(model, texts, True, threshold)
    if peer:
        runs["Presidio"] = peer_spans(peer, texts)
    table, totals = Table(f"Masking {len(texts):,} texts"), {}
    for tool, (found, seconds) in runs.items():
        rest = iter(found)
        by_set = {name: tally(items, [next(rest) for _ in items]) for name, items in sets.items()}
        totals[tool] = by_set["all"] = sum(by_set.values(), Counter())
        for name, counts in by_set.items():
            table.add(
                f"{tool}, {name}: left of {counts['entities']:,}", _share(counts, "left", "entities"), "%"
            )
            if name in ("pii", "mail", "all"):
                table.add(f"{tool}, {name}: other words masked", _share(counts, "masked", "others"), "%")
        for kind in sorted(set(TYPES.values()) & set(by_set["pii"])):
            target = None if tool != "chaintag" or kind in NAMES else 85 if kind == "PHONE" else 97
            whole = 100 - _share(by_set["pii"], "left", kind)
            table.add(f"{tool}, pii: {kind} masked whole, of {by_set['pii'][kind]}", whole, "%", target)
        table.add(f"{tool}: speed", sum(len(text.split()) for text in texts) / seconds, "words/s")
    if peer:
        for what, most in (("left entities", 0.5), ("masked others", 1)):
            table.add(
                f"{what}, to Presidio's", totals["chaintag"][what] / totals["Presidio"][what], at_most=most
            )
        table.add("speed, to Presidio's", runs["Presidio"][1] / runs["chaintag"][1], at_least=5)
    return table


def _share(counts: Counter[str], what: str, whole: str) -> float:
    return 100 * counts[f"{what} {whole}"] / max(counts[whole], 1)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a model trained on CoNLL-2003")
    parser.add_argument("--peer", metavar="PYTHON", help="one that has presidio-analyzer and en_core_web_lg")
    parser.add_argument(
        "--split", choices=("dev", "test"), default="test", help="of the corpora that have both"
    )
    parser.add_argument("--sample", type=int, default=100, help="texts with names for each form")
    parser.add_argument("--threshold", type=float, help="also measure with this one")
    args = parser.parse_args()
    pin_to_cores(1)
    sets = {
        "pii": read_pii(existing(args.data / "pii/synthetic.jsonl")),
        "mail": read_labelled_mails(corpus_paths(args.data, "uner-ewt")[args.split]),
    }
    named = [item for item in sets["pii"] if any(TYPES.get(span[2]) in NAMES for span in item.spans)]
    sample = random.Random(0).sample(named, min(args.sample, len(named)))
    sets["sample, clean"] = sample
    sets |= {form: [disguised(item, form) for item in sample] for form in (*FORMS, LINKED, UNSPACED)}
    table = compare(sets, args.model, args.peer, args.threshold)
    touched = words_under_rules(corpus_paths(args.data, "conll2003")[args.split])
    table.add("CoNLL-2003: words that a rule masks", touched, "%", at_most=0.2)
    sys.exit(not table.all_met)


if __name__ == "__main__":
    main()
