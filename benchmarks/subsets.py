"""The few-label data sets, each drawn from a published corpus by a fixed rule."""

import argparse
import json
import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import corpus_paths, existing
from chaintag.atomic import replacing
from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Corpus, Sentence
from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.writing import document_text, format_corpus

Documents = list[list[Sentence]]


class Subset(NamedTuple):
    train: Documents
    dev: Documents
    test: Documents
    plain: Iterable[str] = ()  # a text for each document


def news(data: Path) -> Subset:
    """`random.Random(1)` shuffles the numbers 0 to 946. From the end, they name 40 documents of CoNLL-2003's
    train file for train and 13 for dev. The others are plain text, with an empty line between sentences."""
    train, _, test = _published(data, "conll2003")
    random.Random(1).shuffle(order := list(range(len(train) + 1)))
    drawn = [train[number] for number in reversed(order) if number < len(train)]
    plain = ("\n\n".join(" ".join(each.tokens) for each in document) for document in drawn[53:])
    return Subset(drawn[:40], drawn[40:53], test, plain)


def tweets(data: Path) -> Subset:
    """All of WNUT-17. The plain text is other tweets."""
    lines = existing(data / "plain" / "tweets.jsonl").read_text("utf-8").split("\n")
    return Subset(*_published(data, "wnut17"), (json.loads(line)["text"] for line in lines if line))


def music(data: Path) -> Subset:
    """All of CrossNER's music, which has no plain text."""
    return Subset(*_published(data, "crossner"))


def diseases(data: Path) -> Subset:
    """The first 30 abstracts of NCBI-Disease's train and dev files, with its four types as one. The other
    abstracts of the train file are plain text."""

    def merged(sentence: Sentence) -> Sentence:
        tags = [tag if tag in (OUTSIDE, UNLABELLED) else f"{tag[0]}-Disease" for tag in sentence.tags]
        return replace(sentence, tags=tags)

    train, dev, test = (
        [list(map(merged, document)) for document in split] for split in _published(data, "ncbi-disease")
    )
    return Subset(train[:30], dev[:30], test, (document_text(document)[0] for document in train[30:]))


def spanish(data: Path) -> Subset:
    """The first 500 sentences of Spanish CoNLL-2002's train and dev files. The other sentences of the train
    file are plain text. The corpus marks no documents, so each stands alone."""
    train, dev, test = _published(data, "conll2002-es")
    return Subset(train[:500], dev[:500], test, (document_text(document)[0] for document in train[500:]))


SUBSETS: dict[str, Callable[[Path], Subset]] = {
    each.__name__: each for each in (news, tweets, music, diseases, spanish)
}


def benchmark_paths(args: argparse.Namespace, name: str) -> dict[str, Path]:
    """The files of a corpus by split. Those of a subset, with `plain`, are written into --results once."""
    if name not in SUBSETS:
        return corpus_paths(args.data, name)
    paths = {split: args.results / "data" / name / f"{split}.jsonl" for split in Subset._fields}
    if not all(path.exists() for path in paths.values()):
        *labelled, plain = SUBSETS[name](args.data)
        texts = [format_corpus(Corpus(documents, "iob2"), "jsonl")[0] for documents in labelled]
        texts.append("".join(json.dumps({"text": text}) + "\n" for text in plain))
        for path, text in zip(paths.values(), texts, strict=True):
            with replacing(path) as file:
                file.write(text.encode())
    return paths


def _published(data: Path, corpus: str) -> list[Documents]:
    return [read_corpus(path).documents for path in corpus_paths(data, corpus).values()]
