"""From a file to its records: the header, the field of the text, and the values as they were written."""

import csv
import datetime
import io
import json
import logging
import random
from contextlib import suppress

import openpyxl
import pandas as pd
import pyarrow
import pytest
from pyarrow import parquet

from chaintag.cli.main import main
from chaintag.data_utils.records import chunks
from chaintag.data_utils.records.cells import cells, rewritten
from chaintag.data_utils.records.passing import exact_fields, to_json
from chaintag.data_utils.records.reading import open_input, with_texts
from chaintag.errors import ChaintagError
from tests.data.saved_files import WAYS_TO_SAVE, as_csv, entities, jsonl

A, B = TEXTS = ["Mia Holm flew to Lima today.", "We met Ola Berg at the gate."]
ROWS = [{"id": 1, "text": A}, {"id": 2, "text": B}]
FRAME = pd.DataFrame({"kind": ["comment", "post"], "story": TEXTS})
SHAPES = {
    "title like a text's name.csv": f"Review,,\nid,date,text\n1,2024-01-02,{A}\n2,2024-01-03,{B}\n",
    "title with a comma.csv": f"Export of May 3, 2024\nid,text\n1,{A}\n2,{B}\n",
    "facts above the header.csv": f"Patient,Mia Holm\nDate,2024-01-02\n\nid,note\n1,{A}\n2,{B}\n",
    "title, foreign names.csv": f"Umfrage Mai\n\nNr;Kunde;Bewertung\n1;Ek;{A}\n2;Ax;{B}\n",
    "groups above the names.csv": f"Who,,What\nid,age,reply\n1,30,{A}\n2,41,{B}\n",
    "title, no header.csv": f"Patient: Mia Holm\n1,{A}\n2,{B}\n",
    "pandas' index.csv": FRAME.to_csv(),
    "pandas' numbers.csv": pd.DataFrame(FRAME.values).to_csv(),
    "no header.csv": f"1,comment,{A}\n2,post,{B}\n",
    "no header, no numbers.tsv": f"review\t{A}\npost\t{B}\n",
    "no header, ids.csv": f"a1f,{A}\n7c9,{B}\n",
    "no header, addresses.csv": f"mia@example.org,{A}\nola@example.org,{B}\n",
    "one column.csv": f"Review\n{A}\n{B}\n",
    "one column, no header.csv": f"{A}\n{B}\n",
    "one column under a title.csv": f"Patient: Mia Holm\nnotes\n{A}\n{B}\n",
    "an id with a text's name.csv": f"document,description\nA-17,{A}\nA-18,{B}\n",
    "a flag with a text's name.csv": f"message,details\nOK,{A}\nOK,{B}\n",
    "a survey.csv": f"Timestamp,What did you do on your last trip?\n1/2/24 9:00,{A}\n1/3/24 9:10,{B}\n",
    "a break in the header.csv": f'id,text,"Name\n(first, last, title)"\n1,{A},x\n2,{B},y\n',
    "years for names.csv": f"id,text,2023,2024\n1,{A},0.5,7\n2,{B},0.2,9\n",
    "spaces after commas.csv": f'id, text\n1, "{A}"\n2, {B}\n',
    "joined files.csv": f"id,text\n1,{A}\nid,text\n2,{B}\n",
    "dates in words.csv": f"Mon Apr 06 22:19:45 PDT 2009,{A}\nMon Apr 06 22:20:01 PDT 2009,{B}\n",
    "a declared delimiter.csv": f"sep=;\n1;{A}\n2;{B}\n",
    "a tab in each text.csv": f"id,text\n1,{A}\t\n2,{B}\t\n",
    "a Markdown block.csv": f"```csv\nid,text\n1,{A}\n2,{B}\n```\n",
    "a Markdown block.json": f"```json\n{json.dumps(ROWS, indent=1)}\n```\n",
    "a title in two cells.csv": f"Made on 2024-01-02 by Mia Holm,Page 1\nNr,Inhalt\nT-1,{A}\nT-2,{B}\n",
    "a status and tickets.json": json.dumps({"success": True, "message": "Fetched all", "tickets": ROWS}),
    "chats.jsonl": jsonl(*({"id": 7, "messages": [{"role": "user", "content": text}]} for text in TEXTS)),
    "bars.csv": f"id|text|tags\n1|{A}|a,b,c\n2|{B}|d,e,f\n",
    "a status around them.json": json.dumps({"status": 200, "message": "OK", "data": ROWS}, indent=1),
    "a long status.json": json.dumps({"message": "The request was a success.", "results": ROWS}),
    "a search.json": json.dumps({"took": 3, "hits": {"hits": [{"_source": row} for row in ROWS]}}),
    "a chat.json": json.dumps({"name": "Our trip", "messages": ROWS}, indent=1),
    "pages.jsonl": jsonl({"data": ROWS[:1]}, {"meta": {"count": 0}}, {"data": ROWS[1:]}),
    "batches.jsonl": jsonl(ROWS[:1], ROWS[1:]),
    "records with lists.jsonl": jsonl(*({"body": text, "items": [{"text": B + A}]} for text in TEXTS)),
    "tweets.jsonl": jsonl(*({"full_text": text, "quoted": {"text": "Not this one."}} for text in TEXTS)),
    "rows.jsonl": jsonl(["1", A], ["2", B]),
    "rows under names.json": json.dumps({"range": "A1:B3", "values": [["id", "text"], [1, A], [2, B]]}),
    "strings.json": json.dumps(TEXTS, indent=1),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    **{
        f"{each}.json": FRAME.to_json(orient=each)
        for each in ("columns", "index", "split", "values", "table")
    },
}


@pytest.fixture
def opened(tmp_path):
    def open_(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_input(tmp_path / name, **options)[0]

    return open_


def texts(records, text_field=None):
    return [text for _, text in with_texts(records, text_field)]


@pytest.mark.parametrize("name", SHAPES)
def test_the_texts_are_found_however_the_file_is_saved(opened, monkeypatch, name):
    for size in (32_768, 150):
        monkeypatch.setattr(chunks, "CHUNK_BYTES", size)
        for way, save in WAYS_TO_SAVE.items():
            found = texts(opened(name, save(SHAPES[name])))
            assert [text.strip() for text in found if text.strip() or "one column" not in name] == TEXTS, way


@pytest.mark.parametrize("name", SHAPES)
def test_every_name_can_be_replaced_and_all_else_stays(opened, name):
    for save in WAYS_TO_SAVE.values():
        content = save(SHAPES[name])
        written = [
            rewritten(origin, [cell.text.replace("Holm", "[PER]") for cell in cells(origin)])
            for origin in opened(name, content, verbatim=True)
        ]
        assert "".join(written) == content.replace("Holm", "[PER]")


@pytest.mark.parametrize("name", SHAPES)
def test_a_damaged_file_is_read_whole_or_refused_with_a_message(opened, monkeypatch, name):
    draw = random.Random(name)
    pieces = [*'[]{}",:;\t\n\r |-0\\', "null", "[]", "{}", '""', ""]
    for _ in range(8):
        monkeypatch.setattr(chunks, "CHUNK_BYTES", draw.choice([11, 32_768]))
        content = SHAPES[name]
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(content))
            content = content[:at] + draw.choice(pieces) + content[at + draw.choice([0, 1, 4, 30]) :]
        with suppress(ChaintagError):
            for origin, _ in with_texts(opened(name, content), None):
                json.loads(to_json(exact_fields(origin)))
        with suppress(ChaintagError):
            found = list(opened(name, content, verbatim=True))
            assert "".join(origin.written for origin in found) == content
            assert sum(cell.text.count("Berg") for each in found for cell in cells(each)) == content.count(
                "Berg"
            )


def test_the_choice_is_noted_and_can_be_overruled(opened, caplog):
    caplog.set_level(logging.INFO, "chaintag")
    content = SHAPES["no header.csv"]
    assert texts(opened("a.csv", content)) == TEXTS and "no header; text from column 3" in caplog.text
    assert texts(opened("a.csv", content, text_field="2"), "2") == ["comment", "post"]
    assert texts(opened("a.csv", "Eins,Zwei\nMia,Ola\n", text_field="Zwei"), "Zwei") == ["Ola"]


@pytest.mark.parametrize(
    "fields",
    [{"text": "OK", "story": A}, {"comment": "seen it", "story": A}, {"question": A, "answer": B}],
)
def test_two_possible_texts_are_a_question(opened, fields):
    with pytest.raises(ChaintagError, match="could be in '{}' or '{}'".format(*fields)):
        texts(opened("a.jsonl", jsonl(fields)))


@pytest.mark.parametrize(
    "rows",
    [
        [("Mia Holm", "Great review"), ("Ola Berg", A + B)],
        [("comment", "Thanks Mia"), ("post", A), ("reply", B)],
    ],
)
def test_a_short_first_text_is_no_header(opened, rows):
    assert texts(opened("a.csv", as_csv(*rows))) == [text for _, text in rows]


def test_lines_of_prose_are_one_column(opened):
    lines = ["Hello, I am Mia Holm.", "I live in Lima, Peru.", B]
    assert texts(opened("a.csv", "\n".join(lines))) == lines


def test_a_message_keeps_the_fields_of_its_conversation(opened):
    first, _ = opened("a.jsonl", SHAPES["chats.jsonl"])
    assert exact_fields(first) == {"parent_id": 7, "role": "user", "content": A}


def test_a_lone_record_is_no_wrapper_of_its_lists(opened):
    record = {"story": A, "keywords": ["air travel"] * 9, "found": [{"text": "Mia Holm"}]}
    assert texts(opened("a.json", json.dumps(record))) == [A]


def test_a_header_of_any_length(opened):
    names = [f"question_{number}" for number in range(4000)]
    assert texts(opened("a.csv", as_csv([*names, "text"], [*range(4000), A]))) == [A]


def test_stray_quotation_marks_join_no_rows(opened):
    content = 'id\ttext\tn\n1\t"Mia flew\ta\n\n2\tOla is 6"\tb\n3\t"Two\nlines"\tc\n'
    assert texts(opened("a.tsv", content)) == ['"Mia flew', 'Ola is 6"', "Two\nlines"]
    assert texts(opened("a.csv", 'id,text\n1,"Dear Mia\nHello, there"\n')) == ["Dear Mia\nHello, there"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_random_sheets_read_as_the_csv_module_wrote_them(opened, monkeypatch, delimiter):
    draw = random.Random(delimiter)
    for _ in range(60):
        monkeypatch.setattr(chunks, "CHUNK_BYTES", draw.choice([7, 32_768]))
        marks = ["Mia", " ", " ", "é", '"', ",", ";", "\r\n", "\n", "1"]
        rows = [
            [f"r{n}", *("".join(draw.choices(marks, k=draw.randrange(9))) for _ in "ab")] for n in range(5)
        ]
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter, quoting=draw.randrange(2)).writerows(
            [["id", "text", "note"], *rows]
        )
        assert [list(each.fields.values()) for each in opened("a.csv", file.getvalue())] == rows
        written = "".join(
            rewritten(origin, [cell.text.replace("Mia", f'{delimiter}"') for cell in cells(origin)])
            for origin in opened("a.csv", file.getvalue(), verbatim=True)
        )
        found = list(csv.reader(io.StringIO(written, newline=""), delimiter=delimiter))[1:]
        assert found == [[cell.replace("Mia", f'{delimiter}"') for cell in row] for row in rows]


def test_cells_beyond_the_header_and_escapes_are_kept(opened):
    *_, row = opened("a.csv", "id,text\n1,Hello, Mia,7\n", verbatim=True)
    found = [(cell.name, cell.text, cell.has_words) for cell in cells(row)]
    assert found == [("id", "1", False), ("text", "Hello", True), ("", " Mia", True), ("", "7", False)]
    content = r'{"text":"","to":{"Mia Holm":["Mia \u00C9 a\/b \ud83d\ude00"]},"n":1.10}'
    (record,) = opened("a.jsonl", content, verbatim=True)
    masked = rewritten(record, [cell.text.replace("Mia", "X") for cell in cells(record)])
    assert masked == content.replace("Mia", "X")


def test_numbers_keep_their_digits(opened):
    content = '{"n": [12345678901234567.89, 1e400, 1.10, 0.5, 123456789012345678901234], "text": "a"}'
    (record,) = opened("a.jsonl", content)
    assert to_json(exact_fields(record)) == content
    (record,) = opened("a.jsonl", '{"id": 1, "id": 2}')
    assert exact_fields(record) == {"id_2": 1, "id": 2}


@pytest.mark.parametrize("labels", ['"spans": [[0, 3, "PER"]]', '"tokens": ["Mia"], "tags": ["B-PER"]'])
def test_convert_keeps_long_decimals(tmp_path, labels):
    (tmp_path / "a.jsonl").write_text(
        f'{{"id": 12345678901234567.89, "part_id": 0.5, "text": "Mia", {labels}}}'
    )
    assert main(["convert", str(tmp_path / "a.jsonl"), str(tmp_path / "b.jsonl")]) == 0
    assert '"id": 12345678901234567.89, "part_id": 0.5' in (tmp_path / "b.jsonl").read_text()


def as_parquet(table, features=None):
    content = io.BytesIO()
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else {}
    parquet.write_table(table.replace_schema_metadata(metadata), content)
    return content.getvalue()


def test_parquet_keeps_every_column_and_nanosecond(opened):
    moment, exact = pyarrow.timestamp("ns"), 1_700_000_000_123_456_789
    columns = [[1], [2], pyarrow.array([exact], moment), pyarrow.array([1_700_000_000 * 10**9], moment)]
    columns += [pyarrow.array([[{"at": exact}]], pyarrow.list_(pyarrow.struct({"at": moment})))]
    columns += [pyarrow.array([1], pyarrow.time64("ns")), pyarrow.array([3_000_000], pyarrow.date32())]
    table = pyarrow.table(columns, names=["id", "id", "fine", "round", "inner", "time", "far"])
    (record,) = opened("a.parquet", as_parquet(table))
    assert json.loads(to_json(record.fields)) == {
        "id": 1,
        "id_2": 2,
        "fine": "2023-11-14T22:13:20.123456789",
        "round": "2023-11-14T22:13:20",
        "inner": [{"at": "2023-11-14 22:13:20.123456789"}],
        "time": "00:00:00.000000001",
        "far": "10183-09-21",
    }


TAGS = {"names": ["O", "B-PER"], "_type": "ClassLabel"}
TYPES = {"names": ["LOC", "PER"], "_type": "ClassLabel"}
SPANS = [{"start": 0, "end": 3, "label": 1}, {"start": 9, "end": 11, "label": -1}]


def listed(feature):
    return {"feature": feature, "_type": "List"}


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ({"sentence_id": [1, 1, 1], "word": ["Mia", "flew", "up"], "tag": [1, 0, -1]}, {"tag": TAGS}),
        ({"tokens": [["Mia", "flew", "up"]], "tags": [[1, 0, -100]]}, {"tags": listed(TAGS)}),
        ({"tokens": [[["Mia", "flew", "up"]]], "tags": [[[1, 0, -1]]]}, {"tags": listed(listed(TAGS))}),
        ({"text": ["Mia flew up"], "spans": [SPANS]}, {"spans": [{"label": TYPES}]}),
        (
            {"text": ["Mia flew up"], "spans": [pd.DataFrame(SPANS).to_dict("list")]},
            {"spans": {"feature": {"label": TYPES}, "_type": "Sequence"}},
        ),
    ],
)
def test_labels_get_the_names_that_parquet_stores(read, columns, features):
    (sentence,) = read(as_parquet(pyarrow.table(columns), features), "a.parquet").sentences
    assert sentence.tags == ["B-PER", "O", "?"]


def test_no_label_is_a_question_mark_in_any_format(read):
    content = jsonl({"tokens": list("abcd"), "tags": [1, 0, -1, -100]})
    assert read(content, labels="O,B-PER").sentences[0].tags == ["B-PER", "O", "?", "?"]
    assert read(content, tags_as="plain").sentences[0].tags == ["1", "0", "?", "?"]


def workbook(**sheets):
    """A cell is a value, or a value and its format."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(number, column, value).number_format = style
    book.save(content)
    return content.getvalue()


DAY = datetime.date(2024, 3, 5)
SHOWN = {
    (0.05, "0%"): "5%",
    (1200.5, '"$"#,##0.00'): "$1,200.50",
    (1200.5, '_("$"* #,##0.00_)'): "$1,200.50",
    (123, "00000"): "00123",
    (12345678901234, "General"): "12345678901234",
    (0.1 + 0.2, "General"): "0.3",
    (DAY, "mm-dd-yy"): "2024-03-05",
    (DAY, "d-mmm-yy"): "5-Mar-24",
    (DAY, "dd.mm.yyyy"): "05.03.2024",
    (DAY, "[$-407]d mmmm yyyy"): "2024-03-05",
    (datetime.time(14, 2), "h:mm AM/PM"): "2:02 PM",
    (datetime.timedelta(hours=30), "[h]:mm"): "30:00",
    (3.14159, "0.00"): "3.14",
}


def test_a_token_is_what_its_cell_shows(read, caplog):
    caplog.set_level(logging.INFO, "chaintag")
    corpus = read(workbook(Names=[["word", "tag"], *([cell, "B-X"] for cell in SHOWN)]), "a.xlsx")
    assert [text for text, _ in entities(corpus)] == list(SHOWN.values())
    assert "1 cell read by value, not as Excel shows it: A11" in caplog.text


def test_excel_as_text(opened):
    first = [
        ["Trips"],
        [],
        ["id", "share", "story"],
        [1, (0.05, "0%"), A + "\n"],
        [2, (3.14159, "0.00"), B, "x"],
    ]
    content = workbook(Cover=[[B]], Sums=[["n", "sum"], [1, 2]], Trips=first, More=[["text"], [A]])
    found = [origin for origin, _ in with_texts(opened("a.xlsx", content), None)]
    assert [(each.file.rpartition(", ")[2], each.line, each.fields) for each in found] == [
        ("sheet Trips", 4, {"id": "1", "share": "5%", "story": A + "\n", "4": ""}),
        ("sheet Trips", 5, {"id": "2", "share": "3.14159", "story": B, "4": "x"}),
        ("sheet More", 2, {"text": A}),
    ]


def test_a_header_alone_is_no_corpus(read):
    with pytest.raises(ChaintagError, match="no tagged sentence"):
        read("id,text,spans\n")


def test_labelled_sheets_find_their_header_in_the_same_way(read):
    rows = [("Text", "", ""), ("Nr", "Satz", "Namen\n(alle, bitte)"), (1, A, '[[0, 8, "PER"]]')]
    assert entities(read(as_csv(*rows))) == [("Mia Holm", "PER")]
    assert entities(read("Wort;Etikett\nMia;B-PER\nflog;O\n")) == [("Mia", "PER")]
    assert entities(read('text,spans\n  Mia flew,"[[2, 5, ""PER""]]"\n')) == [("Mia", "PER")]
