"""Files, folders and records as `chaintag tag` reads them."""

import csv
import datetime
import decimal
import gzip
import io
import json
import random
import sys
import tracemalloc

import pandas as pd
import pytest

from chaintag.data_utils.records import chunks
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.model.tagging import documents
from chaintag.model.tagging.documents import TextOptions, read_batches, read_windows

TEXTS = [
    "Ada 😀 King went to Paris.\r\n\r\nShe met Zoe\u0308 there.",
    "",
    '"Well," she said;\tthen 東京, | and\nmore.',
    "  ",
    "=SUM(A1) Bo\u2028left {now}",
]
ROWS = [{"id": f"p{number}", "text": text, "lang": "en"} for number, text in enumerate(TEXTS)]


def sheet(rows, delimiter=",", **dialect):
    file = io.StringIO()
    writer = csv.DictWriter(file, rows[0], delimiter=delimiter, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def json_lines(rows, **options):
    return "".join(f"{json.dumps(row, **options)}\n" for row in rows)


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def records(printed):
    return list(map(json.loads, printed.out.splitlines()))


def entities(tagger, text):
    return [entity._asdict() for sentence in tagger.tag_text(text) for entity in sentence.entities]


FILES = {
    "a.jsonl": json_lines(ROWS),
    "a.NDJSON.gz": json_lines(ROWS, ensure_ascii=False),
    "windows.jsonl": "\ufeff" + json_lines(ROWS).replace("\n", "\r\n\r\n"),
    "a.json": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "no-suffix": json.dumps(ROWS),
    "a.csv": sheet(ROWS),
    "sheet.txt": sheet(ROWS),
    "excel.csv": "\ufeffsep=;\r\nOur posts;;\r\n;;\r\n" + sheet(ROWS, ";") + ";;\r\n",
    "quoted.csv": sheet(ROWS, quoting=csv.QUOTE_ALL).rstrip(),
    "a.tsv": sheet(ROWS, "\t"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("chunk", [23, 32_768])
def test_each_record_comes_out_with_its_entities(command, toy, tmp_path, monkeypatch, name, chunk):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk)
    expected = [row | {"entities": entities(toy, row["text"])} for row in ROWS]
    assert expected[0]["entities"]
    assert records(command("tag", saved(tmp_path / name, FILES[name]))) == expected


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_records_through_a_pipe(command, toy, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(FILES[name].encode()))))
    assert [record["text"] for record in records(command("tag"))] == TEXTS


def test_parquet_values_that_json_lacks(command, toy, tmp_path):
    columns = {"day": datetime.date(2024, 5, 1), "price": decimal.Decimal("1.10"), "raw": b"\xff"}
    pd.DataFrame({"Body": ["Ada left.", None], "score": [float("inf"), 2.5], **columns}).to_parquet(
        tmp_path / "a.parquet"
    )
    others = {"day": "2024-05-01", "price": "1.10", "raw": "/w=="}
    assert records(command("tag", tmp_path / "a.parquet")) == [
        {"Body": "Ada left.", "score": None, **others, "entities": entities(toy, "Ada left.")},
        {"Body": None, "score": 2.5, **others, "entities": []},
    ]


def test_nothing_of_a_record_is_lost(command, toy, tmp_path):
    lines = ['{"id": 1}', '{"text":null,"n":0.10000000000000000001}', '{"text": "a\\ud83d", "entities": 7}']
    printed = command("tag", saved(tmp_path / "a.jsonl", "\n".join(lines)))
    assert printed.out.splitlines()[:2] == [f'{line[:-1]}, "entities": []}}' for line in lines[:2]]
    assert (records(printed)[2]["text"], records(printed)[2]["original_entities"]) == ("a\ud83d", 7)
    assert "2 records without 'text'" in printed.err and "'original_entities'" in printed.err
    (found,) = records(command("tag", saved(tmp_path / "a.csv", "x,text,x\n1,,2\n")))
    assert found == {"x": "1", "text": "", "x_3": "2", "entities": []}


def test_tsv_without_quoting_keeps_its_rows(command, toy, tmp_path):
    texts = ['"Hi" she said', '"Open', "plain", 'shut"', '"Open again', "last"]
    path = saved(tmp_path / "a.tsv", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [record["text"] for record in records(command("tag", path))] == texts


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({"title": "No", "Full Text": "Ada left."}, []),
        ({"body": "No", "text": "Ada left."}, []),
        ({"data": {"text": "Ada left."}}, []),
        ({"text": "No", "note": "Ada left."}, ["--text-field", "note"]),
        ({"post": {"words": "Ada left."}}, ["--text-field", "post.words"]),
    ],
)
def test_the_field_of_the_text(command, toy, tmp_path, fields, options):
    (found,) = records(command("tag", saved(tmp_path / "a.jsonl", json.dumps(fields)), *options))
    assert found == fields | {"entities": entities(toy, "Ada left.")}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            '{"id": "a", "note": "b"}',
            "line 1: no field holds running text. The fields are 'id', 'note'",
        ),
        ("a.csv", "body,message\na,b\n", "could be in 'body' or 'message'"),
        ("a.csv", "pro,con\nAda left us,Bo came back\n", "could be in 'pro' or 'con'"),
        ("a.csv", "id,text,text\n1,Ada left.,Bo left.\n", "could be in 'text' or 'text_3'"),
        ("a.csv", "id,text,note\n1,Hi, Ada left.,\n2,Bo left.,ok\n", "line 2: '1,Hi, Ada left.,' has 4"),
        ("a.csv", 'id,text,n\n1,"Ada left,a\n2,Bo is 6",b\n', "line 2: the row that starts here is not"),
        ("a.xls", "id,text\n", "Save it as .xlsx or CSV"),
        (
            "a.jsonl",
            '{"text": "a"}\n{"text": "b\n{"text": "c"}\n',
            "line 2: the record that starts here is not valid",
        ),
        ("a.json", '[{"text": "a"},\n {"text": ', "line 2: the record that starts here is not valid"),
        ("a.json", '[{"text": "a"},\n {"text": "b"},', "line 2: the array is never closed"),
        ("a.json", '[["Ada", "left"]]', "line 1: no field holds running text"),
        ("a.jsonl", '{"text": "a"}\n7\n', "line 2: 7 is no record"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": ["b"]}', "line 3: 'text' holds ['b']"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n', "line 4: '2,c,d' has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,c\n', "line 3: the row that starts here is not valid"),
        ("a.tsv", "id\ttext\n1\tDear\nAda\n", "line 3: 'Ada' has 1 cell"),
        ("a.parquet", "id,text\n", "no whole Parquet file"),
    ],
)
def test_faults_are_named(command, toy, tmp_path, name, content, message):
    assert message in command("tag", saved(tmp_path / name, content), status=2).err


def test_records_of_two_shapes(command, toy, tmp_path):
    path = saved(tmp_path / "a.jsonl", json_lines([{"text": TEXTS[2]}, {"full_text": TEXTS[0]}]))
    assert records(command("tag", path, "--output-format", "masked")) == [
        {"text": toy.mask(TEXTS[2])},
        {"full_text": toy.mask(TEXTS[0])},
    ]


def test_records_as_prose_on_request(command, toy, tmp_path):
    path = saved(tmp_path / "a.jsonl", '{"note": "Ada", "to": "Bo"}')
    assert "--input-format text" in command("tag", path, status=2).err
    assert command("tag", path, "--input-format", "text").out.split()[:3] == ["{", '"', "note"]


def test_parquet_is_never_offered_as_prose(command, toy, tmp_path):
    pd.DataFrame({"a": [1], "b": [2]}).to_parquet(tmp_path / "a.parquet")
    message = command("tag", tmp_path / "a.parquet", status=2).err
    assert "--text-field" in message and "--input-format" not in message


def test_several_files_are_documents_and_name_themselves(command, toy, tmp_path):
    texts = {tmp_path / "mail/a.txt": TEXTS[0], tmp_path / "mail/b.md": TEXTS[2], tmp_path / "c.txt": "Bo."}
    for path, text in [*texts.items(), (tmp_path / "mail/.hidden", "No."), (tmp_path / "mail/empty", "")]:
        saved(path, text)
    sources = tmp_path / "mail", tmp_path / "c.txt"
    assert records(command("tag", *sources, "--output-format", "jsonl")) == [
        sentence.to_json() | {"file": str(path)}
        for path, text in texts.items()
        for sentence in toy.tag_text(text)
    ]
    headings = [line for line in command("tag", *sources).out.splitlines() if line.startswith("==>")]
    assert headings == [f"==> {path} <==" for path in texts]
    assert sorted({sentence.document for sentence in toy.tag_file(sources)}) == [0, 1, 2]
    mixed = records(command("tag", tmp_path / "c.txt", saved(tmp_path / "d.csv", "text\nAda\n")))
    assert [record["file"] for record in mixed] == [str(tmp_path / "c.txt"), str(tmp_path / "d.csv")]


def test_a_long_record_is_tagged_like_its_text(command, toy, tmp_path):
    draw = random.Random(0)
    text = " ".join(draw.choice(["Ada", "went", "Home.", "to\n", "é"]) for _ in range(5000)) + " \n"
    path = saved(tmp_path / "a.jsonl", json_lines([{"text": "Bo."}, {"text": text}]))
    assert records(command("tag", path))[1]["entities"] == entities(toy, text)
    found = list(read_windows(path, TokenizerConfig()))
    assert [(window.document, window.origin.line) for window in found] == [(0, 1)] + [(1, 2)] * 3
    assert "".join(window.text for window in found[1:]) == text


def test_plain_tags_come_by_sentence(command, toy, tmp_path):
    toy.model.__init__("plain")
    found = records(command("tag", saved(tmp_path / "a.jsonl", FILES["a.jsonl"])))
    assert [record["sentences"] for record in found] == [
        [sentence.to_json() for sentence in document] for document in toy.tag_texts(TEXTS)
    ]


@pytest.mark.parametrize("row", [{"text": "Ada left."}, {"text": ""}, {"text": "a", "other": "x" * 2000}])
@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_memory_is_flat(tmp_path, monkeypatch, row, name):
    monkeypatch.setattr(documents, "BATCH_TOKENS", 200)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)

    def peak(count):
        path = saved(tmp_path / name, json.dumps([row] * count) if name == "a.json" else sheet([row] * count))
        tracemalloc.start()
        assert sum(map(len, read_batches([path], TextOptions(TokenizerConfig())))) == count
        bytes_held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_held

    assert peak(2400) < 1.5 * peak(600)


def test_results_never_go_into_the_input(command, toy, tmp_path, monkeypatch):
    path = saved(tmp_path / "in" / "a.conll", "Ada B-PER\n")
    for arguments in (["tag", path], ["tag", path.parent], ["evaluate", "--test", path]):
        with path.open("a") as file, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", file)
            assert "also read" in command(*arguments, status=2).err
    assert path.read_text() == "Ada B-PER\n"
