"""A stand-in for the neural family that trains in no time, and small corpora to train it on."""

import json
import random
from dataclasses import replace

from chaintag.data_utils.corpus import Sentence
from chaintag.model.classical import family as classical
from chaintag.model.core.job import TrainingInterrupted

NAMES = ["Ada", "Boris", "Chen", "Dara", "Emeka"]
PLACES = ["Oslo", "Lima", "Accra", "Hanoi"]


def sentences(count, place_label="LOC"):
    return [
        ([NAMES[n % 5], "saw", PLACES[n % 4], f"w{n}"], ["B-PER", "O", f"B-{place_label}", "O"])
        for n in range(count)
    ]


def stories(seed, count=40):
    """Documents of 8 to 20 sentences. Each has two names of its own, which only remembering can find."""
    generator = random.Random(seed)
    return [
        [
            Sentence(
                [f"n{story}x{at % 2}", *(f"w{generator.randrange(40)}" for _ in "ab")], ["B-PER", "O", "O"]
            )
            for at in range(generator.randint(8, 20))
        ]
        for story in range(count)
    ]


def write_corpus(path, pairs):
    blocks = ("".join(f"{word} {tag}\n" for word, tag in zip(*pair, strict=True)) for pair in pairs)
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class FakeFamily:
    """Keeps the neural settings, counts epochs in a checkpoint, and tags as the baseline does."""

    def __init__(self):
        self.jobs = []
        self.epochs_run = []
        self.stop_after = None  # an epoch, at whose end the user presses Ctrl-C
        self.after_epoch = lambda job: None

    def train(self, job):
        self.jobs.append(job)
        tagger = classical.train(replace(job, tagger="baseline", settings={}, init_from=None))
        tagger.info.tagger, tagger.info.settings = job.tagger, job.settings
        state = job.checkpoints / "state.json"
        history = tagger.info.history = json.loads(state.read_text()) if state.exists() else []
        for epoch in range(len(history) + 1, (job.settings["epochs"] or 3) + 1):
            self.epochs_run.append(epoch)
            history.append({"epoch": epoch, "loss": 1 / epoch, "dev_score": 0.5, "seconds": 0.0})
            if job.is_chief:
                state.with_suffix(".part").write_text(json.dumps(history))
                state.with_suffix(".part").replace(state)
            self.after_epoch(job)
            if epoch == self.stop_after:
                raise TrainingInterrupted(tagger)
        return tagger

    def load(self, folder, info):
        tagger = classical.load(folder, replace(info, tagger="baseline", settings={}))
        tagger.info = info
        return tagger


def write_plain_text(path, count=60):
    """A record a sentence, none of which is in the labelled files. Returns their tokens and true tags."""
    pairs = [
        ([NAMES[n % 5], "saw", PLACES[n % 4], f"p{n}"], ["B-PER", "O", "B-LOC", "O"]) for n in range(count)
    ]
    path.write_text("".join(json.dumps({"text": " ".join(words)}) + "\n" for words, _ in pairs))
    return pairs


def pairs_of(corpus):
    return [(sentence.tokens, sentence.tags) for sentence in corpus.sentences]
