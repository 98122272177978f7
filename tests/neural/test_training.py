import logging
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.errors import ChaintagError
from chaintag.model.neural import family as neural
from chaintag.model.neural.settings import Architecture, Recipe
from chaintag.model.neural.training.epochs import EpochCallback
from chaintag.model.neural.training.recall import raise_recall
from tests.neural_setup import SAMPLE, TINY, python, sample, small_job


def arrays(tagger):
    return {
        name: variable.numpy()
        for name, variable in neural.with_weights(getattr(tagger, "model", tagger)).graph.arrays.items()
    }


def test_training_learns_and_keeps_the_best_epoch(tagger):
    scores = [row["dev_score"] for row in tagger.info.history]
    assert len(scores) == 4
    assert tagger.evaluate(SAMPLE / "dev.conll").f1 == max(scores) > 0.3


def test_an_interrupted_run_resumes_to_the_model_of_an_unbroken_one(
    tagger, run_options, tmp_path, monkeypatch
):
    def interrupt(self, batch, logs=None):
        if len(self.history) == 2 and batch == 20:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(EpochCallback, "on_train_batch_begin", interrupt)
        chaintag.train(output=tmp_path / "saved", **run_options)
    partial = chaintag.load(tmp_path / "saved.partial")
    assert partial.evaluate(SAMPLE / "dev.conll").f1 == max(
        row["dev_score"] for row in tagger.info.history[:2]
    )
    np.testing.assert_equal(arrays(chaintag.train(output=tmp_path / "saved", resume=True)), arrays(tagger))


def test_the_callers_keras_seed_and_the_runs_own_leave_each_other_alone():
    def drawn():
        return np.asarray(keras.initializers.RandomNormal()([3]))

    keras.utils.set_random_seed(5)
    expected, first = drawn(), arrays(neural.train(small_job(chars="none", context_units=0)))
    keras.utils.set_random_seed(5)
    np.testing.assert_equal(arrays(neural.train(small_job(chars="none", context_units=0))), first)
    np.testing.assert_equal(drawn(), expected)


def test_a_student_keeps_the_epoch_that_ends_on_gold_data(monkeypatch):
    scores, seen = iter([0.9, 0.1]), []

    def scripted(tagger, corpus):
        seen.append(arrays(tagger))
        return type("Scores", (), {"main": next(scores)})

    monkeypatch.setattr("chaintag.model.neural.training.loop.score_corpus", scripted)
    job = small_job(epochs=2, chars="none", context_units=0, raise_recall=False)
    job.pseudo_labelled, job.dev = sample("test"), sample("dev")
    np.testing.assert_equal(arrays(neural.train(job)), seen[1])
    assert (seen[0]["scores/bias"] != seen[1]["scores/bias"]).any()


def test_training_stops_early_and_goes_back_to_the_best_weights(monkeypatch, tmp_path):
    scores, seen = iter([0.2, 0.5, 0.4, 0.3, 0.9]), []

    def scripted(tagger, corpus):
        seen.append(arrays(tagger))
        return type("Scores", (), {"main": next(scores)})

    monkeypatch.setattr("chaintag.model.neural.training.loop.score_corpus", scripted)
    job = small_job(epochs=9, patience=2, chars="none", context_units=0, raise_recall=False)
    job.checkpoints, job.dev = tmp_path, sample("dev")
    np.testing.assert_equal(arrays(neural.train(job)), seen[1])
    assert len(seen) == 4 and (seen[1]["scores/bias"] != seen[3]["scores/bias"]).any()
    np.testing.assert_equal(arrays(neural.train(job)), seen[1])  # a finished state is not trained further
    (tmp_path / "state.npz").write_bytes(b"PK\x03\x04 cut")
    with pytest.raises(ChaintagError, match="without --resume"):
        neural.train(job)


@pytest.mark.parametrize(
    ("later", "bonus", "lowered"),
    [
        ([0.4, 0.4], 0, 0),
        ([0.502, 0.502], 0, 0),
        ([0.55, 0.6, 0.58, 0.59], 1, 0),
        ([0.55, 0.5, 0.6, 0.6], 0.5, 0.5),
    ],
)
def test_entities_are_favoured_only_while_dev_clearly_gains(later, bonus, lowered):
    bias = tf.Variable([1.0, 2.0, 3.0, 4.0])
    raise_recall(bias, ["B-X", "O", "I-X", "S-X"], 0.5, iter(later).__next__)
    assert bias.numpy().tolist() == [1 + bonus, 2 - lowered, 3, 4 + bonus]


def test_a_lower_score_of_o_reaches_the_model(monkeypatch):
    scores, seen = iter([0.2, 0.1, 0.3, 0.1]), []

    def scripted(tagger, corpus):
        seen.append(arrays(tagger)["scores/bias"])
        return type("Scores", (), {"main": next(scores)})

    monkeypatch.setattr("chaintag.model.neural.training.loop.score_corpus", scripted)
    job = small_job(chars="none", context_units=0)
    job.dev = sample("dev")  # large enough to choose on
    tagger = neural.train(job)
    moved = dict(zip(tagger.states, seen[0] - arrays(tagger)["scores/bias"], strict=True))
    assert moved.pop("O") == pytest.approx(0.5) and not any(moved.values())


def test_init_from_adds_labels_words_and_characters_and_keeps_the_old(model_folder, tagger, tmp_path):
    places = ("Paris", "Rome", "Oslo", "Bern", "Lima")
    new = [(["Жук", "ate", "ёжик", "in", at], ["B-ANIMAL", "O", "B-ANIMAL", "O", "B-LOC"]) for at in places]
    old = shutil.copytree(model_folder, tmp_path / "old")
    tuned = chaintag.train(
        new, dev=new, init_from=old, output=tmp_path / "new", epochs=1, learning_rate=0.0, raise_recall=False
    )
    assert set(tuned.info.labels) == {*tagger.info.labels, "B-ANIMAL", "I-ANIMAL"}
    for name, added in (("keys/learned", 2), ("keys/characters", 5)):
        assert len(arrays(tuned)[name]) >= len(arrays(tagger)[name]) + added
    documents = [*sample("test").token_documents(), [new[0][0]]]
    before, after = (neural.with_weights(each.model)._decode(documents)[1] for each in (tagger, tuned))
    np.testing.assert_allclose(after[:, : before.shape[1]], before, atol=1e-5)


def test_every_output_weight_of_a_kept_tag_is_frozen(tagger):
    """The document context scores tags too. Which entries are a kept tag's is told by the old shapes."""
    new = Corpus([[Sentence(["Rex", "ate", "Rex"], ["B-ANIMAL", "O", "B-ANIMAL"])] * 2] * 3, "iob2")
    job = small_job(new, raise_recall=False)
    job.settings = neural.resolve_settings("bilstm", {"epochs": 2}, base=tagger.info.settings)
    job.init_from, job.kept_types = tagger.model, frozenset({"PER", "LOC", "ORG"})
    before, after = arrays(tagger), arrays(neural.train(job))
    by_tag = [name for name in before if before[name].shape != after[name].shape and "scores" in name]
    assert len(by_tag) == 4
    for name in (*by_tag, "decoder/begin", "decoder/transitions", "decoder/end"):
        kept = tuple(map(slice, before[name].shape))
        np.testing.assert_array_equal(after[name][kept], before[name], err_msg=name)
        assert np.ptp(after[name][..., before[name].shape[-1] :]) > 0, name  # the new tags' were trained
    assert (after["encoder/forward/kernel"] != before["encoder/forward/kernel"]).any()


def test_plain_tags_without_documents_train_quietly_from_the_command_line(tmp_path):
    lines = [
        " ".join(f"{token}/{'CAP' if token.istitle() else 'LOW'}" for token in each.tokens)
        for each in sample("dev").sentences
    ]
    (tmp_path / "train.txt").write_text("\n".join(lines), "utf-8")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in TINY.items()]
    done = python(
        "train.py",
        "--train",
        tmp_path / "train.txt",
        "--vectors=none",
        "--epochs=5",
        "--output",
        tmp_path / "saved",
        *flags,
    )
    assert "Training on the CPU" in done.stderr and "dev accuracy" in done.stderr
    assert not any(noise in done.stderr.lower() for noise in ("warning", "cuda", "onednn", ".cc:"))
    tagger = chaintag.load(tmp_path / "saved")
    assert not tagger.model.uses_context
    assert tagger.tag([["Quentin", "hums"]]) == [["CAP", "LOW"]]


def test_tensorboard_gets_each_epoch(tmp_path, caplog):
    pytest.importorskip("tensorboard")
    job = small_job(Corpus([[Sentence(["a"], ["X"])]], "plain"), epochs=2, chars="none")
    job.tensorboard = tmp_path
    with caplog.at_level(logging.INFO, "chaintag"):
        neural.train(job)
    events = [
        event for path in tmp_path.iterdir() for event in tf.compat.v1.train.summary_iterator(str(path))
    ]
    logged = [(event.step, value.tag) for event in events for value in event.summary.value]
    assert logged == [(1, "loss"), (1, "dev_score"), (2, "loss"), (2, "dev_score")]


def test_the_schedule_fits_the_corpus():
    small, large = (
        Recipe().fitted_to(sentences, 15 * sentences, Architecture()) for sentences in (300, 70_000)
    )
    assert small.epochs > large.epochs and small.batch_size < large.batch_size
    assert (
        0 < small.recase < large.recase
        and Recipe(recase=0.0).fitted_to(300, 4500, Architecture()).recase == 0
    )
    assert Recipe(epochs=3).fitted_to(300, 4500, Architecture()).epochs == 3


def test_impossible_settings_are_refused(tagger):
    with pytest.raises(ChaintagError, match="cannot change"):
        neural.resolve_settings("bilstm", {"units": 7}, base=tagger.info.settings)
    if not tf.config.list_physical_devices("GPU"):
        with pytest.raises(ChaintagError, match="no GPU"):
            neural.train(small_job(device="gpu"))
