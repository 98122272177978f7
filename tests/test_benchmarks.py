"""The benchmarks still fit the code that they measure."""

import importlib
import json
import shutil
import subprocess
import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.common import CORPORA
from benchmarks.subsets import benchmark_paths
from chaintag.data_utils.reading import read_corpus
from chaintag.model.training.splits import SAMPLE
from tests.tiny_encoder import tiny_encoder

ROOT = Path(__file__).parents[1]
PEER_LIBRARIES = {"nltk", "pycrfsuite", "sentencex", "syntok", "cleanlab", "sklearn"}


@pytest.fixture
def data(tmp_path):
    """The sample, under the names of the published corpora."""
    for corpus in ("conll2003", "crossner"):
        (tmp_path / corpus).mkdir()
        for name, split in zip(CORPORA[corpus], ("train", "dev", "test"), strict=True):
            shutil.copy(SAMPLE / f"{split}.conll", tmp_path / corpus / name)
    return tmp_path


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py")))
def test_each_benchmark_imports(name):
    if name == "plain_baseline" and not find_spec("tensorflow_addons"):
        pytest.skip("it is for the addons stack")
    try:
        importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        assert error.name in PEER_LIBRARIES


def test_a_subset_shares_out_each_document_once(data):
    paths = benchmark_paths(Namespace(data=data, results=data / "results"), "news")
    texts = [json.loads(line)["text"].split() for line in paths["plain"].read_text().splitlines()]
    drawn = [*read_corpus(paths["train"]).token_documents(), *read_corpus(paths["dev"]).token_documents()]
    whole = read_corpus(SAMPLE / "train.conll").token_documents()
    flat = [[[word for words in document for word in words] for document in each] for each in (drawn, whole)]
    assert len(drawn) == 53 and sorted(flat[0] + texts) == sorted(flat[1])


def test_the_fine_tuned_peer_runs(data):
    options = ["--data", data, "--results", data / "results", "--subsets", "music", "--peers", "fine-tuned"]
    options += ["--encoder", tiny_encoder(data / "encoder"), "--steps", "1"]
    shutil.copy(SAMPLE / "dev.conll", data / "crossner" / CORPORA["crossner"][0])
    command = [sys.executable, "-m", "benchmarks.few_label_peers", *map(str, options)]
    assert "music, fine-tuned: test F1" in subprocess.check_output(command, text=True, cwd=ROOT)
