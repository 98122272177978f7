import json

import pytest

from chaintag.cli.main import main
from chaintag.model.neural import family as neural
from tests.classical.toys import TAGGERS, train


@pytest.fixture
def files(tmp_path):
    """The baseline gets one "saw" of two wrong, and the unseen word."""
    (tmp_path / "train.txt").write_text("they P\nsaw V\na D\nsaw N\n\nthey P\nsaw V\n\nthey P\n\n" * 20)
    (tmp_path / "test.txt").write_text("they P\nsaw V\na D\nsaw N\n\nthey P\nsaw V\na D\nlog N\n\n" * 30)
    (tmp_path / "vectors.txt").write_text("they 1 2\nsaw 3 4\n")
    return ["compare", "--train", str(tmp_path / "train.txt"), "--test", str(tmp_path / "test.txt")]


def test_figures(files, capsys):
    assert main([*files, "--taggers", "baseline,hmm3", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    baseline, hmm3 = result["taggers"]
    assert (result["best"], result["metric"], result["split"]) == ("hmm3", "accuracy", "test")
    assert (hmm3["score"], hmm3["interval"]) == (1.0, None)
    assert baseline["score_interval"][0] < 0.75 < baseline["score_interval"][1] < hmm3["score_interval"][1]
    assert (baseline["score"], baseline["unknown_accuracy"]) == (0.75, 0.0)
    assert baseline["known_accuracy"] == pytest.approx(6 / 7)
    assert [baseline["difference"], *baseline["interval"]] == pytest.approx([-0.25] * 3)


def test_the_whole_ladder_runs_by_default(files, tmp_path, capsys, monkeypatch):
    jobs = []
    monkeypatch.setattr(neural, "train", lambda job: jobs.append(job) or train("baseline", job.train).model)
    assert main([*files, "--vectors", str(tmp_path / "vectors.txt"), "--epochs", "2"]) == 0
    rows = capsys.readouterr().out.splitlines()[1:7]
    assert [row.split()[0] for row in rows] == [*TAGGERS, "bilstm"]
    assert rows[0].split()[1] == "75.00" and rows[0].endswith("-25.00 (-25.00 to -25.00)")
    assert (jobs[0].settings["epochs"], jobs[0].vectors[0].words) == (2, ["they", "saw"])


def test_without_test_data_it_says_that_it_scores_dev(files, capsys):
    assert main([*files[:3], "--taggers", "hmm"]) == 0
    out, err = capsys.readouterr()
    assert "Scored on dev" in out and "No --test given" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--taggers hmm2", "Did you mean 'hmm'"),
        ("--taggers ,", "--taggers takes"),
        ("--taggers hmm --epochs 3", "takes --epochs"),
        ("--taggers crf --epochs 0", "at least 1"),
        ("--vectors missing.txt", "missing.txt"),
    ],
)
def test_mistakes_are_refused_before_any_training(files, capsys, options, message):
    assert main([*files, *options.split()]) == 2
    err = capsys.readouterr().err
    assert message in err and "Training" not in err
