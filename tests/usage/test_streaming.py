import gzip
import random
import tracemalloc

import pytest

from chaintag.data_utils.records import chunks
from chaintag.errors import ChaintagError, FileError
from chaintag.model.core.windows import BATCH_TOKENS
from chaintag.model.tagging import documents
from chaintag.model.tagging.inputs import MAX_TOKENS
from tests.toy_tagger import ToyTagger

TAGGER = ToyTagger()
PARTS = [
    *(
        "Ada",
        "Mr. King",
        "went",
        "to",
        "U.S. Army",
        "Paris.",
        "etc. and",
        "Why?",
        '"So."',
        "(Yes.)",
        "3.5",
        "No. 7",
    ),
    *(
        "http://a.example/b?C=1",
        "don't",
        "東京。大阪。",
        "👩‍👩‍👧",
        "e\u0301",
        "...",
        "\r\n",
        "\n\n",
        "\r",
        "\ufeff",
    ),
]


def raw_text(words, seed):
    draw = random.Random(seed)
    return "\ufeff" + "".join(draw.choice(PARTS) + draw.choice(["", *" " * 5]) for _ in range(words))


def saved(tmp_path, text):
    path = tmp_path / "input.txt"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("tokenizer", ["default", "whitespace", "characters"])
@pytest.mark.parametrize(("words", "chunk"), [(150, 1), (400, 7), (4000, 1001)])
def test_streamed_text_is_tagged_like_the_whole(tmp_path, monkeypatch, words, chunk, tokenizer):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk)
    text = raw_text(words, chunk)
    streamed = TAGGER.tag_file(saved(tmp_path, text), tokenizer=tokenizer)
    assert list(streamed) == TAGGER.tag_text(text, tokenizer=tokenizer)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(("sizes", "chunk"), [((3, 1, 4), 1), ((500, 2, 300), 333)])
def test_streamed_lines_are_tagged_like_their_documents(tmp_path, monkeypatch, sizes, chunk, line_end):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk)
    draw, words = random.Random(0), ["Ada", "é", "1\xa0000", "😀", "a\u2028b", "#"]
    documents = [[draw.choices(words, k=draw.randint(1, 20)) for _ in range(size)] for size in sizes]
    lines = [
        line_end.join(draw.choice([" ", "  ", "\t"]).join(s) for s in document) for document in documents
    ]
    text = "\ufeff" + f"{line_end} {line_end}".join(lines)
    found = list(TAGGER.tag_file(saved(tmp_path, text), tokenized=True))
    assert [s.tokens for s in found] == [tokens for document in documents for tokens in document]
    assert [s.tags for s in found] == [
        tags for document in TAGGER.tag_documents(documents) for tags in document
    ]
    assert all([text[start:end] for start, end in s.offsets] == s.tokens for s in found)
    assert all(text[entity.start : entity.end] == entity.text for s in found for entity in s.entities)


def batches(path, tokenized=False, encoding="utf-8"):
    options = documents.TextOptions(TAGGER.info.text_tokenizer(), encoding=encoding, tokenized=tokenized)
    return documents.read_batches([path], options)


def test_the_first_batch_is_small_and_the_rest_are_full(tmp_path):
    path = saved(tmp_path, "Ada went to see Paris .\n" * 15_000)
    sizes = [sum(len(s) for window in batch for s in window.sentences) for batch in batches(path, True)]
    assert sum(sizes) == 90_000
    assert sizes[0] < BATCH_TOKENS / 2 and BATCH_TOKENS <= sizes[1] < 1.5 * BATCH_TOKENS


def test_memory_is_flat_even_with_no_line_break_or_full_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_TOKENS", 2000)

    def peak(words):
        path = saved(tmp_path, "onwards".ljust(20) * words)
        tracemalloc.start()
        count = sum(len(s) for batch in batches(path) for window in batch for s in window.sentences)
        bytes_held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == words
        return bytes_held

    assert peak(48_000) < 1.5 * peak(12_000)


def test_other_encodings_and_gzip(tmp_path):
    text = "Zoë left Köln.\r\nShe was late."
    (tmp_path / "a.txt").write_bytes(text.encode("utf-16"))
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    assert list(TAGGER.tag_file(tmp_path / "a.txt", encoding="utf-16")) == TAGGER.tag_text(text)
    assert list(TAGGER.tag_file(tmp_path / "a.gz")) == TAGGER.tag_text(text)
    with pytest.raises(ChaintagError, match="unknown"):
        list(batches(tmp_path / "a.txt", encoding="utf-9"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fine\n" * 9000 + "Köln".encode("latin-1"), "line 9001: .*--encoding"),
        ("Ada".encode("utf-16-le"), "line 1: .*UTF-16"),
        ("fine\né".encode()[:-1], "line 2: .*--encoding"),
        (b"fine\n" + b"a " * (MAX_TOKENS + 1), "line 2: over the limit"),
        (b"fine\n" + b"a" * 10_000_001, "line 2: no sentence ends"),
    ],
    ids=["latin-1", "utf-16", "cut short", "long sentence", "long line"],
)
def test_faults_are_named_with_their_line(tmp_path, content, message):
    (tmp_path / "input.txt").write_bytes(content)
    with pytest.raises(FileError, match=message):
        list(batches(tmp_path / "input.txt", tokenized=True))
