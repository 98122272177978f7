import pickle
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import pytest

import chaintag
from chaintag.glove.lookup import affix_keys, lookup_forms, word_key
from chaintag.model.neural.family import with_weights
from tests import planted
from tests.neural_setup import TINY
from tests.tiny_encoder import tiny_encoder

SENTENCES = [[["Drzewiak", "saw", "Lima"]]]


def test_a_student_keeps_neither_the_spelling_nor_a_key_of_a_private_word(tmp_path):
    planted.write_inputs(tmp_path)
    (tmp_path / "vectors.txt").write_text("the 1 2\nsaw 3 4\nvrabcak 5 6\n")
    tagger = chaintag.train(
        *(tmp_path / name for name in ("train.conll", "dev.conll")),
        teacher=lambda text: [(0, 3, "PER"), (8, 12, "LOC")],
        unlabelled=tmp_path / "plain.txt",
        vectors=tmp_path / "vectors.txt",
        word_lists=tmp_path / "names.txt",
        output=tmp_path / "saved",
        **TINY | {"word_vectors": "both", "max_words": 1, "chars": "cnn", "context_units": 0, "epochs": 1},
    )
    planted.assert_nothing_private(planted.shipped(tagger, tmp_path / "saved"), tmp_path)
    arrays = with_weights(tagger.model).graph.arrays
    keys = {name: set(each.numpy().tolist()) for name, each in arrays.items() if name.startswith("keys/")}
    assert word_key("saw") in keys["keys/vectors0"] & keys["keys/learned"]
    assert set(affix_keys("saw")) <= keys["keys/affixes"]
    for word in planted.PRIVATE + planted.IN_PLAIN_TEXT:
        longest_affixes = affix_keys(word)[3::4]
        assert set().union(*keys.values()).isdisjoint([*map(word_key, lookup_forms(word)), *longest_affixes])


def test_a_tagger_with_a_transformer_ships_whole_and_without_its_paths(tmp_path):
    pytest.importorskip("transformers")
    planted.write_inputs(tmp_path)
    tagger = chaintag.train(
        *(tmp_path / name for name in ("train.conll", "dev.conll")),
        transformer=tiny_encoder(tmp_path / "encoder"),
        output=tmp_path / "saved",
        **TINY | {"vectors": "none", "chars": "none", "context_units": 0, "epochs": 1},
    )
    files, expected = planted.shipped(tagger, tmp_path / "saved"), tagger.annotate(SENTENCES)
    planted.assert_nothing_private(files, tmp_path)
    assert len(ForkingPickler.dumps(tagger)) < 50_000  # a pool's worker gets only the path
    (tmp_path / "saved").rename(tmp_path / "gone")
    assert pickle.loads(files["pickle"]).annotate(SENTENCES) == expected


def test_an_export_of_format_1_leaves_the_seen_words_behind(tmp_path):
    old = Path(__file__).parents[1] / "released/format1/bilstm"
    (tmp_path / "old").symlink_to(old)
    tagger = chaintag.load(old)
    files = planted.shipped(tagger, tmp_path / "old")
    names = [name for name in tagger.model.seen.entities if " " in name]
    assert {name for name, _ in planted.spelled(files, names)} == {"folder/seen.json"}
    assert chaintag.load(tmp_path / "old-export").annotate(SENTENCES) == tagger.annotate(SENTENCES)
