import json
import os
import shutil
import stat
from pathlib import Path

import pytest

import chaintag
from chaintag.model.saving import storage
from chaintag.model.training.output import OutputFolder
from tests.runs.fakes import contents

TRAIN = "train --tagger baseline --train train.txt"
NEURAL = "train --train train.txt --vectors none"
RELEASED = Path(__file__).parents[1] / "released/format1"


def folders(workspace):
    return sorted(path.name for path in workspace.glob("*saved*"))


def test_earlier_models_move_aside_in_order(cli, workspace):
    for seed in (1, 2, 3):
        err = cli(f"{TRAIN} --seed {seed} --output saved/").err
    assert "Moved the model that was in saved/ to saved.2/" in err
    assert {name: chaintag.load(name).info.seed for name in folders(workspace)} == {
        "saved": 3,
        "saved.1": 1,
        "saved.2": 2,
    }
    shutil.rmtree("saved.1")
    cli(f"{TRAIN} --seed 4")
    cli(f"{TRAIN} --seed 5 --overwrite")
    assert folders(workspace) == ["saved", "saved.2", "saved.3"] and chaintag.load("saved").info.seed == 5


def test_an_empty_folder_is_taken_and_a_link_is_followed(cli, workspace):
    (workspace / "real").mkdir()
    (workspace / "saved").symlink_to("real")
    cli(TRAIN)
    cli(f"{TRAIN} --seed 2")
    assert (workspace / "saved").is_symlink()
    assert (chaintag.load("saved").info.seed, chaintag.load("real.1").info.seed) == (2, 1)


@pytest.mark.parametrize(
    "name",
    ["saved", "saved/notes.txt", "saved/model.json", "saved.partial/notes.txt", "saved.partial/run.json"],
)
def test_what_is_no_model_is_refused_and_untouched(refused, fake, workspace, name):
    (workspace / name).parent.mkdir(exist_ok=True)
    (workspace / name).write_text('{"format": "layers-model"}')
    before = contents(workspace)
    assert "another --output" in refused("train --train train.txt --vectors none --overwrite")
    assert contents(workspace) == before and fake.jobs == []


@pytest.mark.parametrize("output", [".", "..", "/", "saved.partial", "train.txt/saved"])
def test_an_output_that_cannot_be_replaced_is_refused(refused, fake, output):
    refused(f"train --train train.txt --vectors none --output {output}")
    assert fake.jobs == []


def test_data_inside_the_output_is_refused(cli, refused):
    cli(TRAIN)
    shutil.copy("dev.txt", "saved/dev.txt")
    assert "lies inside saved/" in refused(f"{TRAIN} --dev saved/dev.txt --overwrite")


def test_files_that_appear_during_training_are_never_dropped(cli, fake, workspace):
    def add_notes(job):
        (workspace / "saved").mkdir()
        (workspace / "saved/notes.txt").write_text("mine")

    fake.after_epoch = add_notes
    cli("train --train train.txt --vectors none --epochs 1 --overwrite")
    assert (workspace / "saved.1/notes.txt").read_text() == "mine"


def test_the_sample_replaces_only_a_model_of_the_sample(cli, refused):
    cli("train --tagger baseline")
    cli("train --tagger baseline")
    cli(TRAIN)
    assert "your own data" in refused("train --tagger baseline --overwrite")


def test_a_second_run_into_the_same_folder_is_refused(cli, fake, workspace):
    def rival(job):
        for options in ({"train": "train.txt", "tagger": "baseline"}, {"resume": True}):
            with pytest.raises(chaintag.ChaintagError, match="Another run is training into saved"):
                chaintag.train(**options, output=workspace / "saved")
        assert (job.checkpoints / "state.json").exists()

    fake.after_epoch = rival
    cli("train --train train.txt --vectors none --epochs 2")
    assert fake.epochs_run == [1, 2] and folders(workspace) == ["saved"]


@pytest.mark.parametrize("damage", ["removed", "cut", "zeroed"])
def test_every_damaged_file_gives_a_message(cli, refused, workspace, damage):
    cli(TRAIN)
    for name, content in contents(workspace / "saved").items():
        if name == "history.csv":
            continue
        shutil.copytree("saved", "copy", dirs_exist_ok=True)
        path = workspace / "copy" / name
        if damage == "removed":
            path.unlink()
        else:
            path.write_bytes(content[: len(content) // 2] if damage == "cut" else bytes(len(content)))
        message = refused("evaluate --model copy")
        assert "copy" in message and name in message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "has model format 99"),
        ({"tagger": "bert"}, "unknown tagger"),
        ({"labels": None}, "labels must be a list"),
        ({"temperature": 0}, "temperature"),
        ({"files": []}, "list of files"),
        ({"labels": ["O", "B-LOB", "B-PER"]}, "model.json has changed"),
        ({"checksums": {"../train.txt": 0}}, "list of checksums"),
        ({"data": {"train": 1, "dev": 1}}, "damaged"),
    ],
)
def test_an_edited_description_is_refused(cli, refused, workspace, change, message):
    cli(TRAIN)
    path = workspace / "saved/model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert message in refused("evaluate --model saved")


@pytest.mark.parametrize(
    ("folder", "message"),
    [("missing", "no model folder"), ("train.txt", "is a file"), (".", "no model.json")],
)
def test_loading_what_is_no_model(folder, message):
    with pytest.raises(chaintag.ChaintagError, match=message):
        chaintag.load(folder)


def test_a_model_folder_is_as_readable_as_any_new_folder(cli, workspace):
    cli(TRAIN)
    os.mkdir("plain")
    assert os.stat("saved").st_mode == os.stat("plain").st_mode


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_overwrite_removes_a_released_model_and_keeps_the_users_files(cli, workspace):
    cli(f"{TRAIN} --output fresh")
    saved = shutil.copytree(RELEASED / "bilstm", workspace / "saved")
    mine = {"notes.txt": b"1", "labels/batch/a.conll": b"2", ".git/HEAD": b"3"}
    in_the_way = {"vocabulary.json": b"4", "variables/why.txt": b"5"}
    put(saved, mine | in_the_way)
    (saved / "link").symlink_to(workspace / "fresh")
    err = cli(f"{TRAIN} --overwrite").err
    assert contents(saved) == contents(workspace / "fresh") | mine and (saved / "link").is_symlink()
    assert contents(workspace / "saved.1") == in_the_way and "vocabulary.json in saved.1/" in err


def test_the_users_files_in_an_unfinished_run_outlive_it(cli, fake, workspace):
    cli(f"{NEURAL} --output fresh")
    mine = {"notes.txt": b"1", "plots/loss.png": b"2", "history.csv": b"3"}
    fake.stop_after, fake.after_epoch = 1, lambda job: put(workspace / "saved.partial", mine)
    cli(NEURAL, status=130)
    fake.stop_after, fake.after_epoch = 2, lambda job: None
    cli("train --resume", status=130)
    cli("train --resume")
    mine["history.csv.1"] = mine.pop("history.csv")
    assert contents(workspace / "saved") == contents(workspace / "fresh") | mine
    assert folders(workspace) == ["saved"]


def test_another_programs_run_that_looks_like_ours_is_not_deleted(cli, workspace):
    put(workspace / "saved.partial", {"run.json": b"{}"})
    (workspace / "saved.partial/checkpoints").mkdir()
    cli(TRAIN)
    assert contents(workspace / "saved.partial.1") == {"run.json": b"{}"}


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
@pytest.mark.parametrize("mode", [0o700, 0o2750])
def test_a_private_folder_stays_private_throughout(cli, fake, workspace, monkeypatch, mode):
    cli(TRAIN)
    os.chmod("saved", mode)
    os.chmod("saved/seen.key", 0o600)
    modes, write = [], storage.write

    def look(*_):
        modes.extend(stat.S_IMODE(path.stat().st_mode) for path in workspace.glob("*saved*") if path.is_dir())

    fake.after_epoch, fake.stop_after = look, 1
    monkeypatch.setattr(storage, "write", lambda *arguments: (look(), write(*arguments)))
    cli(NEURAL, status=130)
    cli("train --resume")
    OutputFolder("saved").beside(".teacher").publish(storage.load("saved"), overwrite=False)
    look()
    assert len(modes) > 12 and not any(found & ~mode for found in modes)
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("saved", "saved/seen.key")] == [mode, 0o600]


def test_one_flipped_bit_in_any_file_is_found(cli, workspace):
    cli(f"{TRAIN} --output runs[1]/saved")
    folder = workspace / "runs[1]/saved"
    for name, content in contents(folder).items():
        if name != "history.csv":
            at = content.index(b"B-LOC") + 4 if b"B-LOC" in content else len(content) // 2
            (folder / name).write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
            with pytest.raises(chaintag.ChaintagError, match=f"{name} has changed"):
                chaintag.load(folder)
            (folder / name).write_bytes(content)
    assert chaintag.load(folder).tag([["Oslo"]]) == [["B-LOC"]]


def test_only_evaluation_parses_the_seen_words(workspace):
    folder = shutil.copytree(RELEASED / "baseline", workspace / "old")
    (folder / "seen.json").write_bytes(bytes((folder / "seen.json").stat().st_size))
    tagger = chaintag.load(folder)
    assert tagger.tag([["the"]]) == [["O"]]
    with pytest.raises(chaintag.ChaintagError, match=r"seen\.json is malformed"):
        tagger.evaluate("test.txt")
