"""Trains a peer on few labels, and prints its tags for the test set as one JSON line.

    peer_training.py spacy|fine-tuned DATA.json FOLDER

The data has `train`, `dev` and `test`: lists of documents, in which a sentence is `[tokens, IOB2 tags]`. It
also has `seed`, `language`, `encoder` and `vectors`. Both peers read whole documents, and keep the weights
that score best on dev. Like `peers.py`, this imports nothing of chaintag.
"""

import copy
import json
import random
import sys
import time
from itertools import chain, islice
from pathlib import Path
from typing import Any

Document = list[list[list[str]]]

MIN_STEPS, MIN_EPOCHS = 700, 4  # of fine-tuning
BATCH_SUBWORDS = 350
ENCODER_RATE, HEAD_RATE = 6e-5, 1e-3


def train_spacy(data: dict[str, Any], folder: Path) -> list[str]:
    """`spacy train` with the config for accuracy on a CPU. It stops after 1,600 steps without a gain."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import Doc, DocBin

    def docs(split: str, vocabulary: Any, with_tags: bool = True) -> list[Doc]:
        found = []
        for document in data[split]:
            words, tags = _flat(document)
            starts = [place == 0 for tokens, _ in document for place in range(len(tokens))]
            found.append(Doc(vocabulary, words, sent_starts=starts, ents=tags if with_tags else None))
        return found

    folder.mkdir(parents=True, exist_ok=True)
    overrides = {"system.seed": data["seed"], "paths.vectors": data["vectors"]}
    for split in ("train", "dev"):
        overrides[f"paths.{split}"] = str(folder / f"{split}.spacy")
        DocBin(docs=docs(split, spacy.blank(data["language"]).vocab)).to_disk(overrides[f"paths.{split}"])
    config = init_config(lang=data["language"], pipeline=["ner"], optimize="accuracy")
    config["components"]["tok2vec"]["model"]["embed"]["include_static_vectors"] = data["vectors"] is not None
    # The tokens are given, as they are to chaintag. Each is followed by a space.
    config["nlp"]["tokenizer"] = {"@tokenizers": "given"}
    spacy.registry.tokenizers.register("given", func=lambda: lambda nlp: spacy.tokenizer.Tokenizer(nlp.vocab))
    config.to_disk(folder / "config.cfg")
    train(folder / "config.cfg", folder, overrides=overrides)
    pipeline = spacy.load(folder / "model-best")
    tagged = chain.from_iterable(pipeline.pipe(docs("test", pipeline.vocab, with_tags=False)))
    return [f"{token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in tagged]


def fine_tune(data: dict[str, Any], folder: Path) -> list[str]:
    """All layers but the embeddings, with a linear head on the mean of each word's subwords."""
    import torch
    from seqeval.metrics import f1_score
    from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(data["seed"])
    draw, pad = random.Random(data["seed"]), torch.nn.utils.rnn.pad_sequence
    labels = sorted({tag for document in data["train"] for tag in _flat(document)[1]})
    tokenizer = AutoTokenizer.from_pretrained(data["encoder"])
    encoder = AutoModel.from_pretrained(data["encoder"])
    encoder.embeddings.requires_grad_(False)
    head = torch.nn.Sequential(
        torch.nn.Dropout(0.1), torch.nn.Linear(encoder.config.hidden_size, len(labels))
    )
    network = torch.nn.ModuleList([encoder, head])
    room = min(BATCH_SUBWORDS, encoder.config.max_position_embeddings - 4)
    has_bfloat16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))

    def passages(split: str) -> list[list[tuple[list[int], str]]]:
        """Words with their subwords and tags. Sentences of a document stay together while they fit."""
        found = []
        for document in data[split]:
            size = room
            for tokens, tags in document:
                spelled = tokenizer([f" {word}" for word in tokens], add_special_tokens=False)["input_ids"]
                spelled = [each[:room] or [tokenizer.unk_token_id] for each in spelled]
                for place, word in enumerate(zip(spelled, tags, strict=True)):
                    if size + (len(word[0]) if place else sum(map(len, spelled))) > room:
                        found.append([])
                        size = 0
                    found[-1].append(word)
                    size += len(word[0])
        return found

    def batches(waiting: list) -> list[list]:
        found, size = [], BATCH_SUBWORDS
        for passage in waiting:
            if size + (own := sum(len(subwords) for subwords, _ in passage)) > BATCH_SUBWORDS:
                found.append([])
                size = 0
            found[-1].append(passage)
            size += own
        return found

    def logits(batch: list) -> torch.Tensor:
        ends = [tokenizer.cls_token_id], [tokenizer.sep_token_id]
        rows = [torch.tensor([*chain(ends[0], *(each for each, _ in passage), ends[1])]) for passage in batch]
        mask = pad(list(map(torch.ones_like, rows)), batch_first=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            states = encoder(pad(rows, True, tokenizer.pad_token_id), mask).last_hidden_state
        own = torch.cat([each[1 : len(row) - 1] for each, row in zip(states.float(), rows, strict=True)])
        counts = torch.tensor([len(subwords) for passage in batch for subwords, _ in passage])
        return head(torch.segment_reduce(own, "mean", lengths=counts))

    @torch.no_grad()
    def tag(split: str) -> list[str]:
        network.eval()
        return [labels[best] for batch in batches(passages(split)) for best in logits(batch).argmax(1)]

    train = passages("train")
    epochs = max(round(data.get("steps", MIN_STEPS) / len(batches(train))), MIN_EPOCHS)
    plan = [batches(draw.sample(train, len(train))) for _ in range(epochs)]
    groups = [{"params": encoder.parameters(), "lr": ENCODER_RATE}, {"params": head.parameters()}]
    optimizer, steps = torch.optim.AdamW(groups, HEAD_RATE, fused=True), sum(map(len, plan))
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    gold, best = [tags for document in data["dev"] for _, tags in document], (-1.0, {})
    for number, epoch in enumerate(plan, 1):
        network.train()
        for batch in epoch:
            targets = torch.tensor([labels.index(each) for passage in batch for _, each in passage])
            torch.nn.functional.cross_entropy(logits(batch), targets).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if (epochs - number) % max(epochs // 5, 1) == 0:  # dev may be larger than train
            found = iter(tag("dev"))
            if (f1 := f1_score(gold, [list(islice(found, len(tags))) for tags in gold])) >= best[0]:
                best = f1, copy.deepcopy(network.state_dict())
    network.load_state_dict(best[1])
    return tag("test")


def _flat(document: Document) -> tuple[list[str], list[str]]:
    return [word for words, _ in document for word in words], [tag for _, tags in document for tag in tags]


if __name__ == "__main__":
    name, file, output = sys.argv[1:]
    trainer = {"spacy": train_spacy, "fine-tuned": fine_tune}[name]
    found = trainer(json.loads(Path(file).read_text("utf-8")), Path(output))
    print(json.dumps({"seconds": time.process_time(), "tags": found}))
