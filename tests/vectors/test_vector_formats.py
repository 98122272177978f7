import gzip
import io
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from chaintag.errors import ChaintagError
from chaintag.glove import formats, load_vectors

WORDS = ["the", "1999", "#", '"', "Zürich", "東京", "no\u00a0break", "\u0085", "nan", "a\u2028b"]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)
HEADER = b"10 4\n"


def as_text(words=WORDS, matrix=MATRIX, end="\n", gap=" "):
    rows = zip(words, matrix, strict=True)
    return "".join(gap.join([word, *map(str, row)]) + end for word, row in rows).encode()


def as_binary(words=WORDS, matrix=MATRIX, end=b"\n"):
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(rows)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(params=[30, formats.BLOCK_BYTES], ids=["small blocks", "one block"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_BYTES", request.param)

    def load(content, name="v.txt", member=""):
        (tmp_path / name).write_bytes(content)
        return load_vectors(tmp_path / name / member)

    return load


CLEAN = {
    "glove.txt": as_text(),
    "word2vec.txt": HEADER + as_text(),
    "fasttext.vec": HEADER + as_text(end=" \n"),
    "word2vec.bin": as_binary(),
    "gensim-binary.txt": as_binary(end=b""),
    "crlf.vec": b"10 4\r\n" + as_text(end="\r\n"),
    "cr.vec": b"10 4\r" + as_text(end="\r"),
    "bom.txt": b"\xef\xbb\xbf" + as_text(),
    "bom.vec": b"\xef\xbb\xbf" + HEADER + as_text(),
    "tabs.txt": as_text(gap="\t"),
    "two-spaces.txt": as_text(gap="  "),
    "trailing-blanks.txt": as_text(end=" \t \n"),
    "blank-lines.vec": b"\n" + HEADER + as_text(end="\n \n\n"),
    "no-final-newline.txt": as_text()[:-1],
    "glove.txt.gz": gzip.compress(as_text()),
    "word2vec.bin.gz": gzip.compress(as_binary()),
    "one.zip": zipped({"v/": "", "v/v.vec": as_text(), "__MACOSX/v/._v.vec": "x", "README.md": "x"}),
    "binary.ZIP": zipped({"model.bin": as_binary()}),
}


@pytest.mark.parametrize("name", CLEAN)
def test_every_format_gives_the_same_table(load, name):
    vectors = load(CLEAN[name], name)
    assert vectors.words == WORDS
    assert vectors.matrix.dtype == np.float32
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_reads_what_gensim_wrote(name):
    """The files are from `save_word2vec_format` of gensim 4.4, given these words and values."""
    vectors = load_vectors(Path(__file__).parent / "gensim" / name)
    assert vectors.words == [f"wört{row}" for row in range(20)]
    matrix = (np.arange(-50, 50).reshape(20, 5) ** 3 / 70001).astype(np.float32)
    np.testing.assert_array_equal(vectors.matrix, matrix)


def test_random_tables_round_trip_as_text_and_binary(load):
    rng = np.random.default_rng(2)
    for _ in range(60):
        words = list(dict.fromkeys(map(str, rng.choice(WORDS, rng.integers(1, 6)))))
        shape = len(words), rng.integers(2, 6)
        matrix = (rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9)).astype(np.float32)
        text = as_text(words, matrix)
        for content in (text, b"%d %d\n" % shape + text, as_binary(words, matrix)):
            vectors = load(content)
            assert vectors.words == words
            np.testing.assert_array_equal(vectors.matrix, matrix)


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_words_may_hold_spaces(load, gap):
    words = [". . .", "plain", "at name@domain.com", "2 1/2"]
    vectors = load(as_text(words, MATRIX[:4], gap=gap))
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, MATRIX[:4])


def test_the_first_of_duplicates_is_kept_and_blank_words_are_left_out(load):
    vectors = load(b"6 4\n" + as_text(["a", "b", "a", "", " ", "c"], MATRIX[:6]))
    assert vectors.words == ["a", "b", "c"]
    np.testing.assert_array_equal(vectors.matrix, MATRIX[[0, 1, 5]])


@pytest.mark.parametrize("gap", [b" ", b"\t"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"x 1 2 3\n", "'x' has 3 values, but the first line sets 4"),
        (b"x 1 2 3 4 5\n", "'x' has 5 values"),
        (b"x\n", "'x' has 0 values"),
        (b"x 1 nan 3 4\n", "NaN"),
        (b"x 1 -inf 3 4\n", "infinity"),
        (b"x 1 1e39 3 4\n", "too large"),
        (b"x 1 2,5 3 4\n", "'2,5' is not a number"),
        (b"caf\xe9 1 2 3 4\n", "not UTF-8"),
        pytest.param(b"x" * formats.MAX_LINE + b"\n", "past the limit", id="long"),
    ],
)
def test_a_bad_row_names_its_line(load, row, cause, gap):
    with pytest.raises(ChaintagError, match=f"v.txt, line 12: .*{cause}"):
        load(as_text(gap=gap.decode()) + b"\n" + row.replace(b" ", gap) + as_text(gap=gap.decode()))


FAULTS = {
    "cut.txt": (as_text()[:-15], "line 10: .*cut short"),
    "cut.vec": (b"12 4\n" + as_text(), "line 11: .*ends after 10 vectors.*says 12.*cut short"),
    "long.vec": (b"9 4\n" + as_text(), "ends after 10 vectors.*says 9"),
    "wide.vec": (b"10 5\n" + as_text(), "line 2: 'the' has 4 values"),
    "latin1.vec": (b"1 4\ncaf\xe9 1 2 3 4\n", "line 2: .*not UTF-8"),
    "cut.txt.gz": (gzip.compress(as_text() * 900)[:-99], r"line \d{3,}: .*cut short"),
    "plain.gz": (as_text(), "line 1: .*Not a gzipped file"),
    "cut.bin": (as_binary()[:-5], "vector 10: .*cut short"),
    "long.bin": (as_binary() + b"extra 12345678", "more data follows"),
    "nan.bin": (as_binary(matrix=np.where(MATRIX[2, 1] == MATRIX, np.nan, MATRIX)), "vector 3: .*NaN"),
    "cut.zip": (zipped({"v.txt": as_text()})[:-30], "cut short"),
    "empty.zip": (zipped({}), "no vector file"),
    "empty.txt": (b"", "no vectors"),
    "header.vec": (b"0 4\n", "no vectors"),
    "huge.vec": (b"5 999999999\n", "past the limit"),
    "corpus.txt": (b"EU B-ORG\nrejects O\n", "line 1: expected a word and its values"),
    "utf16.txt": (as_text().decode().encode("utf-16"), "UTF-16"),
    "fasttext.bin": (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"fastText model.*\.vec"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_file_is_refused_and_leaves_no_entry(load, cache, name):
    content, message = FAULTS[name]
    with pytest.raises(ChaintagError, match=f"{name}.*{message}"):
        load(content, name)
    assert [path for path in cache.rglob("*.*") if path.suffix != ".lock"] == []


def test_one_file_of_an_archive_is_chosen_by_its_path(load):
    archive = zipped({"a.txt": as_text(), "b.txt": as_text(matrix=-MATRIX)})
    with pytest.raises(ChaintagError, match=r"holds a.txt, b.txt.*--vectors .*both.zip.a.txt"):
        load(archive, "both.zip")
    vectors = load(archive, "both.zip", "b.txt")
    assert vectors.name == "b"
    np.testing.assert_array_equal(vectors.matrix, -MATRIX)


@pytest.mark.filterwarnings("error")
def test_damaged_bytes_give_finite_vectors_or_a_message(load):
    rng = random.Random(3)
    for _ in range(400):
        name = rng.choice(list(CLEAN))
        content = bytearray(CLEAN[name])
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(content))
            content[start : start + rng.choice([0, 1, 1, 1, 9])] = rng.randbytes(rng.choice([0, 1, 1, 2]))
        try:
            vectors = load(content, name)
        except ChaintagError:
            continue
        assert len(set(vectors.words)) == len(vectors.matrix)
        assert np.isfinite(vectors.matrix).all()


@pytest.mark.parametrize("cut", [("東" * 33).encode()[:98], b"a" * 97 + b"\xc3", "東京".encode()[:-1]])
def test_a_word_cut_inside_a_character_is_left_out(load, cut):
    words = ["a", "LONG", "b"]
    for content in (as_binary(words, MATRIX[:3]), b"3 4\n" + as_text(words, MATRIX[:3])):
        vectors = load(content.replace(b"LONG", cut))
        assert vectors.words == ["a", "b"]
        np.testing.assert_array_equal(vectors.matrix, MATRIX[[0, 2]])
