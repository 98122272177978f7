"""A trained model where it is put to work: other processes, other folders and other languages."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chaintag
from chaintag.cli.main import main
from chaintag.errors import ChaintagError
from chaintag.model.neural.family import with_weights
from chaintag.model.neural.saved_model import plain_paths
from tests.neural_setup import ROOT, python, sample

SENTENCES = [sentence.tokens for sentence in sample("test").sentences]
RELEASED = ROOT / "tests" / "released" / "format1" / "bilstm"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")

LIGHT = """
import json, multiprocessing, os, sys
import chaintag

if __name__ == "__main__":
    environment = dict(os.environ)
    tagger = chaintag.load(sys.argv[1], threads=2)
    sentences = json.loads(sys.argv[2])
    expected = tagger.tag(sentences * 20)[: len(sentences)]
    assert tagger.tag_text("Ada left Paris.")[0].confidence and tagger.evaluate().f1
    assert not {"tensorflow", "keras", "numba", "onnx"} & set(sys.modules)
    assert environment == dict(os.environ)
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map_async(tagger.tag, [sentences] * 2).get(120) == [expected] * 2
"""
UNEVEN = """
import re, sys
import chaintag

tagger, rows = chaintag.load(sys.argv[1]), [["a"]] * 2000 + [["a"] * 45_000]
assert list(map(len, tagger.tag(rows))) == list(map(len, rows))
assert len(tagger.annotate([rows])[0][-1].confidence) == 45_000
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
WITH_TENSORFLOW = """
import multiprocessing, pickle, re, sys
import tensorflow as tf
import chaintag

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

old, (upper, lower) = chaintag.load(sys.argv[2]), ([[[word]]] for word in ("India", "india"))
assert tf.strings.lower("I", encoding="utf-8") == b"i"
assert pickle.loads(pickle.dumps(old)).annotate(upper) == old.annotate(upper)
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        pool.apply_async(old.tag, upper).get(120)
        sys.exit("TensorFlow ran after a fork")
    except chaintag.ChaintagError as error:
        assert "spawn" in str(error)

model, before = tf.saved_model.load(sys.argv[1]), peak()
lengths = tf.constant([1] * 2000 + [20_000])
model.signatures["tag_flat"](tokens=tf.fill([22_000], "a"), lengths=lengths, document_ids=0 * lengths)
assert peak() - before < 500_000, peak() - before
print(model.signatures["serving_default"](tokens=tf.constant(upper[0]))["confidence"].numpy()[0, 0])
"""


@on_linux
def test_tagging_needs_neither_tensorflow_nor_numba_and_works_in_pools(model_folder, tmp_path):
    (tmp_path / "light.py").write_text(LIGHT)
    python(tmp_path / "light.py", model_folder, json.dumps(SENTENCES), env={"PYTHONPATH": str(ROOT)})


@on_linux
def test_memory_follows_the_tokens_and_not_the_longest_row(model_folder):
    assert int(python("-c", UNEVEN, model_folder).stdout) < 400_000  # kB


@on_linux
def test_tensorflow_in_a_turkish_locale_after_a_fork_and_on_uneven_rows(model_folder, tagger):
    """All in one process, since each takes seconds to start."""
    done = python("-c", WITH_TENSORFLOW, model_folder, RELEASED, env={"LC_ALL": "tr_TR.UTF-8"})
    assert float(done.stdout) == pytest.approx(tagger.annotate([[["India"]]])[0][0].confidence[0], abs=1e-5)


def test_the_export_has_no_operation_that_reads_the_locale(model_folder):
    from chaintag.model.neural.gpu_check import exported_operations

    assert not {"StringLower", "StringUpper"} & set(exported_operations(model_folder))


def test_a_pickle_outlives_its_folder_and_a_replaced_file_is_noticed(model_folder, tmp_path):
    tagger = chaintag.load(shutil.copytree(model_folder, tmp_path / "saved"), threads=1)
    pickled = pickle.dumps(tagger)
    shutil.rmtree(tmp_path / "saved")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert copy.annotate([SENTENCES], nbest=2) == tagger.annotate([SENTENCES], nbest=2)
    assert copy.model.threads == 1
    with pytest.raises(ChaintagError, match="replaced or removed"):
        pickle.dumps(tagger)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", True])
def test_threads_are_a_whole_number(model_folder, threads):
    with pytest.raises(ChaintagError, match="threads"):
        chaintag.load(model_folder, threads=threads)


def test_a_saved_model_opens_under_a_name_that_looks_like_a_pattern(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "runs[1]" / "saved")
    expected = json.loads(RELEASED.with_suffix(".json").read_bytes())
    assert chaintag.load(folder).tag_documents(expected["documents"][:1])[0][0] == expected["tags"][0]


def test_on_windows_tensorflow_gets_only_ascii_paths(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë" / "saved"
    folder.mkdir(parents=True)
    monkeypatch.setattr(plain_paths, "_ON_WINDOWS", True)
    monkeypatch.setattr("tempfile.tempdir", str(folder.parent))
    monkeypatch.setenv("PUBLIC", str(tmp_path))
    monkeypatch.delenv("PROGRAMDATA", raising=False)
    with plain_paths.plain_path(folder, writing=True) as path:
        Path(path, "saved_model.pb").write_text("graph")
    assert path.isascii() and not Path(path).exists() and (folder / "saved_model.pb").read_text() == "graph"
    monkeypatch.delenv("PUBLIC")
    with pytest.raises(ChaintagError, match="ASCII"):
        plain_paths.plain_place(folder)


def test_an_exported_folder_tags_alike_without_the_saved_model(model_folder, tagger, tmp_path, capsys):
    command = ["export", "--model", str(model_folder), "--output", str(tmp_path / "shipped")]
    assert main(command) == 0
    names = {each.name for each in (tmp_path / "shipped").iterdir()}
    assert names == {"model.onnx", "model.json", "README.md", "tokenizer_rules.json"}
    shipped = chaintag.load(tmp_path / "shipped")
    assert shipped.annotate([SENTENCES]) == tagger.annotate([SENTENCES])
    assert shipped.evaluate(sample("dev")).f1 == tagger.evaluate(sample("dev")).f1
    with pytest.raises(ChaintagError, match="no SavedModel"):
        with_weights(shipped.model)
    assert main(command) == 2 and "not an empty folder" in capsys.readouterr().err
    assert main([*command[:-1], str(model_folder / "inner")]) == 2


def test_the_int8_export_prints_the_dev_score_before_and_after(model_folder, tagger, tmp_path, capsys):
    assert main(["export", "--model", str(model_folder), "--output", str(tmp_path), "--int8"]) == 0
    before, after = map(float, re.findall(r"\d+\.\d\d", capsys.readouterr().out))
    quantized = chaintag.load(tmp_path)
    assert before == pytest.approx(100 * tagger.evaluate(sample("dev")).f1, abs=0.005)
    assert after == pytest.approx(100 * quantized.evaluate(sample("dev")).f1, abs=0.005)


def test_the_int8_export_keeps_the_float_models_tags_and_scores(model_folder, tagger, tmp_path):
    assert main(["export", "--model", str(model_folder), "--output", str(tmp_path), "--int8"]) == 0
    assert b"MatMulInteger" in (tmp_path / "model.onnx").read_bytes()
    documents = sample("test").token_documents()
    (states, scores), (int8_states, int8_scores) = (
        each.model.states_and_scores(documents) for each in (tagger, chaintag.load(tmp_path))
    )
    errors, spread = np.abs(int8_scores.emissions - scores.emissions), scores.emissions.std()
    assert 0 < errors.mean() < 0.01 * spread and errors.max() < 0.05 * spread
    assert np.mean(int8_states == states) > 0.99


@pytest.mark.skipif("CHAINTAG_NODE_MODULES" not in os.environ, reason="names no folder with node_modules")
def test_the_node_example_gives_pythons_answers(model_folder, tagger, tmp_path):
    script = Path(shutil.copy(ROOT / "examples" / "node" / "tag.mjs", tmp_path))
    (tmp_path / "node_modules").symlink_to(Path(os.environ["CHAINTAG_NODE_MODULES"], "node_modules"))
    printed = subprocess.check_output(["node", script, model_folder / "model.onnx"], encoding="utf-8")
    tokens, tags, confidence = zip(*(line.split("\t") for line in printed.splitlines()), strict=True)
    first, second = tagger.annotate([[tokens[:7], tokens[7:]]])[0]
    assert list(tags) == first.tags + second.tags
    assert list(map(float, confidence)) == pytest.approx(first.confidence + second.confidence, abs=1e-4)


def test_the_page_shows_the_node_example_and_its_snippets_run(model_folder, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "shipping.md").read_text("utf-8")
    assert (ROOT / "examples" / "node" / "tag.mjs").read_text("utf-8") in page
    for name in ("saved", "shipped"):
        (tmp_path / name).symlink_to(model_folder)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippets"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    answer = names["handler"]({"body": json.dumps({"text": "Ada left Paris."})}, None)
    assert json.loads(answer["body"])[0]["tokens"] == ["Ada", "left", "Paris", "."]
