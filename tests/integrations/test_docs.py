"""Runs the examples of docs/integrations.md."""

import re
import subprocess
import sys

import pytest

from tests.integrations.conftest import NEURAL, ROOT
from tests.integrations.mock_hub import mock_hub
from tests.integrations.test_label_studio import predicted, regions
from tests.running_server import running_server

PAGE = (ROOT / "docs" / "integrations.md").read_text("utf-8")


def example(heading, language="python"):
    return re.search(rf"^## {heading}\n.*?```{language}\n(.*?) *```", PAGE, re.DOTALL | re.MULTILINE)[1]


@pytest.fixture(autouse=True)
def folder(crf_folder, tmp_path, monkeypatch):
    (tmp_path / "saved").symlink_to(crf_folder)
    monkeypatch.chdir(tmp_path)


def test_spacy(capsys):
    pytest.importorskip("spacy")
    import chaintag.integrations.spacy  # noqa: F401  a bare checkout has no entry point

    exec(example("spaCy"), {})
    assert re.fullmatch(r"Maria Lopez PER 0\.\d+\nBerlin LOC 0\.\d+\n", capsys.readouterr().out)


def test_presidio(capsys):
    pytest.importorskip("presidio_anonymizer")
    exec(example("Presidio"), {})
    assert capsys.readouterr().out == example("Presidio", "text")


def test_label_studio(crf_tagger):
    httpx = pytest.importorskip("httpx")
    with running_server(crf_tagger) as url, httpx.Client(base_url=url, trust_env=False) as client:
        (found,) = predicted(client, example("Label Studio", "xml"), {"body": "Maria Lopez flew to Berlin."})
    assert regions(found) == [("ner", "story", 0, 11, ["Person"]), ("ner", "story", 20, 26, ["LOC"])]


def test_the_hub(command, tmp_path, capsys):
    command(*example("The Hugging Face hub", "sh").splitlines()[0].split()[1:])
    with mock_hub({"OWNER/NAME": {"main": tmp_path / "shipped"}}, tmp_path / "cache"):
        exec(example("The Hugging Face hub"), {})
    assert "text='Berlin', label='LOC'" in capsys.readouterr().out


def test_node(command, node_example):
    command("export", "--model", NEURAL, "--output", "shipped")
    (script := node_example / "example.mjs").write_text(example("Node.js", "js"), "utf-8")
    assert re.search(
        r"^Berlin LOC 23 29 0\.", subprocess.check_output(["node", script], text=True), re.MULTILINE
    )


def test_the_benchmark_runs(tmp_path):
    peer = pytest.importorskip("spacy").blank("en")
    peer.add_pipe("entity_ruler", "ner").add_patterns([{"label": "LOC", "pattern": "Berlin"}])
    peer.to_disk(tmp_path / "peer")
    (texts := tmp_path / "a.jsonl").write_text('{"text": "Maria Lopez flew to Berlin."}\n' * 50)
    options = ["--models", NEURAL, "--spacy-model", tmp_path / "peer", "--only", "spacy"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.integrations", texts, *options], cwd=ROOT
    )
    assert re.search(rb"entities of tag_texts +100 ", printed)
