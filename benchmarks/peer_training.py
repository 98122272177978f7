"""Trains a peer on a few labelled sentences, and prints its tags for the test set as one JSON line.

    peer_training.py spacy|bert DATA.json FOLDER

The data has `train`, `dev` and `test`, each a list of `[tokens, IOB2 tags]`. Like `peers.py`, which can then
time the model in FOLDER, it imports nothing of chaintag.
"""

import json
import random
import sys
import time
from pathlib import Path

from peers import TAGGERS

Labelled = dict[str, list[list[list[str]]]]

SPACY_EPOCHS = 40  # as many as chaintag takes
BERT, BERT_EPOCHS, BERT_BATCH, BERT_RATE = "google-bert/bert-base-cased", 8, 16, 5e-5


def train_spacy(data: Labelled, folder: Path) -> None:
    """`spacy train`, with the settings that `spacy init config` gives for accuracy on a CPU."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import Doc, DocBin

    work, vocabulary = folder.with_suffix(".work"), spacy.blank("en").vocab
    work.mkdir(exist_ok=True)
    paths = {f"paths.{split}": str(work / f"{split}.spacy") for split in ("train", "dev")}
    for split in ("train", "dev"):
        documents = [Doc(vocabulary, words, ents=tags) for words, tags in data[split]]
        DocBin(docs=documents).to_disk(paths[f"paths.{split}"])
    init_config(lang="en", pipeline=["ner"], optimize="accuracy").to_disk(work / "config.cfg")
    tokens_as_given = {f"corpora.{split}.gold_preproc": True for split in ("train", "dev")}
    train(
        work / "config.cfg", work, overrides=paths | tokens_as_given | {"training.max_epochs": SPACY_EPOCHS}
    )
    (work / "model-best").replace(folder)


def train_bert(data: Labelled, folder: Path) -> None:
    """All layers are tuned, on each word's first subword, at a rate that rises and then falls to 0."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(1)
    labels, draw = sorted({tag for _, tags in data["train"] for tag in tags}), random.Random(1)
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    network = AutoModelForTokenClassification.from_pretrained(BERT, id2label=dict(enumerate(labels))).train()
    starts = range(0, len(data["train"]), BERT_BATCH)
    steps = BERT_EPOCHS * len(starts)
    optimizer = torch.optim.AdamW(network.parameters(), BERT_RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for _ in range(BERT_EPOCHS):
        # Like lengths go together, so that its time is not spent on padding.
        rows = sorted(data["train"], key=lambda row: len(row[0]) + draw.uniform(0, 4))
        for start in draw.sample(starts, len(starts)):
            words, tags = zip(*rows[start : start + BERT_BATCH], strict=True)
            subwords = tokenizer(list(words), is_split_into_words=True, padding=True, return_tensors="pt")
            targets = torch.full_like(subwords["input_ids"], -100)  # which the loss skips
            for row, own in enumerate(tags):
                for word, tag in enumerate(own):
                    if span := subwords.word_to_tokens(row, word):
                        targets[row, span.start] = labels.index(tag)
            network(**subwords, labels=targets).loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    name, file, output = sys.argv[1:]
    splits = json.loads(Path(file).read_text("utf-8"))
    {"spacy": train_spacy, "bert": train_bert}[name](splits, Path(output))
    seconds = time.process_time()
    print(
        json.dumps(
            {"seconds": seconds, "tags": TAGGERS[name](output)([words for words, _ in splits["test"]])}
        )
    )
