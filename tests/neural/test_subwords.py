"""Subword tables: their conversion, the split in Python and in both graphs, and a model that has one."""

import json
import random
import shutil
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

import chaintag
from chaintag.cli.main import main
from chaintag.errors import ChaintagError
from chaintag.glove import load_vectors, subword_loading
from chaintag.glove.subwords import MAX_SUBWORDS
from chaintag.glove.vectors import VECTOR_LENGTH
from chaintag.model.neural.family import with_weights
from chaintag.model.neural.features.subword_vectors import frozen_vectors, subword_tables
from chaintag.model.neural.features.vocabulary import TokenBatch, Vocabulary
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.onnx import lookups
from chaintag.model.onnx.builder import build
from chaintag.model.onnx.network import serialized
from chaintag.model.onnx.representation import frozen_vectors as onnx_vectors
from chaintag.model.onnx.runtime import open_session
from chaintag.model.onnx.spelling import Spellings
from chaintag.model.onnx.trained_network import TrainedNetwork
from tests.neural.test_onnx import ODD, assert_same_answers, random_documents
from tests.neural_setup import SAMPLE, TINY
from tests.subword_setup import INNER, KINDS, STARTS, subword_model


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folders = {kind: subword_model(tmp_path_factory.mktemp(kind), kind) for kind in KINDS}
    return {kind: SimpleNamespace(folder=each, vectors=load_vectors(each)) for kind, each in folders.items()}


def random_words(parts, count):
    choose = random.Random(count)
    return ["".join(choose.choices(parts, k=choose.randint(1, 4))) for _ in range(count)]


@pytest.mark.parametrize("kind", ["wordpiece", "uncased"])
def test_wordpiece_is_split_as_its_tokenizer_does(tables, kind):
    tokenizer = Tokenizer.from_file(str(tables[kind].folder / "tokenizer.json"))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    listed = list(json.loads((tables[kind].folder / "tokenizer.json").read_text())["model"]["vocab"])
    parts = ["the", "Par", "is", "ian", "ab", "café", "é", "Jos", "q", "7", "-", ".", "中", "国", "\u200b"]
    compared = 0
    for word in random_words(parts, 600):
        real = [listed[each] for each in tokenizer.encode(word, add_special_tokens=False).ids]
        if "[UNK]" not in real and len(real) <= MAX_SUBWORDS and word[0] != "\u200b":
            marked = [each[2:] if each.startswith("##") else f"\u2581{each}" for each in real]
            assert tables[kind].vectors.split(word) == [each.replace("é", "e\u0301") for each in marked]
            compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    "kind, word, expected",
    [
        ("bpe", "Parisian", "_Paris ian"),
        ("bpe", "the-is", "_the - is"),
        ("bpe", "José", "_Jos e\u0301"),
        ("bpe", "😀ing", "ing"),
        ("unigram", "LONDON", "_London"),
        ("unigram", "JEAN-PAUL", "_Jean - Paul"),
        ("unigram", "U.S.", "_U . S ."),
        ("unigram", "\uff30aris", "_Paris"),
        ("unigram", "中国", "_中国"),  # the tokenizer's mark, and then an inner subword
        ("unigram", "한", "_\u1112\u1161\u11ab"),
        ("unigram", "학", ""),  # not 하 and a lone consonant
        ("unigram", "q" * 20, "_q q q q q q q q"),
        ("uncased", "CAFÉ", "_cafe"),
    ],
)
def test_the_longest_subwords_are_taken(tables, kind, word, expected):
    assert tables[kind].vectors.split(word) == expected.replace("_", "\u2581").split()


def test_the_projection_keeps_the_distances_of_the_models_embeddings(tables):
    folder, vectors = tables["wordpiece"].folder, tables["wordpiece"].vectors
    (table,) = load_file(folder / "model.safetensors").values()
    words = STARTS[:7]  # rows 1 to 7
    found = vectors.matrix[list(map(vectors.find, words))].astype(float)
    ratios = np.linalg.norm(found[1:] - found[0], axis=1) / np.linalg.norm(table[2:8] - table[1], axis=1)
    np.testing.assert_allclose(ratios, ratios[0], rtol=0.01)
    assert np.abs(vectors.matrix.astype(float).mean(0)).max() < 0.01
    assert not any("Zyxwood" in each for kind in KINDS for each in tables[kind].vectors.words)


@pytest.mark.parametrize("kind", KINDS)
def test_both_graphs_give_each_word_the_mean_of_its_subwords(tables, kind, monkeypatch):
    vectors = tables[kind].vectors
    arrays = subword_tables("vectors0", vectors)
    keys = arrays["keys/vectors0"]
    if kind == "bpe":
        monkeypatch.setattr(lookups, "_FEW_KEYS", len(keys) - 1)  # as for a real table

    def network(points, lengths):
        trained = TrainedNetwork(arrays | {"keys/vectors0": np.append(keys, 0)}, *[None] * 6)
        spellings = Spellings(points.cast(np.int64), lengths.cast(np.int64))
        values, is_missing = (
            each[spellings.of_token] for each in onnx_vectors(trained, "vectors0", spellings)
        )
        return {"values": (values, ["tokens", "size"]), "missing": (is_missing, ["tokens"])}

    session = open_session(serialized(build(network, {"points": "characters", "lengths": "tokens"}, {})))
    feature, vocabulary = frozen_vectors("vectors0", dict(arrays), True), Vocabulary({"vectors0": keys})
    parts = [*STARTS, *INNER, *ODD[:25], "-", ".", "JEAN", "U.S.", "\u2581", "\u200b", "학", "\uff30"]
    for words in (ODD + random_words(parts, 1000), ["😀"], ["\u0301"], ["a"], ["Parisian", "😀"]):
        batch = TokenBatch(tf.constant(words), None, vocabulary)
        in_tf = [
            tf.gather(each, batch.of_token).numpy() for each in feature(feature.encode(batch), mode=Mode())
        ]
        points, lengths = np.int32(list(map(ord, "".join(words)))), np.int32(list(map(len, words)))
        in_onnx = session.run(None, {"points": points, "lengths": lengths})
        expected = np.stack(list(map(vectors.vector, words)))
        np.testing.assert_allclose(in_tf[0] / VECTOR_LENGTH, expected, atol=0.02)  # the table is in int8
        np.testing.assert_allclose(in_onnx[0], in_tf[0], atol=1e-5)
        assert in_onnx[1].tolist() == (in_tf[1][:, 0] > 0).tolist() == [not vectors.split(w) for w in words]


def test_earlier_tokenizer_files_shards_and_bfloat16_give_the_same_table(tables, tmp_path):
    for kind in ("uncased", "bpe"):
        folder = subword_model(tmp_path / kind, kind, ml_dtypes.bfloat16)
        model = json.loads((folder / "tokenizer.json").read_text())["model"]
        (folder / "tokenizer.json").unlink()
        if kind == "bpe":
            (folder / "vocab.json").write_text(json.dumps(model["vocab"]))
            (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *model["merges"], ""]), "utf-8")
        else:
            (folder / "vocab.txt").write_text("\r\n".join([*model["vocab"], ""]), "utf-8")
        (folder / "model.safetensors").rename(folder / "first.safetensors")
        shards = {"encoder.embeddings.word_embeddings.weight": "first.safetensors", "head": "absent"}
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
        found, expected = load_vectors(folder), tables[kind].vectors
        assert found.rows == expected.rows and np.array_equal(found.characters, expected.characters)
        products = (each.matrix.astype(float) @ each.matrix.astype(float).T for each in (found, expected))
        np.testing.assert_allclose(*products, atol=0.02)


def test_the_table_is_converted_once_and_again_after_a_change_or_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINTAG_CACHE", str(tmp_path / "cache"))
    calls, projected = [], subword_loading._projected
    monkeypatch.setattr(subword_loading, "_projected", lambda *args: calls.append(1) or projected(*args))
    folder = subword_model(tmp_path / "encoder")
    first = load_vectors(folder)
    assert np.array_equal(load_vectors(folder).matrix, first.matrix) and len(calls) == 1
    (entry,) = (tmp_path / "cache/vectors").glob("*.npz")
    entry.write_bytes(entry.read_bytes()[:-200])
    assert np.array_equal(load_vectors(folder).matrix, first.matrix) and len(calls) == 2
    assert load_vectors(subword_model(folder, "bpe")).words != first.words


@pytest.mark.parametrize(
    "file, content, cause",
    [
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", b"version https://git-lfs", "damaged"),
        ("model.safetensors", {"head.weight": np.ones((9, 2))}, "no input embeddings"),
        ("model.safetensors", {"wte.weight": np.ones((9, 2))}, "its weights 9"),
        ("model.safetensors", {"wte.weight": np.full((999, 2), np.nan)}, "NaN"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", b"{", "Expecting"),
        ("tokenizer.json", b"{}", "does not load"),
        (
            "tokenizer.json",
            b'{"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}}',
            "does not mark",
        ),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(tmp_path, file, content, cause):
    (subword_model(tmp_path) / file).unlink()
    if isinstance(content, dict):
        save_file(content, tmp_path / file)
    elif content:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(ChaintagError, match=f"Cannot read the subword table of .*{cause}"):
        load_vectors(tmp_path)


def test_a_model_keeps_the_table_in_both_files_in_int8_and_when_it_is_fine_tuned(tmp_path, vector_file):
    encoder, options = (
        subword_model(tmp_path / "encoder"),
        TINY | {"epochs": 8, "batch_size": 5, "precision": "float32"},
    )
    expected = subword_tables("vectors1", load_vectors(encoder))
    first = chaintag.train(
        SAMPLE / "dev.conll",
        vectors=[vector_file, encoder],
        chars="none",
        output=tmp_path / "first",
        **options,
    )
    shutil.rmtree(encoder)
    second = chaintag.train(
        SAMPLE / "test.conll", init_from=tmp_path / "first", output=tmp_path / "second", **options
    )
    assert first.info.vectors == second.info.vectors == ["vectors.txt", "encoder"]
    onnx = chaintag.load(tmp_path / "second").model
    saved = with_weights(onnx)
    assert_same_answers(saved, onnx, random_documents(20))
    # Nothing in the table depends on the training data.
    for name, values in expected.items():
        assert np.array_equal(saved.graph.arrays[name].numpy()[: len(values)], values)
    assert len(saved.graph.arrays["keys/vectors1"].numpy()) == len(expected["keys/vectors1"]) + 1

    dev, small = str(SAMPLE / "dev.conll"), str(tmp_path / "small")
    assert (
        main(["export", "--model", str(tmp_path / "second"), "--output", small, "--int8", "--dev", dev]) == 0
    )
    assert chaintag.load(small).evaluate(dev).f1 == pytest.approx(second.evaluate(dev).f1, abs=0.05)
    assert second.evaluate(dev).f1 > 0.3
