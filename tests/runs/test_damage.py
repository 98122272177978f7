import os
import subprocess
import sys
from pathlib import Path

import pytest

import chaintag
from chaintag.model.classical import family as classical
from chaintag.model.saving import storage
from tests.runs.fakes import sentences, write_corpus

ROOT = Path(__file__).parents[2]
TRAIN = "train --train train.txt --dev dev.txt --tagger baseline"


def test_predictions_replace_only_what_evaluate_wrote(cli, refused, workspace):
    cli(TRAIN)
    write_corpus(workspace / "odd.txt", [(tokens, ["B-X"] * len(tokens)) for tokens, _ in sentences(5)])
    for _ in range(2):  # however wrong they are
        cli("evaluate --test odd.txt --predictions out.txt")
    edited = (workspace / "out.txt").read_text().replace("B-X", "B-PER", 1)
    (workspace / "out.txt").write_text(edited)
    assert "--force" in refused("evaluate --predictions out.txt")
    assert (workspace / "out.txt").read_text() == edited


def test_one_flipped_bit_in_a_large_file_is_found(cli, refused, workspace):
    cli(TRAIN)
    model, folder = storage.load("saved"), workspace / "large"
    folder.mkdir()
    (folder / "model.onnx").write_bytes(content := bytes(5 * 2**20))
    storage.write(model, folder)
    chaintag.load(folder)
    (folder / "model.onnx").write_bytes(content[:-1] + b"\1")
    assert "model.onnx has changed" in refused("export --model large --output shipped")


@pytest.mark.parametrize(
    "command",
    [
        "train --transformer a/b --unlabelled train.txt",
        "train --column 2",
        "train --encoding cp1252 --tagger hmm",
        "train --test test.txt",
        "compare --column 2",
    ],
)
def test_an_option_about_data_asks_for_the_data(refused, command):
    assert "Give --train FILE" in refused(command)


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("[ONNXRuntimeError] : Exception during loading: std::bad_alloc")]
)
@pytest.mark.parametrize(("step", "command"), [("load", "evaluate"), ("train", TRAIN)])
def test_too_little_memory_is_called_that(cli, refused, monkeypatch, error, step, command):
    def fail(*arguments):
        raise error

    cli(TRAIN)
    monkeypatch.setattr(classical, step, fail)
    assert refused(command).startswith("There is not enough memory")


def test_a_rerun_clears_what_a_killed_export_left(cli, workspace, monkeypatch):
    cli(TRAIN)
    before = set(os.listdir())
    with monkeypatch.context() as killed:  # nothing is cleaned up
        killed.setattr("shutil.rmtree", lambda *arguments, **options: None)
        killed.setattr(storage, "write_info", lambda *arguments: sys.exit(9))
        with pytest.raises(SystemExit):
            cli("export --output shipped")
    assert len(set(os.listdir()) - before) == 1 and not os.path.exists("shipped")
    cli("export --output shipped")
    assert set(os.listdir()) - before == {"shipped"}


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(
    ("command", "status"), [("check - <&-", 2), ("check train.txt >&-", 2), ("check train.txt 2>&-", 0)]
)
def test_a_closed_stream_gives_no_traceback(command, status):
    done = subprocess.run(
        ["sh", "-c", f'"$0" -m chaintag {command}', sys.executable],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status and "Traceback" not in done.stderr
    assert ("chaintag: error:" in done.stderr) == bool(status)
