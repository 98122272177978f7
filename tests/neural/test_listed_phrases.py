import random

import numpy as np
import tensorflow as tf

import chaintag
from chaintag.model.neural.features.vocabulary import TokenBatch, Vocabulary
from chaintag.model.neural.features.word_lists import FLAG_SCALE, WordList, with_lists
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from tests.neural_setup import TINY


def flags(entries, sentences):
    vocabulary, feature = (
        with_lists(Vocabulary({"learned": np.zeros(0, "int64")}), [entries]),
        WordList("list0"),
    )
    tokens, lengths = [token for each in sentences for token in each], list(map(len, sentences))
    batch = TokenBatch(tf.constant(tokens), Sequences(tf.constant(lengths)), vocabulary)
    return feature(feature.encode(batch), mode=Mode()).flags.numpy() / FLAG_SCALE


def test_the_flags_equal_a_search_for_each_entry():
    draw = random.Random(0)
    entries = {" ".join(draw.choices("abé", k=draw.randint(2, 6))) for _ in range(12)} | {"d"}
    sentences = [draw.choices("abéABÉD", k=draw.randint(1, 12)) for _ in range(200)]
    expected = [np.zeros((len(tokens), 3)) for tokens in sentences]
    for tokens, own in zip(sentences, expected, strict=True):
        for start in range(len(tokens)):
            for end in range(start + 1, len(tokens) + 1):
                if " ".join(tokens[start:end]).lower() in entries:
                    own[start, 0] = own[start:end, 1] = own[end - 1, 2] = 1
    np.testing.assert_array_equal(flags(sorted(entries), sentences), np.concatenate(expected))


def test_a_long_entry_is_covered_whole():
    assert flags(["a b c d e f g h"], [list("xabcdefghx")])[:, 1].tolist() == [0, *[1] * 8, 0]


def test_a_listed_name_is_found_unseen_and_an_unlisted_one_still_by_its_context(tmp_path):
    draw = random.Random(0)
    names, others = (["".join(draw.choices("abcdefgh", k=6)) for _ in range(320)] for _ in range(2))
    (tmp_path / "brands.txt").write_text("\n".join(names), "utf-8")  # every training name is in it
    data = [(["i", "like", word], ["O", "O", "B-BRAND"]) for word in names[:200]]
    data += [(["i", "like", word], ["O", "O", "O"]) for word in others[:300]]
    data += [(["made", "by", word], ["O", "O", "B-BRAND"]) for word in names[200:300]]
    options = TINY | {"vectors": "none", "chars": "none", "epochs": 6, "word_lists": tmp_path / "brands.txt"}
    chaintag.train(data, data, output=tmp_path / "saved", **options)
    (tmp_path / "brands.txt").unlink()
    sentences = [["i", "like", names[-1]], ["i", "like", others[-1]], ["made", "by", others[-1]]]
    assert [tags[2] for tags in chaintag.load(tmp_path / "saved").tag(sentences)] == [
        "B-BRAND",
        "O",
        "B-BRAND",
    ]
    saved = tf.saved_model.load(str(tmp_path / "saved"))
    found = saved.signatures["serving_default"](tokens=tf.constant(sentences))["tags"][:, 2]
    assert found.numpy().tolist() == [b"B-BRAND", b"O", b"B-BRAND"]
