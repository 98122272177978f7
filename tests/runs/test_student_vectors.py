"""Which runs get a subword table, and which are told of one."""

import json
import shutil
from types import SimpleNamespace

import pytest

import chaintag
from chaintag.errors import ChaintagError
from chaintag.glove import hub_files, load_vectors
from chaintag.model.distillation.config import parse_options
from chaintag.model.transformer import loading
from tests.runs.fakes import write_plain_text
from tests.subword_setup import subword_model

DISTIL = "train --train train.txt --unlabelled plain.jsonl"


@pytest.fixture(autouse=True)
def encoder(workspace, monkeypatch):
    monkeypatch.setattr(loading, "require_extra", lambda needer: None)  # the fake family needs no PyTorch
    write_plain_text(workspace / "plain.jsonl")
    return subword_model(workspace / "encoder")


def names(job):
    return [each.name for each in job.vectors]


@pytest.mark.parametrize(
    "options, of_teacher, of_student, word_vectors",
    [
        ("--vectors vectors.txt", ["vectors"], ["vectors", "encoder"], "frozen"),
        ("--vectors none", [], ["encoder"], "both"),
        ("--vectors none --word-vectors frozen", [], ["encoder"], "frozen"),
        ("--vectors none --word-vectors learned", [], [], "learned"),
        ("--vectors encoder", ["encoder"], ["encoder"], "frozen"),
    ],
)
def test_a_student_gets_its_encoders_table(cli, fake, options, of_teacher, of_student, word_vectors):
    cli(f"{DISTIL} --transformer encoder {options}")
    assert list(map(names, fake.jobs)) == [of_teacher, of_student]
    assert fake.jobs[1].settings["word_vectors"] == word_vectors
    assert len(chaintag.load("saved").info.vectors) == len(of_student)


def test_a_saved_teacher_gives_the_table_of_its_own_copy_and_fine_tuning_keeps_it(cli, fake, encoder):
    cli("train --train train.txt --vectors none --transformer encoder --output wise")
    shutil.move(encoder, "wise/transformer")
    cli(f"{DISTIL} --teacher wise --vectors vectors.txt")
    cli(f"{DISTIL} --teacher wise --vectors vectors.txt --init-from saved --output tuned")
    assert list(map(names, fake.jobs[1:])) == [["vectors", "encoder"], []]
    assert chaintag.load("tuned").info.vectors == ["vectors.txt", "encoder"]


def test_a_loaded_tagger_gives_its_table_too(fake, encoder):
    teacher = chaintag.train("train.txt", vectors="none", transformer="encoder", output="wise")
    teacher.model.encoder = SimpleNamespace(name=encoder)
    chaintag.train("train.txt", vectors="none", teacher=teacher, unlabelled="plain.jsonl")
    assert names(fake.jobs[1]) == ["encoder"]


def test_a_model_that_was_fetched_once_needs_no_network(workspace, monkeypatch):
    model = workspace / "hub/models--owner--model"
    (model / "refs").mkdir(parents=True)
    (model / "refs/main").write_text("a" * 40)
    snapshot = subword_model(model / "snapshots" / ("a" * 40), "wordpiece")
    vocabulary = json.loads((snapshot / "tokenizer.json").read_text())["model"]["vocab"]
    (snapshot / "tokenizer.json").unlink()
    (snapshot / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    (snapshot / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(workspace / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load_vectors("owner/model").split("Parisian") == ["\u2581Paris", "ian"]


@pytest.mark.parametrize(
    "teacher, has_table", [("dslim/bert-base-NER", True), ("encoder", True), ("spacy:x", False), (len, False)]
)
def test_a_classifier_is_its_own_encoder(teacher, has_table):
    config = parse_options({"teacher": teacher, "unlabelled": "plain.jsonl"}).model.config
    assert (config.encoder and config.encoder.source) == (teacher if has_table else None)


def test_the_run_goes_on_without_a_table_that_cannot_be_read(cli, fake, encoder, refused):
    (encoder / "model.safetensors").unlink()
    err = cli(f"{DISTIL} --transformer encoder --vectors vectors.txt").err
    assert "no model.safetensors. The student goes without it." in err and names(fake.jobs[1]) == ["vectors"]
    assert "no model.safetensors" in refused("train --train train.txt --vectors encoder")


def test_a_name_on_the_hub_stays_a_name_in_a_config_file_and_on_resuming(cli, fake, workspace, monkeypatch):
    def download(self, file):
        if self.name != "owner/model":
            raise ChaintagError(f"asked for {self.name}")
        return workspace / "encoder" / file

    monkeypatch.setattr(hub_files.ModelFiles, "_download", download)
    (workspace / "run.toml").write_text("train = 'train.txt'\nvectors = 'owner/model'\n")
    fake.stop_after = 1
    cli("train --config run.toml", status=130)
    fake.stop_after = None
    cli("train --resume")
    assert list(map(names, fake.jobs)) == [["model"]] * 2
    for path in ("absent/own.vec", "encoder/absent", "./absent"):  # a mistyped path is not sent to the hub
        assert "no vector file" in cli(f"train --train train.txt --vectors {path}", status=2).err


def test_text_that_the_vectors_hardly_cover_names_the_option(cli, fake, workspace):
    hint, train = "--vectors FacebookAI/xlm-roberta-base", "train --train train.txt --overwrite --vectors"
    words = {line.split()[0] for line in (workspace / "train.txt").read_text().splitlines() if line}
    (workspace / "all.txt").write_text("".join(f"{word} 1 2\n" for word in words))
    assert hint in cli(f"{train} vectors.txt").err
    assert hint not in cli(f"{train} all.txt").err + cli(f"{train} vectors.txt --vectors encoder").err
