import json
import os
import shutil

import pytest

import chaintag
from tests.runs.fakes import contents

TRAIN = "train --tagger baseline --train train.txt"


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


@pytest.mark.parametrize("name", ["saved", "saved/notes.txt", "saved/model.json", "saved.partial/notes.txt"])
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
        assert "copy" in message and (name in message or damage == "zeroed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "has model format 2"),
        ({"tagger": "bert"}, "unknown tagger"),
        ({"labels": None}, "labels must be a list"),
        ({"temperature": 0}, "temperature"),
        ({"files": []}, "list of files"),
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
