"""Tokenizers and sentence splitters on the `# text` lines of UD-EWT dev: F1 by offsets, and speed.

Peers that are not installed are skipped: pip install spacy syntok blingfire sentencex nupunkt
"""

import importlib
import importlib.util
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.common import Table, corpus_paths, make_parser, pin_to_cores, timed
from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.tokens import TokenizerConfig

OURS = "chaintag.data_utils.tokenizing"
_TOKENIZER = TokenizerConfig("default", {})
Candidate = tuple[str, str, Callable[[Any, str], Iterable[Any]]]  # name, module, (module, text) -> found


@cache
def _blank_english(spacy: Any) -> Any:
    return spacy.blank("en")


TOKENIZERS: list[Candidate] = [
    ("chaintag", OURS, lambda m, text: zip(*m.tokenize_text(text, _TOKENIZER)[1:3], strict=True)),
    (
        "ICU alone",
        "icu4py.breakers",
        lambda m, text: [
            (start, end) for start, end in m.WordBreaker(text, "en").segments() if text[start:end].strip()
        ],
    ),
    (
        "spaCy",
        "spacy",
        lambda m, text: [(t.idx, t.idx + len(t)) for t in _blank_english(m)(text) if not t.is_space],
    ),
    (
        "syntok",
        "syntok.tokenizer",
        lambda m, text: [(t.offset, t.offset + len(t.value)) for t in m.TokenizerConfig().tokenize(text)],
    ),
    ("BlingFire", "blingfire", lambda m, text: m.text_to_words_with_offsets(text)[1]),
]
SPLITTERS: list[Candidate] = [
    ("chaintag", OURS, lambda m, text: [s[0].start for s in m.split_sentences(text)]),
    (
        "ICU alone",
        "icu4py.breakers",
        lambda m, text: [
            start for start, end in m.SentenceBreaker(text, "en").segments() if text[start:end].strip()
        ],
    ),
    (
        "sentencex",
        "sentencex",
        lambda m, text: [
            s["start_index"] for s in m.get_sentence_boundaries("en", text) if s["text"].strip()
        ],
    ),
    ("syntok", "syntok.segmenter", lambda m, text: [s[0].offset for part in m.analyze(text) for s in part]),
    ("nupunkt", "nupunkt", lambda m, text: [start for start, _ in m.sent_spans(text)]),
]


@dataclass
class Document:
    text: str = ""
    tokens: set[tuple[int, int]] = field(default_factory=set)
    sentences: set[int] = field(default_factory=set)


def gold_documents(path: Path) -> list[Document]:
    """Sentences joined by a space, and paragraphs by an empty line."""
    sentences = iter(read_corpus(path).sentences)
    documents: list[Document] = []
    gap = ""
    for line in path.read_text(encoding="utf-8").split("\n"):
        if line.startswith("# newdoc"):
            documents.append(Document())
        elif line.startswith("# newpar"):
            gap = "\n\n"
        elif line.startswith("# text = "):
            document = documents[-1]
            document.text += gap if document.text else ""
            position, gap = len(document.text), " "
            document.sentences.add(position)
            document.text += line.removeprefix("# text = ")
            for token in next(sentences).tokens:
                start = document.text.index(token, position)
                position = start + len(token)
                document.tokens.add((start, position))
    return documents


def _measure(table: Table, candidate: Candidate, documents: list[Document], unit: str) -> None:
    name, module_name, split = candidate
    if not importlib.util.find_spec(module_name.partition(".")[0]):
        print(f"{name} is not installed")
        return
    module = importlib.import_module(module_name)
    split(module, "Load what is lazy.")
    # One pass, since a second would find every word in a cache.
    seconds, found = timed(lambda: [set(split(module, document.text)) for document in documents])
    gold = [getattr(document, unit) for document in documents]
    right = sum(len(mine & theirs) for mine, theirs in zip(found, gold, strict=True))
    table.add(f"{name}: F1", 200 * right / sum(map(len, found + gold)))
    if unit == "tokens":
        table.add(f"{name}: speed", sum(map(len, gold)) / seconds, "tokens/s")


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    pin_to_cores(1)
    documents = gold_documents(corpus_paths(data, "ud-ewt")["dev"])
    for unit, candidates in (("tokens", TOKENIZERS), ("sentences", SPLITTERS)):
        table = Table(f"Splitting into {unit}, one core")
        for candidate in candidates:
            _measure(table, candidate, documents, unit)


if __name__ == "__main__":
    main()
