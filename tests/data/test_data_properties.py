import json
import random

import pytest

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.options import FORMATS
from chaintag.data_utils.reading import ReadOptions, read_corpus
from chaintag.data_utils.schemes import convert, to_spans
from chaintag.data_utils.writing import OUTPUT_FORMATS, format_corpus, prediction_lines
from chaintag.errors import ChaintagError

WORDS = [
    *"ab#\"',;/|_{[?.O1=\xa0\u200bé北😀",
    "#tag",
    "NA",
    "1/2",
    "a\x85b",
    "=1+1",
    "'=1",
    "@ada",
    "New York",
    '"a"',
]
NAMES = {"parallel": ["a.words.txt", "a.tags.txt"], "spacy": ["a.spacy"]}


def random_corpus(rng, output_format, plain):
    words = [word for word in WORDS if not set(word) & set(OUTPUT_FORMATS[output_format].not_in_tokens)]
    tags = ["nn", "np-tl", ",", "#", "PRP$"] if plain else ["O", "O", "B-X", "I-X", "B-work-of-art"]

    def sentence():
        length = rng.randint(1, 6)
        return Sentence(rng.choices(words, k=length), convert(rng.choices(tags, k=length), scheme))

    scheme = "plain" if plain else "iob2"
    return Corpus([[sentence() for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(3, 5))], scheme)


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_every_writer_round_trips(tmp_path, output_format):
    rng = random.Random(1)
    paths = [tmp_path / name for name in NAMES.get(output_format, ["a"])]
    for _ in range(150):
        corpus = random_corpus(rng, output_format, plain=output_format != "spans" and rng.random() < 0.3)
        texts = format_corpus(corpus, output_format, rng.choice(["iob1", "iob2", "iobes", "bilou", "bmes"]))
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        found = read_corpus(paths[0])
        assert found.sentences == corpus.sentences, texts
        assert found.documents == corpus.documents or not OUTPUT_FORMATS[output_format].keeps_documents


def assert_corpus_or_own_error(path, content, **options):
    path.write_bytes(content)
    try:
        corpus = read_corpus(path, ReadOptions(**options))
    except ChaintagError as error:
        assert path.name in str(error)
        return
    assert corpus.documents and all(corpus.documents)
    for sentence in corpus.sentences:
        assert len(sentence.tokens) == len(sentence.tags) > 0
        assert all(sentence.tokens) and all(sentence.tags)


def test_arbitrary_and_damaged_bytes(tmp_path):
    rng = random.Random(2)
    pieces = [
        *(bytes([byte]) for byte in b'\t\n\r ,;"#/?-O1_[]{}:\xff'),
        b"\n\n",
        b"-DOCSTART-",
        b"B-",
        b"word",
        b"tag",
    ]
    pieces += [b"#begin document", "²".encode(), b"# newdoc", b"sentence"]
    for _ in range(2500):
        output_format = rng.choice([name for name in OUTPUT_FORMATS if name != "spacy"])
        content = bytearray(
            format_corpus(random_corpus(rng, output_format, False), output_format)[0].encode()
        )
        if rng.random() < 0.4:
            content = bytearray(rng.choice([b"", b"", b"", rng.randbytes(9)]))
        for _ in range(rng.randint(1, 12)):
            at = rng.randint(0, len(content))
            content[at : at + rng.choice([0, 0, 1, 9])] = rng.choice(pieces)
        assert_corpus_or_own_error(tmp_path / "a", content, input_format=rng.choice([*FORMATS, *[None] * 12]))


def test_arbitrary_json(tmp_path):
    rng = random.Random(3)
    keys = [
        "text",
        "tokens",
        "tags",
        "spans",
        "label",
        "data",
        "annotations",
        "result",
        "value",
        "start",
        "end",
        "sents",
    ]

    def value(depth):
        kind = rng.randrange(4 if depth else 1)
        if kind == 0:
            return rng.choice([None, True, 0, 1, 3, -1, 1.5, "", "a b", "O", [0, 1, "X"]])
        items = [value(depth - 1) for _ in range(rng.randrange(5))]
        return items if kind == 1 else {rng.choice(keys): item for item in items}

    for _ in range(2500):
        record = {"text": "a b"} | {key: value(3) for key in rng.sample(keys, 3)}
        assert_corpus_or_own_error(tmp_path / "a.json", json.dumps(record).encode())


PIECES = [
    "Mr.",
    "U.S.",
    "a",
    "The",
    "n't",
    " ",
    " ",
    ". ",
    "\r\n",
    "\n\n",
    "e\u0301",
    "👨\u200d👩",
    "。",
    '"',
    "\ufeff",
]


def test_no_span_is_lost_wherever_its_edges_fall(tmp_path):
    rng = random.Random(4)
    for _ in range(200):
        text = "".join(rng.choices(PIECES[:-1], k=20))
        edges = sorted(rng.sample(range(len(text) + 1), 6))
        spans = [[start, end, "X"] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        (tmp_path / "a").write_text(json.dumps({"text": text, "label": spans}))
        sentences = read_corpus(tmp_path / "a", ReadOptions(offsets="characters")).sentences
        found = ["".join(s.tokens[start:end]) for s in sentences for start, end, _ in to_spans(s.tags)]
        assert found == [
            "".join(text[start:end].split()) for start, end, _ in spans if text[start:end].strip()
        ]


def test_predictions_have_three_fields():
    gold = Corpus([[Sentence(["New York", "\xa0"], ["B-big city", "O"])]], "iob2")
    assert list(prediction_lines(gold, [["O", "B-big city"]])) == [
        "New_York B-big_city O",
        "_ O B-big_city",
        "",
    ]
