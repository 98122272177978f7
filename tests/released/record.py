"""Pins a release: trains tiny models with the installed chaintag, and records their answers.

Run it once, with the released commit installed, and commit the folder:

    python -m tests.released.record tests/released/format3
"""

import json
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import chaintag
from chaintag.data_utils.reading import read_corpus
from tests.tiny_encoder import tiny_encoder

SAMPLE = Path(chaintag.__file__).parent / "data_utils" / "sample"
TEXT = "Jean-Luc Picard met Zoe\u0308 M\u00fcller in PARIS.\nShe didn't fly to New York/Boston on 3 May 2021."
SIZES = {"units": 12, "char_units": 6, "char_size": 8, "learned_size": 6, "context_units": 6}
MODELS = {
    "bilstm": {
        **SIZES,
        "vectors": "vectors.txt",
        "word_vectors": "both",
        "epochs": 8,
        "learning_rate": 0.02,
        "word_lists": "places.txt",
    },
    "transformer": {
        **SIZES,
        "tagger": "bilstm",
        "transformer": "encoder",
        "vectors": "none",
        "chars": "none",
        "epochs": 8,
        "learning_rate": 0.02,
    },
    "baseline": {},
    "hmm": {},
    "hmm3": {},
    "memm": {"word_lists": "places.txt"},
    "crf": {"word_lists": "places.txt"},
}


def answers(tagger):
    documents = read_corpus(SAMPLE / "test.conll").token_documents()[:2]
    tagged = [sentence for document in tagger.annotate(documents) for sentence in document]
    return {
        "documents": documents,
        "tags": [sentence.tags for sentence in tagged],
        "confidence": [sentence.confidence for sentence in tagged],
        "text": [sentence.to_json() for sentence in tagger.tag_text(TEXT, nbest=2)],
        "f1": tagger.evaluate(SAMPLE / "test.conll").main,
    }


def main(folder):
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    train, dev = (read_corpus(SAMPLE / f"{name}.conll") for name in ("train", "dev"))
    train.documents = train.documents[: len(train.documents) // 6]
    counts = Counter(token.lower() for document in train.documents for s in document for token in s.tokens)
    random = np.random.default_rng(0)
    lines = (f"{word} {' '.join(map(str, random.normal(size=6).round(2)))}\n" for word in counts)
    Path("vectors.txt").write_text("".join(lines), "utf-8")
    Path("places.txt").write_text("Paris\nNew York\nBerlin\n", "utf-8")
    tiny_encoder("encoder")
    for name, options in MODELS.items():
        # Sentences in memory leave no path in the model's record.
        chaintag.train(train, dev, output=name, **{"tagger": name} | options)
        Path(f"{name}.json").write_text(json.dumps(answers(chaintag.load(name))), "ascii")
    for used in ("vectors.txt", "places.txt"):
        os.remove(used)
    shutil.rmtree("encoder")


if __name__ == "__main__":
    main(sys.argv[1])
