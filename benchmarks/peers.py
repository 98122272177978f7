"""Times a peer on the sentences of two JSON files, and prints one JSON line.

    peers.py spacy MODEL BULK LONE

It imports nothing of chaintag, since the peers have environments of their own.
"""

import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

Sentences = list[list[str]]
Tag = Callable[[Sentences], Sentences]

SPACY_SMALL = "en_core_web_sm"


def spacy_tagger(model: str) -> Tag:
    import spacy
    from spacy.tokens import Doc

    # The NER of the small model has a tok2vec of its own.
    others = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    pipeline = spacy.load(model, exclude=others if model == SPACY_SMALL else [])

    def tag(sentences: Sentences) -> Sentences:
        documents = pipeline.pipe((Doc(pipeline.vocab, words) for words in sentences), batch_size=256)
        return [[f"{token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in each] for each in documents]

    return tag


def time_tagger(
    bulk_tag: Callable[[Sentences], object], lone_tag: Callable[[Sentences], object], bulk: str, lone: str
) -> dict[str, float]:
    """The clock at the first answer; for single sentences the median milliseconds and the peak MB so far;
    and tokens a second on text not seen before. `bulk` and `lone` name files."""
    lone_tag([["Ada", "lives", "in", "London", "."]])
    figures, seconds = {"answered": time.time()}, []
    for sentence in sentences_in(lone):
        start = time.perf_counter()
        lone_tag([sentence])
        seconds.append(time.perf_counter() - start)
    figures |= {"latency": 1000 * statistics.median(seconds), "memory": _peak_mb()}
    sentences, start = sentences_in(bulk), time.perf_counter()
    bulk_tag(sentences)
    return figures | {"rate": sum(map(len, sentences)) / (time.perf_counter() - start)}


def sentences_in(path: str) -> Sentences:
    return json.loads(Path(path).read_text("utf-8"))


def _peak_mb() -> float:
    """Not `ru_maxrss`, which starts from the size of the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


if __name__ == "__main__":
    name, model, bulk, lone = sys.argv[1:]
    tagger = {"spacy": spacy_tagger}[name](model)
    print(json.dumps(time_tagger(tagger, tagger, bulk, lone)))
