import json

import pytest

from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.schemes import to_spans
from chaintag.errors import ChaintagError

TEXT = "Ada left. She saw Rome."
ROME = {"start": 18, "end": 22}


@pytest.fixture
def read(tmp_path):
    def read_records(*records):
        (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
        return read_corpus(tmp_path / "data.jsonl")

    return read_records


def entities(corpus):
    return [
        (" ".join(sentence.tokens[start:end]), label)
        for sentence in corpus.sentences
        for start, end, label in to_spans(sentence.tags)
    ]


def task(*annotations, text=TEXT):
    return {"data": {"body": text}, "annotations": list(annotations), "predictions": []}


def result(**value):
    return {"result": [{"type": "labels", "value": value}, {"type": "relation"}]}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[18, 22, "LOC"]]},
        {"text": TEXT, "label": [[18.0, "22", "LOC"]]},
        {"text": TEXT, "label": [[17, 22, "LOC"], [17, 22, "LOC"]]},
        {"text": TEXT, "entities": [{"start_offset": 18, "end_offset": 22, "label": "LOC"}]},
        {"text": TEXT, "spans": [ROME | {"label": "LOC"}], "answer": "accept", "tokens": [{"text": "Ada"}]},
        [task(result(**ROME, text="Rome", labels=["LOC"]), {"result": [], "was_cancelled": True})],
    ],
)
def test_each_tool(read, record):
    corpus = read(record)
    assert [[len(sentence.tokens) for sentence in document] for document in corpus.documents] == [[3, 4]]
    assert entities(corpus) == [("Rome", "LOC")]


def test_records_without_a_verdict_are_left_out_and_counted(read):
    corpus = read(
        {"text": "a", "answer": "accept"},
        task({"result": []}, text="b"),
        {"text": "c", "spans": [], "answer": "reject"},
        {"text": "d", "spans": [], "answer": "ignore"},
        {"text": "e"},
        task(),
        task({"result": [], "was_cancelled": True}),
    )
    assert [sentence.tokens for sentence in corpus.sentences] == [["a"], ["b"]]
    assert corpus.notes[1:] == [
        "1 record left out as rejected (first at line 3)",
        "1 record left out as ignored (first at line 4)",
        "2 records left out as unannotated (first at line 5)",
        "1 record left out as skipped (first at line 7)",
    ]


def test_a_span_splits_tokens_and_joins_sentences(read):
    corpus = read({"text": "Proeuropean Yahoo! News wins", "label": [[3, 11, "X"], [12, 23, "ORG"]]})
    assert entities(corpus) == [("european", "X"), ("Yahoo ! News", "ORG")]
    assert len(corpus.sentences) == 1


def test_dropped_spans_are_reported(read):
    corpus = read({"text": "Bank of Rome now", "label": [[8, 12, "LOC"], [0, 12, "ORG"], [12, 13, "X"]]})
    assert entities(corpus) == [("Bank of Rome", "ORG")]
    assert "overlapping a longer one (first at record 1: LOC 'Rome')" in corpus.notes[1]
    assert "1 span left out as blank" in corpus.notes[2]


def test_offsets_that_count_an_emoji_twice(read):
    record = task(result(start=3, end=7, text="Rome", labels=["LOC"]), text="😀 Rome is")
    assert entities(read([record])) == [("Rome", "LOC")]


@pytest.mark.parametrize(
    "span",
    [[18, 99, "X"], [5, 2, "X"], [0, 3], [0, 3, 7], {"start": 0, "end": 2, "label": "X", "text": "Ada"}],
)
def test_wrong_spans_are_refused(read, span):
    with pytest.raises(ChaintagError, match=r"line 2: .*span"):
        read({"text": TEXT, "spans": []}, {"text": TEXT, "spans": [span]})
