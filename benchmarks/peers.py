"""Times a peer on the sentences of two JSON files, and prints one JSON line.

    peers.py spacy|bert|pipeline MODEL BULK LONE [BATCH_SIZE]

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


def bert_tagger(model: str) -> Tag:
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForTokenClassification.from_pretrained(model).eval()

    @torch.inference_mode()
    def tag(sentences: Sentences) -> Sentences:
        tags = [["O"] * len(words) for words in sentences]
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        for start in range(0, len(order), 32):
            rows = order[start : start + 32]
            batch = [sentences[index] for index in rows]
            subwords = tokenizer(
                batch, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
            )
            for place, labels in enumerate(network(**subwords).logits.argmax(-1).tolist()):
                for word, label in reversed(list(zip(subwords.word_ids(place), labels, strict=True))):
                    if word is not None:  # a word's first subword decides
                        tags[rows[place]][word] = network.config.id2label[label]
        return tags

    return tag


def pipeline_tagger(model: str, batch_size: int = 8) -> Tag:
    """`transformers`' own pipeline. A bare encoder gets a random head, which is no faster."""
    from transformers import pipeline

    classify = pipeline("token-classification", model, batch_size=batch_size, ignore_labels=[])

    def tag(sentences: Sentences) -> Sentences:
        return [[subword["entity"] for subword in each] for each in classify(list(map(" ".join, sentences)))]

    return tag


TAGGERS: dict[str, Callable[..., Tag]] = {
    "spacy": spacy_tagger,
    "bert": bert_tagger,
    "pipeline": pipeline_tagger,
}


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
    name, model, bulk, lone, *sizes = sys.argv[1:]
    tagger = TAGGERS[name](model, *map(int, sizes))
    print(json.dumps(time_tagger(tagger, tagger, bulk, lone)))
