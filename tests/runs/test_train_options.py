import json
import logging
from pathlib import Path

import pytest

import chaintag
from chaintag.model.core.families import TAGGERS
from chaintag.model.training import config, data
from tests.runs.fakes import sentences, write_corpus

TRAIN = "train --train train.txt --vectors none"


@pytest.mark.parametrize("tagger", [name for name in TAGGERS if name != "bilstm"])
def test_train_then_evaluate_gives_the_same_scores(cli, tagger):
    out = cli(f"train --train train.txt --test test.txt --tagger {tagger}").out
    info = chaintag.load("saved").info
    assert (info.tagger, list(info.scores)) == (tagger, ["dev", "test"])
    assert f"test  F1 {100 * info.scores['test']['f1']:.2f}" in out
    evaluated = json.loads(cli("evaluate --model saved --json").out)
    for name in ("f1", "precision", "recall", "accuracy", "sentences"):
        assert info.scores["test"][name] == evaluated[name]


def test_flags_config_and_keywords_agree(cli, fake, workspace):
    (workspace / "run.toml").write_text(
        "train = 'train.txt'\nvectors = 'none'\nepochs = 2\nlearning-rate = 0.01\ncasing = false\nseed = 4\n"
    )
    cli(f"{TRAIN} --epochs 2 --learning-rate 0.01 --no-casing --seed 4")
    cli("train --config run.toml")
    chaintag.train(Path("train.txt"), vectors="none", epochs=2, learning_rate=0.01, casing=False, seed=4)
    first, *others = ((job.settings, job.seed, job.dev.documents) for job in fake.jobs)
    assert others == [first, first]
    assert {"epochs": 2, "learning_rate": 0.01, "casing": False}.items() <= first[0].items()


def test_flags_override_a_config_whose_paths_count_from_its_folder(cli, fake, workspace):
    (workspace / "project").mkdir()
    (workspace / "project/data.txt").write_text("Zoë B-PER\n\n" * 12, encoding="utf-8")
    (workspace / "project/own.vec").write_text("zoë 1 2 3\n", encoding="utf-8")
    lines = ["train='data.txt'", "vectors=['own.vec']", "output='out'", "epochs=5", "encoding='latin-1'"]
    (workspace / "project/run.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    cli("train --config project/run.toml --epochs 1 --encoding utf-8")
    job = fake.jobs[0]
    assert (job.settings["epochs"], job.train.sentences[0].tokens) == (1, ["Zoë"])
    assert job.vectors[0].words == ["zoë"] and (workspace / "project/out/model.json").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "run.toml: There is no option 'epoch'. Did you mean 'epochs'?"),
        ("epochs = '3'", "--epochs must be a whole number"),
        ("epochs = 3\nepochs: 4", "line 2"),
        ("[train]\nepochs = 3", "Remove the line [train]"),
        ("train = ['a', 'b']", "one file or folder"),
        ("vectors = 3", "--vectors takes"),
        ("column = 1.5", "--column must be"),
        pytest.param("vectors = " + "[" * 5000 + "]" * 5000, "inside one another", id="deep-lists"),
        pytest.param("labels = " + "[" * 100 + "]" * 100, "inside one another", id="nested-lists"),
        pytest.param("a = " + "{a = " * 5000 + "1" + "}" * 5000, "inside one another", id="deep-tables"),
        pytest.param("epochs = " + "9" * 5000, "thousands of digits", id="long-number"),
        ("batch-size = 1\nbatch_size = 2", "twice"),
    ],
)
def test_a_bad_config_is_refused(refused, fake, workspace, text, message):
    (workspace / "run.toml").write_text(text)
    assert message in refused("train --config run.toml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--train train.txt --tagger hmm --epochs 3", "The hmm tagger takes no --epochs"),
        ("--train train.txt --beam-width 3", "give --tagger hmm or hmm3"),
        ("--train train.txt --tagger hmm --vectors vectors.txt", "takes no --vectors"),
        ("--train train.txt --tagger hmm --tensorboard", "takes no --tensorboard"),
        ("--train train.txt --vectors none --vectors vectors.txt", "one or the other"),
        ("--train train.txt --vectors vectors.txt --word-vectors learned", "uses no vector file"),
        ("--train train.txt --dataset wnut17", "Give one of them"),
        ("--train - --dev -", "stdin"),
        ("--train ''", "--train is empty"),
        ("--train train.txt --seed -1", "at least 0"),
        ("--test test.txt", "Give --train"),
        ("--init-from saved", "Give --train"),
        ("--config missing.toml", "no such file"),
    ],
)
def test_options_that_would_do_nothing_or_clash_are_refused(refused, fake, options, message):
    assert message in refused(f"train {options}")
    assert fake.jobs == []


def test_the_sample_run(cli, fake):
    result = cli("train")
    assert fake.jobs[0].vectors == [] and "learned from nothing" in result.err
    tokens, tags = (line.split() for line in result.out.strip().splitlines()[-2:])
    assert tags == chaintag.load("saved").tag([tokens])[0]
    assert "chaintag train --train" in result.err
    assert "the built-in sample" in cli("evaluate --model saved").err


def test_vectors_default_to_glove_and_their_coverage_is_shown(cli, fake, monkeypatch):
    asked, load_vectors = [], data.load_vectors
    monkeypatch.setattr(data, "load_vectors", lambda name: asked.append(name) or load_vectors("vectors.txt"))
    err = cli("train --train train.txt --dev dev.txt").err
    assert "covers 30.0% of the tokens" in err  # every "saw" and every fifth name, of four words a sentence
    cli("train --train train.txt --word-vectors learned")
    cli("train --train train.txt --vectors a --vectors b")
    assert asked == ["glove.6B.100d", "a", "b"]
    assert [len(job.vectors) for job in fake.jobs] == [1, 0, 2]


def test_without_a_network_the_message_names_the_ways_on(refused, fake, workspace):
    message = refused("train --train train.txt")
    assert "--vectors PATH" in message and "--vectors none" in message
    assert not list(workspace.glob("*saved*"))


def test_the_history_is_written(cli, fake, workspace):
    cli(f"{TRAIN} --epochs 2")
    rows = (workspace / "saved/history.csv").read_text().splitlines()
    assert rows == ["epoch,loss,dev_score,seconds", "1,1.0,0.5,0.0", "2,0.5,0.5,0.0"]


def test_a_dataset_gives_the_splits_that_the_user_leaves_out(cli, monkeypatch, workspace):
    paths = {name: workspace / f"{name}.txt" for name in ("train", "dev", "test")}
    monkeypatch.setattr("chaintag.data_utils.datasets.fetch_dataset", {"wnut17": paths}.get)
    write_corpus(workspace / "own.txt", sentences(3))
    cli("train --dataset wnut17 --test own.txt --tagger baseline")
    scores = chaintag.load("saved").info.scores
    assert (scores["dev"]["sentences"], scores["test"]["sentences"]) == (8, 3)


def test_the_tagset_and_the_tokenizer_are_remembered(cli, workspace):
    write_corpus(workspace / "penn.txt", [(["The", "dogs", "bark"], ["DT", "NNS", "VBP"])] * 10)
    cli("train --train penn.txt --tagger baseline --tagset universal --tokenizer whitespace")
    tagger = chaintag.load("saved")
    assert (sorted(tagger.info.labels), tagger.info.tokenizer) == (["DET", "NOUN", "VERB"], "whitespace")
    assert json.loads(cli("evaluate --model saved --json").out)["accuracy"] == 1


def test_raw_text_is_cut_as_train_is_and_scored_so(cli, workspace):
    for name, words in {"whole": ["Jean-Luc"], "parts": ["Jean", "-", "Luc"]}.items():
        tags = ["B-PER", *["I-PER"] * (len(words) - 1), "O", "O"]
        write_corpus(
            workspace / "names.txt",
            [([*words[:-1], words[-1] + "a" * n, "saw", "it"], tags) for n in range(20)],
        )
        data = "--train names.txt --dev names.txt"
        result = cli(f"train {data} --tagger baseline --output {name}")
        assert "Raw text will be tokenized" in result.err and "typed out as raw text: F1 100.00" in result.out
        assert chaintag.load(name).tag_text("Jean-Luc saw")[0].tokens == [*words, "saw"]


def test_init_from_needs_only_the_model_folder(cli, refused, fake, workspace):
    cli("train --train train.txt --vectors vectors.txt --units 7 --tokenizer whitespace")
    (workspace / "vectors.txt").unlink()
    write_corpus(workspace / "new.txt", [(["Nokia"], ["B-ORG"])] * 10)
    err = cli("train --train new.txt --test test.txt --init-from saved").err
    job, tagger = fake.jobs[-1], chaintag.load("saved")
    assert (job.vectors, job.settings["units"], job.init_from.info.tagger) == ([], 7, "bilstm")
    assert {"Nokia", "Ada"} <= tagger.model.seen.words and "count as errors" not in err
    assert (tagger.info.tokenizer, tagger.info.vectors) == ("whitespace", ["vectors.txt"])
    assert "keeps its own" in refused("train --train new.txt --init-from saved --vectors other.txt")
    assert "is a bilstm tagger" in refused("train --train new.txt --init-from saved --tagger hmm")
    write_corpus(workspace / "plain.txt", [(["runs"], ["VERB"])] * 10)
    assert "plain tags in the train data" in refused("train --train plain.txt --init-from saved")


def test_init_from_takes_the_tagger_and_its_settings_from_the_model(cli):
    cli("train --train train.txt --tagger hmm --decoder beam")
    cli("train --train dev.txt --init-from saved --output tuned")
    info = chaintag.load("tuned").info
    assert (info.tagger, info.settings["decoder"]) == ("hmm", "beam")


def test_tensorboard(cli, refused, fake, monkeypatch, workspace):
    monkeypatch.setattr(config, "find_spec", lambda name: None)
    assert ".[tensorboard]" in refused(f"{TRAIN} --tensorboard")
    monkeypatch.setattr(config, "find_spec", lambda name: True)
    cli(f"{TRAIN} --tensorboard logs")
    fake.stop_after = 1
    cli(f"{TRAIN} --tensorboard", status=130)
    cli("train --resume")
    named, default, resumed = (job.tensorboard for job in fake.jobs)
    assert (named, default.parent, resumed) == (Path("logs"), workspace / "saved.logs", default)


def test_python_takes_sentences_and_can_be_silenced(capsys):
    tagger = chaintag.train(iter(sentences(20)), tagger="baseline", output=Path("a/b"))
    assert "Saved the model in a/b/" in capsys.readouterr().err
    assert tagger.tag([["Ada", "saw"]]) == chaintag.load("a/b").tag([["Ada", "saw"]]) == [["B-PER", "O"]]
    logging.getLogger("chaintag").setLevel(logging.WARNING)
    try:
        chaintag.train(sentences(20), tagger="baseline")
    finally:
        logging.getLogger("chaintag").setLevel(logging.NOTSET)
    assert capsys.readouterr() == ("", "")
    with pytest.raises(chaintag.ChaintagError, match="Did you mean 'epochs'"):
        chaintag.train(sentences(20), epoch=3)


def test_the_manuals_python_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    code = page.split("```python\n")[1].split("```")[0]
    exec(code, {})
    promised = [line.split("  # ")[1] for line in code.splitlines() if line.startswith("print(")]
    assert capsys.readouterr().out.splitlines() == promised
