import random
import unicodedata
from itertools import product

import numpy as np
import tensorflow as tf

from chaintag.glove import Vectors, lookup_forms
from chaintag.glove.lookup import MAX_CHARACTERS, word_key
from chaintag.model.core.windows import split_like
from chaintag.model.neural.features.spelling import Spellings, fingerprints, normalized
from chaintag.model.neural.features.tables import corpus_tables, vector_tables
from chaintag.model.neural.features.vocabulary import TokenBatch, Vocabulary


def normalized_strings(words):
    points, lengths = normalized(tf.constant(words))
    return list(map("".join, split_like(map(chr, points.numpy()), map(range, lengths.numpy()))))


def random_words(count, longest):
    choose = random.Random(1)
    letters = "aeZI9éÉñệǖᾂİǅßΣΣ한글Ω\u212b😀𐐀\u0301\u0323\u0308\u0345\u05b0\x00\ufeff\uffff \n"
    return ["".join(choose.choices(letters, k=choose.randint(1, longest))) for _ in range(count)]


def rows_of(tables, name="vectors0"):
    return tables[f"{name}/table"] * tables[f"{name}/steps"].astype("float32")


def test_normalizing_equals_unicodes_decomposition():
    words = random_words(3000, 8)
    assert normalized_strings(words) == [unicodedata.normalize("NFD", word) for word in words]


def test_typographic_quotes_and_dashes_are_read_as_plain_ones():
    assert normalized_strings(["O\u2019Neil", "\u201c", "1990\u201391"]) == ["O'Neil", '"', "1990-91"]


def test_a_long_word_is_read_by_its_ends():
    words = ["a" * 2500 + "z" * 2500, "é" * 5000, "x" * MAX_CHARACTERS]
    assert normalized_strings(words) == ["a" * 16 + "z" * 16, "e\u0301" * 16, words[2]]


def test_bytes_that_are_no_utf8_are_replaced():
    assert normalized_strings([b"a\xffb"]) == ["a\ufffdb"]


def test_the_graph_tries_the_forms_that_coverage_counts():
    words = ["LONDON", "EU", "1996-08-22", "B52s", "ЖИЗДЯ", "U.S.", "-", "O'NEIL", "ΟΔΟΣ", "\x00India"]
    words += random_words(2000, 5) + random_words(200, 40)
    for word, keys in zip(words, Spellings(tf.constant(words)).forms.numpy().T.tolist(), strict=True):
        assert list(dict.fromkeys(keys)) == list(map(word_key, lookup_forms(word)))


def test_coverage_finds_composed_and_decomposed_words_alike():
    vectors = Vectors("three", ["café", "nin\u0303o", "οδος"], np.zeros((3, 1), "float32"))
    assert list(map(vectors.find, ["cafe\u0301", "CAFÉ", "Niño", "ΟΔΟΣ", "cafe"])) == [0, 0, 1, 2, None]


def test_half_a_million_similar_words_have_distinct_keys():
    words = ["".join(each) for length in range(1, 7) for each in product("abcde012\x00", repeat=length)]
    assert len(np.unique(Spellings(tf.constant(words)).exact)) == len(words) > 500_000


def test_the_keys_of_format_1_are_fingerprints_of_the_forms():
    expected = tf.strings.to_hash_bucket_fast(["E\u0301te\u03017", "E\u0301TE\u03017"], 2**63 - 1)
    assert Spellings(tf.constant(["ÉTÉ7"]), fingerprints).forms[:2, 0].numpy().tolist() == list(expected)


def test_rounding_moves_a_vector_of_any_length_by_under_a_percent():
    generator = np.random.default_rng(0)
    matrix = (generator.normal(size=(50, 100)) * np.geomspace(0.01, 10, 50)[:, None]).astype("float32")
    words = [f"w{'x' * (row % 7)}{'y' * (row // 7)}" for row in range(50)]
    tables = vector_tables("vectors0", Vectors("fifty", words, matrix), words, (), 50)
    found = rows_of(tables)[np.searchsorted(tables["keys/vectors0"], list(map(word_key, words))) + 1]
    found *= np.linalg.norm(matrix) / np.linalg.norm(found)
    assert (np.linalg.norm(found - matrix, axis=1) < 0.01 * np.linalg.norm(matrix, axis=1)).all()


def test_vectors_are_kept_for_the_first_words_and_for_common_training_words():
    listed = ["the", "Paris", "paris", "café", "rare", "trained", "00"]
    vectors = Vectors("seven", listed, np.arange(1, 8, dtype="float32")[:, None])
    training = ["Trained", "the", "42", "rare"]
    tables = vector_tables("vectors0", vectors, training, {"trained", "the", "00"}, max_words=4)
    vocabulary = Vocabulary({name[5:]: keys for name, keys in tables.items() if name.startswith("keys/")})
    expected = {
        "the": 1,
        "PARIS": 2,
        "pArIs": 3,
        "CAFÉ": 4,
        "cafe\u0301": 4,
        "rare": 0,
        "trained": 6,
        "17": 7,
        "?": 0,
    }
    words = TokenBatch(tf.constant(list(expected)), None, vocabulary)
    found = rows_of(tables)[words.vector_ids("vectors0").numpy(), 0]
    np.testing.assert_allclose(found / found[0], list(expected.values()), rtol=2e-3)


def test_spellings_that_repeat_a_vector_take_no_room():
    listed = {"Rome": 1, "ROME": 1, "US": 2, "us": 3, "Oslo": 4, "late": 5, "rome": 1, "Bo": 6, "bo": 6}
    vectors = Vectors("nine", list(listed), np.float32(list(listed.values()))[:, None])
    tables = vector_tables("vectors0", vectors, ["Bo"], {"bo"}, max_words=4)
    vocabulary = Vocabulary({name[5:]: keys for name, keys in tables.items() if name.startswith("keys/")})
    found = rows_of(tables)[
        TokenBatch(tf.constant(list(listed)), None, vocabulary).vector_ids("vectors0").numpy(), 0
    ]
    np.testing.assert_allclose(found / found[0], list((listed | {"late": 0}).values()), rtol=2e-3)
    assert len(tables["keys/vectors0"]) == 5


def test_files_of_any_width_and_scale_get_vectors_of_one_length():
    lengths = []
    for width, scale in ((3, 0.01), (300, 20.0)):
        matrix = np.random.default_rng(0).normal(0, scale, (2, width)).astype("float32")
        table = rows_of(vector_tables("vectors0", Vectors("two", ["a", "b"], matrix), ["a", "b"], (), 9))
        lengths.append(np.linalg.norm(table.astype("float32")))
    np.testing.assert_allclose(*lengths, rtol=1e-2)


def test_only_common_words_and_ideographs_get_keys():
    tables = corpus_tables(["The", "Zed", "王小明", "明"], np.full(4, 2.0), {"the", "明"})
    assert set(tables["keys/learned"]) == {word_key("the"), word_key("明")}
    assert set(map(chr, tables["keys/characters"])) == set("TheZed明")
