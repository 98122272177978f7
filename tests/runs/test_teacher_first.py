"""The one command that trains a teacher and then its student."""

import shutil

import pytest

import chaintag
from chaintag.model.distillation import teachers
from tests.runs.fakes import contents, write_plain_text

pytest.importorskip("transformers")


@pytest.fixture
def both(workspace):
    write_plain_text(workspace / "plain.jsonl")
    (workspace / "encoder").mkdir()
    (workspace / "encoder/config.json").write_text("{}")  # the fake family never opens it
    data = "--train train.txt --test test.txt --unlabelled plain.jsonl --vectors vectors.txt"
    return f"train {data} --transformer encoder"


def press_ctrl_c(*arguments):
    raise KeyboardInterrupt


def stop_at(fake, job_number, epoch):
    def after_epoch(job):
        fake.stop_after = epoch if len(fake.jobs) == job_number else None

    fake.after_epoch = after_epoch


def test_the_student_takes_the_options_and_the_teacher_its_defaults(cli, fake, both):
    out = cli(f"{both} --preset fast --epochs 2 --seed 5 --device cpu").out
    teacher, student = (chaintag.load(name).info for name in ("saved.teacher", "saved"))
    assert teacher.settings["transformer"] and not student.settings["transformer"]
    assert [(info.settings["preset"], len(info.history)) for info in (teacher, student)] == [
        ("default", 3),
        ("fast", 2),
    ]
    assert [(job.seed, job.settings["device"], len(job.vectors)) for job in fake.jobs] == [(5, "cpu", 1)] * 2
    assert fake.jobs[0].dev.documents == fake.jobs[1].dev.documents
    assert f"teacher test  F1 {100 * teacher.scores['test']['f1']:.2f}" in out and "\ntest  F1" in out


def test_a_classical_student_leaves_the_neural_options_to_the_teacher(cli, fake, both):
    cli(f"{both} --tagger hmm --device cpu")
    assert [len(job.vectors) for job in fake.jobs] == [1] and chaintag.load("saved").info.tagger == "hmm"


def test_resume_takes_up_each_phase(cli, fake, both, workspace, monkeypatch):
    stop_at(fake, job_number=1, epoch=2)
    err = cli(both, status=130).err
    assert err.count("To go on") == 1 and "--resume --output saved\n" in err
    with monkeypatch.context() as patch:
        patch.setattr(teachers, "best_tags", press_ctrl_c)
        cli("train --resume", status=130)
    stop_at(fake, job_number=3, epoch=1)
    cli("train --resume", status=130)
    cli("train --resume")
    assert fake.epochs_run == [1, 2, 3, 1, 2, 3]
    assert sorted(path.name for path in workspace.glob("*saved*")) == ["saved", "saved.teacher"]
    resumed = {name: contents(workspace / name) for name in ("saved", "saved.teacher")}
    cli(f"{both} --overwrite --transformer {workspace / 'encoder'}")
    assert resumed == {name: contents(workspace / name) for name in resumed}


def test_the_teacher_of_an_earlier_run_is_not_taken_for_this_ones(cli, fake, both):
    cli(both)
    stop_at(fake, job_number=3, epoch=1)
    cli(f"{both} --seed 2", status=130)
    cli("train --resume")
    assert [chaintag.load(name).info.seed for name in ("saved.teacher.1", "saved.teacher")] == [1, 2]


def test_resume_is_refused_once_the_teacher_is_gone(cli, refused, fake, both):
    stop_at(fake, job_number=2, epoch=1)
    cli(both, status=130)
    shutil.rmtree("saved.teacher")
    assert "no longer in saved.teacher/" in refused("train --resume")


def test_mistakes_come_before_the_teacher_is_trained(refused, fake, both, workspace):
    (workspace / "blank.txt").touch()
    assert "holds no text" in refused(both.replace("plain.jsonl", "blank.txt"))
    assert "--epochs" in refused(f"{both} --epochs 0")
    assert "one model at a time" in refused(f"{both} --distribute")
    (workspace / "saved.teacher").mkdir()
    (workspace / "saved.teacher/notes.txt").touch()
    assert "saved.teacher exists" in refused(both)
    assert fake.jobs == []
