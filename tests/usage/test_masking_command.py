"""`chaintag tag`: masking files and records, --output, and files that cannot be read."""

import gzip
import json
import random
import tracemalloc

import pytest

from chaintag.model.saving import storage
from chaintag.model.tagging.masking import files
from tests.cued_tagger import CUED


@pytest.fixture
def mask(command, monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "load", lambda folder, **options: CUED.model)
    monkeypatch.chdir(tmp_path)
    return lambda *options, status=0: command("tag", *options, "--output-format", "masked", status=status)


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture
def small_blocks(monkeypatch):
    for name, size in {"BLOCK": 2000, "MARGIN": 200, "_SPOOL_BYTES": 1000, "_BATCH_CHARACTERS": 5000}.items():
        monkeypatch.setattr(files, name, size)


def test_the_last_line_reveals_a_name_in_all_blocks(mask, tmp_path, small_blocks):
    parts = [
        "Keller left.",
        "so it goes",
        "4111 1111\n1111 1111",
        "We met Bo\tKim.",
        "a@b.org",
        "Kel-\nler",
        "\r\n",
    ]
    text = " ".join(random.Random(0).choices(parts, k=6000)) + "\nWe met Ada Keller."
    printed = mask(saved(tmp_path / "a.txt", text), "--pseudonyms")
    assert printed.out == CUED.mask(text, pseudonyms=True)
    assert not any(left in printed.out for left in ("Kel", "ler", "11", "Kim", "@"))
    assert f"{text.count('@'):,} EMAIL" in printed.err and f"{text.count('4111'):,} CARD" in printed.err


def test_memory_is_flat(mask, tmp_path, small_blocks):
    def peak(lines):
        path = saved(tmp_path / "a.txt", f"We met Ada on {'a' * 200} day.\n" * lines)
        tracemalloc.start()
        mask(path, "--output", f"{lines}.txt")
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return held

    peak(10)
    assert peak(2400) < 1.5 * peak(600)


def test_line_by_line(mask, tmp_path):
    path = saved(tmp_path / "a.txt", "We met Ada\r\n\nAda left")
    assert mask(path, "--line-by-line").out == "We met [PER]\r\n\nAda left"


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (
            "a.csv",
            "\ufeffWe met {ada},,\r\nid,text,note\r\n\r\n"
            '1,"Hi, ""{ada}""",We met {bo}\r\n2,Hi, we met {bo},\r\n',
        ),
        ("a.csv", "id,text,text,by,mail\n4111111111111111,We met {ada},We met {bo},{ada},{mail}"),
        ("a.tsv", "1\tpost\tWe met {ada} there.\n2\tpost\tWe met {bo} there.\n"),
        ("a.jsonl", '{{"n":1.10, "text":"We met {ada}\\n","to":[{{"name":"{ada}"}}],"phone":{phone}}}\n'),
        ("a.json", '{{"status": "ok", "data": [\n {{"id": 4155552671, "text": "We met {ada}"}}\n]}}'),
    ],
)
def test_all_of_a_record_is_masked_and_the_rest_stays(mask, tmp_path, name, template):
    path = saved(tmp_path / name, template.format(ada="Ada", bo="Bo Kim", mail="a@b.org", phone=4155552671))
    assert mask(path).out == template.format(ada="[PER]", bo="[PER]", mail="[EMAIL]", phone='"[PHONE]"')


def test_kept_fields(mask, tmp_path):
    path = saved(tmp_path / "a.csv", "text,by\nWe met Ada,Ada\n")
    assert mask(path, "--keep-fields", "by").out == "text,by\nWe met [PER],Ada\n"


@pytest.fixture
def folder(tmp_path):
    contents = {
        "a.txt": "We met Ada.",
        "b.png": b"\x89PNG\r\n\x1a\n\0",
        "c/late.jsonl": b'{"text": "We met Secret."}\n' * 9000 + b'{"text": "K\xf6ln"}\n',
        "c/odd.jsonl": '{"text": "We met Eve."}\n"Secret" 1\n',
        "d/e.txt.gz": gzip.compress(b"We are in Rome."),
    }
    for name, content in contents.items():
        saved(tmp_path / "in" / name, content)
    return tmp_path / "in"


def test_a_folder_like_the_input_s_without_what_cannot_be_read(mask, folder, tmp_path):
    printed = mask("in", "--output", "out", status=2)
    written = sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert written == [tmp_path / "out/a.txt", tmp_path / "out/d/e.txt.gz"]
    assert written[0].read_text() == "We met [PER]."
    assert gzip.decompress(written[1].read_bytes()) == b"We are in [LOC]."
    assert all(
        said in printed.err for said in ("b.png", "late.jsonl", "3 of 5 files", "Masked: 1 PER, 1 LOC.")
    )
    assert not printed.out and "Secret" not in printed.err


def test_one_stream_without_what_cannot_be_read(mask, command, toy, folder, tmp_path):
    command("tag", "in", "--output-format", "jsonl", "--output", "all.jsonl", status=2)
    lines = (tmp_path / "all.jsonl").read_text().splitlines()
    assert {json.loads(line)["file"] for line in lines} == {"in/a.txt", "in/d/e.txt.gz"}
    assert mask("in", status=2).out.count("==>") == 2 and "{" not in mask("in", status=2).out
    command("tag", "in/a.txt", "in/d", "--output-format", "conll", "--output", "tags")
    assert (tmp_path / "tags/a.txt.conll").exists() and (tmp_path / "tags/d/e.txt.conll").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["in/a.txt", "--output", "in/a.txt", "--force"], "would be lost"),
        (["in/a.txt", "--output", "in/", "--force"], "would be lost"),
        (["in", "--output", "in/masked"], "lies in the folder"),
        (["in/a.txt", "--output", "old/a.txt"], "--force"),
        (["in/a.txt", "old/a.txt", "--output", "new"], "both"),
        (["in/b.png", "--output", "new.txt"], "b.png"),
        (["in/a.txt", "--types", "NAME", "--output", "new.txt"], "The types are CARD"),
    ],
)
def test_mistakes_write_nothing(mask, folder, tmp_path, options, message):
    saved(tmp_path / "old/a.txt", "old")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert message in mask(*options, status=2).err
    assert before == {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}


def test_masking_options_need_masking(command, toy):
    assert "--output-format masked" in command("tag", "--types", "PER", status=2).err
