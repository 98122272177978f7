"""The formats that show entities: csv, masked, and the tasks of labelling tools."""

import csv
import io
import json
import random

import pytest

from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.records import chunks
from chaintag.data_utils.schemes import to_spans
from chaintag.errors import ChaintagError
from tests.toy_tagger import ToyTagger
from tests.usage.test_records import FILES, ROWS, TEXTS, entities, json_lines, records, saved
from tests.usage.test_streaming import raw_text

TOOLS = ["doccano", "prodigy", "label-studio"]


@pytest.fixture
def posts(tmp_path):
    return saved(tmp_path / "posts.jsonl", FILES["a.jsonl"])


def table(printed):
    return list(csv.DictReader(io.StringIO(printed.out, newline="")))


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_csv_has_a_row_for_each_entity(command, toy, tmp_path, name):
    found = table(command("tag", saved(tmp_path / name, FILES[name]), "--output-format", "csv"))
    assert list(found[0]) == ["line", "id", "lang", "text", "label", "start", "end", "confidence"]
    assert [
        (row["id"], row["text"].lstrip("'"), row["label"], int(row["start"]), int(row["end"]))
        for row in found
    ] == [(row["id"], *list(entity.values())[:4]) for row in ROWS for entity in entities(toy, row["text"])]


def test_csv_keeps_late_fields_and_runs_no_formula(command, toy, tmp_path):
    text = " ".join(f"@user{number}" for number in range(20))
    rows = [{"text": text, "label": "=1+1"}, {"text": text, "=late": "\t@cmd", "n": -5, "more": {"a": [1]}}]
    found = table(command("tag", saved(tmp_path / "a.jsonl", json_lines(rows)), "--output-format", "csv"))
    assert all(row["text"].startswith("'@user") for row in found)
    names = ("original_label", "'=late", "n", "more")
    assert [found[0][name] for name in names] == ["'=1+1", "", "", ""]
    assert [found[-1][name] for name in names] == ["", "'\t@cmd", "-5", '{"a": [1]}']


def test_no_input_gives_a_file_that_opens(command, toy, tmp_path):
    path = saved(tmp_path / "a.jsonl", "")
    assert command("tag", path, "--output-format", "csv").out == "text,label,start,end,confidence\r\n"
    assert json.loads(command("tag", path, "--output-format", "label-studio").out) == []


@pytest.mark.parametrize(("words", "chunk"), [(150, 1), (5000, 1001)])
@pytest.mark.parametrize("uses_context", [True, False])
def test_streamed_text_is_masked_like_the_whole(
    command, toy, tmp_path, monkeypatch, words, chunk, uses_context
):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk)
    toy.model.uses_context, text = uses_context, raw_text(words, chunk) + " \r\n\t"
    printed = command("tag", saved(tmp_path / "a.txt", text), "--output-format", "masked").out
    assert printed == toy.mask(text) != text


def test_several_files_in_other_formats(command, toy, tmp_path):
    texts = {saved(tmp_path / "a.txt", TEXTS[0]): TEXTS[0], saved(tmp_path / "b.txt", TEXTS[2]): TEXTS[2]}
    more = saved(tmp_path / "c.jsonl", json_lines([{"id": 1, "text": TEXTS[0]}]))
    assert command("tag", *texts, more, "--output-format", "masked").out == "".join(
        f"==> {path} <==\n{toy.mask(text)}\n" for path, text in texts.items()
    ) + json_lines([{"id": 1, "text": toy.mask(TEXTS[0]), "file": str(more)}])
    assert [
        (row["file"], int(row["end"])) for row in table(command("tag", *texts, "--output-format", "csv"))
    ] == [(str(path), entity["end"]) for path, text in texts.items() for entity in entities(toy, text)]
    corpus = read_corpus(
        saved(tmp_path / "out.conll", command("tag", *texts, "--output-format", "conll").out)
    )
    assert corpus.token_documents() == [[s.tokens for s in text] for text in toy.tag_texts(texts.values())]


def test_masking_refuses_what_it_cannot_do(toy):
    with pytest.raises(ChaintagError, match="plain tags"):
        ToyTagger("plain").mask("Ada")
    with pytest.raises(ChaintagError, match="mask_texts"):
        toy.mask(["Ada"])


def shown_by_tool(tool, printed):
    """Each task's fields, and the (text, label) of each span as the tool's editor cuts it out."""
    if tool == "label-studio":
        for task in json.loads(printed.out):
            results, text = task["predictions"][0]["result"], task["data"]["text"]
            assert all(
                (r["from_name"], r["to_name"], r["type"]) == ("label", "text", "labels") for r in results
            )
            values = [result["value"] for result in results]
            assert all(text[value["start"] : value["end"]] == value["text"] for value in values)
            yield task["data"], [(value["text"], *value["labels"]) for value in values]
    elif tool == "doccano":
        assert printed.out.isascii()
        for task in records(printed):
            units = task["text"].encode("utf-16-le")
            yield task, [(units[2 * a : 2 * b].decode("utf-16-le"), label) for a, b, label in task["label"]]
    else:
        for task in records(printed):
            text, tokens = task["text"], task["tokens"]
            assert "".join(token["text"] + " " * token["ws"] for token in tokens) == text
            assert [(t["id"], t["text"]) for t in tokens] == list(
                enumerate(text[t["start"] : t["end"]] for t in tokens)
            )
            assert all(token["text"] for token in tokens)
            for span in task["spans"]:
                assert (span["start"], span["end"]) == (
                    tokens[span["token_start"]]["start"],
                    tokens[span["token_end"]]["end"],
                )
            yield task, [(text[span["start"] : span["end"]], span["label"]) for span in task["spans"]]


def mentions(sentences):
    return [(entity.text, entity.label) for sentence in sentences for entity in sentence.entities]


@pytest.mark.parametrize("tool", TOOLS)
def test_tasks_show_the_entities_and_keep_the_ids(command, toy, tmp_path, tool):
    draw = random.Random(0)
    parts = ["Ada", "😀", "👩‍👩‍👧", "went.", "\r\n", " ", " ", "  ", "\xa0", "Paris", "\n\n"]
    texts = TEXTS + ["".join(draw.choices(parts, k=30)) for _ in range(20)]
    rows = [{"id": number, "body": text, "label": "spam"} for number, text in enumerate(texts)]
    printed = command("tag", saved(tmp_path / "a.jsonl", json_lines(rows)), "--output-format", tool)
    assert "2 empty texts left out" in printed.err
    assert [
        (task["id"], task["text"], task["original_label"], spans)
        for task, spans in shown_by_tool(tool, printed)
    ] == [
        (number, text, "spam", mentions(toy.tag_text(text)))
        for number, text in enumerate(texts)
        if text.strip()
    ]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_of_prose_is_one_task(command, toy, tmp_path, tool):
    text = raw_text(3000, 0)
    ((task, spans),) = shown_by_tool(
        tool, command("tag", saved(tmp_path / "a.txt", text), "--output-format", tool)
    )
    assert (task["text"], spans) == (text, mentions(toy.tag_text(text)))


@pytest.mark.parametrize("tool", TOOLS)
def test_uncertain_tasks_say_where_they_are_from(command, toy, posts, tool):
    tasks = list(shown_by_tool(tool, command("tag", posts, "--uncertain", 3, "--output-format", tool)))
    for (task, spans), sentence in zip(tasks, toy.uncertain(TEXTS, 3), strict=True):
        start, end = sentence.offsets[0][0], sentence.offsets[-1][1]
        assert (task["id"], task["line"]) == (ROWS[sentence.document]["id"], sentence.document + 1)
        assert (task["text"], task["offset"]) == (TEXTS[sentence.document][start:end], start)
        assert spans == mentions([sentence])


@pytest.mark.parametrize("output_format", ["jsonl", "conll", *TOOLS])
@pytest.mark.parametrize("options", [[], ["--uncertain", 3]])
def test_output_reads_back_as_training_data(command, toy, posts, tmp_path, output_format, options):
    printed = command("tag", posts, "--output-format", output_format, *options)
    corpus = read_corpus(saved(tmp_path / "corrected", printed.out))
    expected = toy.uncertain(TEXTS, 3) if options else [s for text in toy.tag_texts(TEXTS) for s in text]
    assert [
        ("".join(sentence.tokens[start:end]), label)
        for sentence in corpus.sentences
        for start, end, label in to_spans(sentence.tags)
    ] == [("".join(text.split()), label) for text, label in mentions(expected)]


def test_doccanos_table_of_the_tasks_has_no_gap(command, toy, tmp_path):
    pandas = pytest.importorskip("pandas")
    rows = [
        {"text": "Ada left.", "id": 2**60 + 1, "note": None, "more": {"a": None}},
        {"text": "Bob came.", "spät": float("nan")},
        {"text": "Eve stayed.", "id": None, "note": "x"},
    ]
    printed = command("tag", saved(tmp_path / "a.jsonl", json_lines(rows)), "--output-format", "doccano")
    imported = pandas.DataFrame(records(printed)).drop(columns="label").to_dict(orient="records")
    assert json.loads(json.dumps(imported, allow_nan=False)) == [
        {"text": "Ada left.", "id": 2**60 + 1, "note": "", "more": {"a": None}, "spät": ""},
        {"text": "Bob came.", "id": "", "note": "", "more": "", "spät": ""},
        {"text": "Eve stayed.", "id": "", "note": "x", "more": "", "spät": ""},
    ]


def test_fields_survive_label_studios_json_min_export(command, toy, tmp_path):
    row = {"text": "Ada left Paris.", "id": "post-7", "created_at": "2020-02-02"}
    printed = command(
        "tag", saved(tmp_path / "a.jsonl", json_lines([row])), "--output-format", "label-studio"
    )
    (task,) = json.loads(printed.out)
    label = [{"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}]
    own = {
        "id": 1,
        "label": label,
        "annotator": 1,
        "annotation_id": 1,
        "created_at": "2027",
        "lead_time": 2.5,
    }
    (sentence,) = read_corpus(saved(tmp_path / "min.json", json.dumps([task["data"] | own]))).sentences
    fields = sentence.record.fields
    assert (fields["original_id"], fields["original_created_at"]) == ("post-7", "2020-02-02")
