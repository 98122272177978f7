"""Small networks and batches for the neural tests."""

import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.glove import Vectors
from chaintag.model.core.job import TrainingJob
from chaintag.model.neural import family as neural

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "data_utils" / "sample"
TINY = {
    "units": 16,
    "char_units": 8,
    "char_size": 8,
    "learned_size": 8,
    "context_units": 8,
    "learning_rate": 0.02,
}
NO_NOISE = {
    "dropout": 0.0,
    "input_dropout": 0.0,
    "word_dropout": 0.0,
    "name_dropout": 0.0,
    "context_dropout": 0.0,
    "recase": 0.0,
    "run_on": 0.0,
}

needs_addons = pytest.mark.skipif(find_spec("tensorflow_addons") is None, reason="needs the addons stack")


@cache
def sample(split):
    return read_corpus(SAMPLE / f"{split}.conll")


def small_job(corpus=None, **settings):
    corpus = corpus or Corpus(sample("train").documents[:6], "iob2")
    words = ["the", "a", "in", "of", "paris"]
    vectors = Vectors("five words", words, np.random.default_rng(0).normal(size=(5, 4)).astype("float32"))
    given = {**TINY, "batch_size": 10, "epochs": 1, "precision": "float32", **settings}
    return TrainingJob("bilstm", corpus, corpus, neural.resolve_settings("bilstm", given), vectors=[vectors])


def python(*arguments, interpreter=sys.executable, cwd=ROOT, env=None):
    """The output of a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [interpreter, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done
