"""Times a peer on the sentences of a JSON file, and prints one JSON line.

It imports nothing of chaintag, since the peers have environments of their own.
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

Sentences = list[list[str]]
Tag = Callable[[Sentences], Sentences]


def spacy_tagger() -> Tag:
    import spacy
    from spacy.tokens import Doc

    pipeline = spacy.load("en_core_web_sm", enable=["ner"])

    def tag(sentences: Sentences) -> Sentences:
        documents = pipeline.pipe((Doc(pipeline.vocab, words) for words in sentences), batch_size=256)
        return [[f"{token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in each] for each in documents]

    return tag


def bert_tagger() -> Tag:
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("dslim/bert-base-NER")
    network = AutoModelForTokenClassification.from_pretrained("dslim/bert-base-NER").eval()

    @torch.inference_mode()
    def tag(sentences: Sentences) -> Sentences:
        tags = [["O"] * len(words) for words in sentences]
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        for start in range(0, len(order), 32):
            rows = order[start : start + 32]
            batch = [sentences[index] for index in rows]
            pieces = tokenizer(
                batch, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
            )
            for place, labels in enumerate(network(**pieces).logits.argmax(-1).tolist()):
                for word, label in reversed(list(zip(pieces.word_ids(place), labels, strict=True))):
                    if word is not None:  # a word's first piece decides
                        tags[rows[place]][word] = network.config.id2label[label]
        return tags

    return tag


def time_tagger(tag: Callable[[Sentences], object], bulk: Sentences, lone: Sentences) -> dict[str, float]:
    """Tokens a second on text not seen before, the median milliseconds for one sentence, and peak MB."""
    tag([["Warming", "up", "."]])
    start = time.perf_counter()
    tag(bulk)
    rate = sum(map(len, bulk)) / (time.perf_counter() - start)
    seconds = []
    for sentence in lone:
        start = time.perf_counter()
        tag([sentence])
        seconds.append(time.perf_counter() - start)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return {"rate": rate, "latency": 1000 * statistics.median(seconds), "memory": memory}


if __name__ == "__main__":
    tagger = {"spacy": spacy_tagger, "bert": bert_tagger}[sys.argv[1]]()
    texts = json.loads(Path(sys.argv[2]).read_text("utf-8"))
    print(json.dumps({**time_tagger(tagger, texts["bulk"], texts["lone"]), "tags": tagger(texts["scored"])}))
