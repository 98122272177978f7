import numpy as np
import pytest

import chaintag
from tests.neural_setup import SAMPLE, TINY, sample


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory):
    """Random vectors for the sample's training words, and for two words that it lacks."""
    words = sorted({token.lower() for sentence in sample("train").sentences for token in sentence.tokens})
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    lines = (
        f"{word} {' '.join(map(str, random.normal(size=8).round(3)))}\n" for word in ["zugspitze", *words]
    )
    path.write_text("".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def run_options(vector_file):
    files = {split: SAMPLE / f"{split}.conll" for split in ("train", "dev", "test")}
    return {
        **files,
        **TINY,
        "vectors": vector_file,
        "word_vectors": "both",
        "epochs": 4,
        "raise_recall": False,
    }


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, run_options):
    folder = tmp_path_factory.mktemp("neural") / "saved"
    chaintag.train(output=folder, **run_options)
    return folder


@pytest.fixture(scope="session")
def tagger(model_folder):
    return chaintag.load(model_folder)
