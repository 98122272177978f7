import json
import random
import re

import pytest

from chaintag.data_utils.reading import ReadOptions, read_corpus
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from tests.data.saved_files import entities

TEXT = "Ada left. She saw Rome."
ROME = {"start": 18, "end": 22}


@pytest.fixture
def read(tmp_path):
    def read_records(*records, **options):
        (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
        return read_corpus(tmp_path / "data.jsonl", ReadOptions(**options))

    return read_records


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
    [[18, 99, "X"], [5, 2, "X"], [0, 3], [0, 3, 7], {"start": 0, "end": 2, "label": "X", "text": "Lima"}],
)
def test_wrong_spans_are_refused(read, span):
    with pytest.raises(ChaintagError, match=r"line 2: .*span"):
        read({"text": TEXT, "spans": []}, {"text": TEXT, "spans": [span]})


COUNTING = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "crlf-as-one": lambda text: len(text.replace("\r\n", "\n")),
    "utf-16,crlf-as-one": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    "lf-as-two": lambda text: len(re.sub("\r?\n", "\r\n", text)),
    "tokens": lambda text: len(text.split()),
}


@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("counting", COUNTING)
def test_the_convention_of_the_offsets_is_found(read, counting, inclusive, quoted):
    rng, length = random.Random(5), COUNTING[counting]
    others = ["we ", "visited ", "a ", "😀 ", "🎉🎉 ", "later\r\n", "then\n", "it, "]
    for _ in range(8):
        records, expected = [], []
        for _ in range(6):
            text, spans = "", []
            for name in rng.choices(["Ada Byron", "Rome", "Bo"], k=3):
                text += "".join(rng.choices(others, k=rng.randint(1, 4)))
                span = {"start": length(text), "end": length(text + name) - inclusive, "label": "X"}
                spans.append(span | ({"text": name} if quoted else {}))
                text += name + " "
                expected.append((name, "X"))
            records.append({"text": text, "spans": spans})
        corpus = read(*records)
        assert entities(corpus) == expected
        assert any("the offsets" in note for note in corpus.notes) == (inclusive or counting != "characters")
    assert entities(read(*records, offsets=counting + ",inclusive" * inclusive)) == expected


def test_offsets_that_fit_in_no_way_are_refused_with_an_example(read):
    records = [
        {"text": "Yesterday Annabel visited Lisbon again", "label": [[13, 21, "PER"], [29, 35, "LOC"]]}
    ] * 2
    with pytest.raises(
        ChaintagError, match=r"line 1: 4 of 4 spans cut a word.*Ann\[abel vis\]ited.*--offsets"
    ):
        read(*records)
    with pytest.raises(ChaintagError, match="cut a word"):  # though the first would fit as tokens
        read({"text": " Ada lives in Oslo", "label": [[0, 3, "PER"], [13, 17, "LOC"]]})
    assert entities(read(*records, offsets="characters"))[0] == ("abel vis", "PER")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [("서울에 간다", 0, 2), ("北京市很大", 0, 2), ("נסעתי לירושלים", 7, 14), ("take 10mg", 7, 9)],
)
def test_spans_inside_words_are_right_in_many_languages(read, text, start, end):
    corpus = read(*[{"text": text, "label": [[start, end, "X"]]}] * 5)
    assert "".join(entities(corpus)[0][0].split()) == text[start:end]


def test_one_quoted_span_may_count_in_another_way(read):
    spans = [{"start": start, "end": start + 4, "text": "Rome", "label": "LOC"} for start in (2, 8, 12)]
    assert entities(read({"text": "😀 Rome Rome Rome", "spans": spans})) == [("Rome", "LOC")] * 3


@pytest.mark.parametrize("faulty", [{"start": 18, "end": 99, "label": "LOC"}, ROME | {"labels": []}])
def test_a_few_faulty_records_are_left_out_but_not_many(read, faulty):
    sound, wrong = ({"text": TEXT, "spans": [span]} for span in (ROME | {"label": "LOC"}, faulty))
    corpus = read(*[sound] * 8, wrong, wrong)
    assert len(corpus.documents) == 8
    assert "2 records left out for a faulty span (first at line 9: the span 18 to" in corpus.notes[-1]
    with pytest.raises(ChaintagError, match=r"line 5: the span 18.*4 records have such faults"):
        read(*[sound] * 4, *[wrong] * 4)


def test_label_studio_rows_count_once_a_task(read):
    def row(task, annotation, day, **controls):
        return {"id": task, "story": TEXT, "annotation_id": annotation, "updated_at": day} | controls

    ada, rome = {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}, ROME | {"labels": ["LOC"]}
    corpus = read(
        row(1, 7, "2026-03-02", who=[ada], where=[rome], mood="She is glad of it"),
        row(1, 9, "2026-03-01", who=[ada]),
        row(2, None, None),
        row(3, 10, "2026-03-01"),
    )
    assert len(corpus.documents) == 2 and entities(corpus) == [("Ada", "PER"), ("Rome", "LOC")]


def test_answers_on_single_spans_are_partial_labels(read):
    def answer(verdict, start, end, label, text=TEXT, view="ner"):
        span = {"start": start, "end": end, "label": label}
        return {"text": text, "spans": [span], "_view_id": view, "answer": verdict}

    corpus = read(
        answer("accept", 0, 3, "PER"),
        answer("reject", 10, 13, "PER"),
        answer("accept", 0, 2, "PER", "Bo saw Rome"),
        answer("accept", 18, 22, "LOC"),
        answer("accept", 7, 11, "LOC", "Bo saw Rome", "ner_manual"),
    )
    tags = [sentence.tags for sentence in corpus.sentences]
    assert tags == [["B-PER", "?", "?"], ["?", "?", "B-LOC", "?"], ["O", "O", "B-LOC"]]


def test_predictions_count_only_in_a_file_for_import(read):
    predicted = {"data": {"text": TEXT}, "predictions": [result(**ROME, labels=["LOC"])]}
    assert entities(read([predicted])) == [("Rome", "LOC")]
    with pytest.raises(ChaintagError, match="1 record left out as unannotated"):
        read([predicted | {"annotations": []}])


def test_the_text_is_cut_by_the_given_tokenizer_and_says_so(read, tmp_path):
    assert read({"text": TEXT, "label": [[0, 3, "PER"]]}).tokenized_by == TokenizerConfig("default", {})
    corpus = read_corpus(tmp_path / "data.jsonl", tokenized_by=TokenizerConfig("whitespace"))
    assert (corpus.sentences[0].tokens, corpus.tokenized_by) == (
        ["Ada", "left."],
        TokenizerConfig("whitespace"),
    )
    assert read({"tokens": ["a"], "tags": ["B-X"]}).tokenized_by is None
