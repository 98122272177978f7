import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.model.evaluation import evaluate_predictions
from chaintag.model.evaluation.caveats import overlap_note
from chaintag.model.saving import storage
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training.holding_out import hold_out, part_of
from chaintag.model.training.released_splits import format_1_dev, format_2_dev
from chaintag.model.training.splits import recorded_split
from tests.runs.fakes import sentences, stories, write_corpus

TRAIN = "train --tagger baseline --train train.txt"


def corpus_of(sizes):
    """Each sentence's tokens name its document and its place there."""
    documents = [[Sentence([f"{d}", f"{s:03}"], ["O", "O"]) for s in range(n)] for d, n in enumerate(sizes)]
    return Corpus(documents, "iob2")


def places(corpus):
    return [tuple(map(int, sentence.tokens)) for sentence in corpus.sentences]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([1, 2, 7, 200]), min_size=2, max_size=60), st.integers(0, 99))
def test_holding_out_parts_the_corpus_and_never_joins_documents(sizes, seed):
    corpus = corpus_of(sizes)
    train, dev = hold_out(corpus, seed)
    assert sorted(places(train) + places(dev)) == places(corpus)
    assert max(1, 0.075 * sum(sizes) - 1) <= len(dev.sentences) <= 0.25 * sum(sizes) + 1
    assert all(len({s.tokens[0] for s in document}) == 1 for document in train.documents + dev.documents)
    assert hold_out(corpus, seed) == (train, dev)


def test_dev_takes_whole_documents_where_there_are_enough():
    train, dev = hold_out(corpus_of([5] * 40), seed=1)
    assert [len(document) for document in dev.documents] == [5] * 4 and len(train.documents) == 36
    assert places(dev) != places(hold_out(corpus_of([5] * 40), seed=2)[1])


@pytest.mark.parametrize("count", [5, 12])
def test_a_few_documents_stay_whole_too(count):
    assert [len(document) for document in hold_out(corpus_of([40] * count), 1)[1].documents] == [40]


@pytest.mark.parametrize("marks", ["none", "one", "paragraphs"])
def test_without_marks_few_names_of_dev_are_in_train(marks):
    """With sentences drawn at random, nearly all would be."""
    is_known = []
    for seed in range(10):
        story = stories(seed)
        documents = {
            "none": [[each] for own in story for each in own],
            "one": [[each for own in story for each in own]],
            "paragraphs": [own[at : at + 2] for own in story for at in range(0, len(own), 2)],
        }
        train, dev = hold_out(Corpus(documents[marks], "iob2"), seed)
        known = {sentence.tokens[0] for sentence in train.sentences}
        is_known += [sentence.tokens[0] in known for sentence in dev.sentences]
    assert len(is_known) >= 500 and sum(is_known) < 0.05 * len(is_known)


def test_the_held_out_dev_is_kept_from_training_and_found_again(cli, fake, workspace, monkeypatch):
    assert "held out 4 sentences" in cli("train --train train.txt --vectors none --seed 5").err
    job, tagger = fake.jobs[0], chaintag.load("saved")
    assert not {sentence.tokens[-1] for sentence in job.dev.sentences} & tagger.model.seen.words
    (workspace / "elsewhere").mkdir()
    monkeypatch.chdir(workspace / "elsewhere")
    corpus, description = recorded_split(tagger.info)
    assert corpus.documents == job.dev.documents and "dev data" in description and "held out" in description


def test_evaluate_reads_the_data_as_training_did(cli, workspace):
    (workspace / "wide.txt").write_text("Zoë NOUN B-PER\nran VERB O\n\n" * 10, encoding="latin-1")
    cli("train --tagger baseline --train wide.txt --column 2 --encoding latin-1")
    assert set(json.loads(cli("evaluate --model saved --json").out)["per_label"]) == {"NOUN", "VERB"}


def test_evaluate_refuses_data_that_changed_moved_or_was_in_memory(cli, refused, workspace):
    cli(f"{TRAIN} --test test.txt")
    write_corpus(workspace / "test.txt", sentences(7))
    assert "test.txt: it has changed" in refused("evaluate --model saved")
    shutil.move("test.txt", "other.txt")
    assert "test.txt: it has moved" in refused("evaluate --model saved")
    chaintag.train(sentences(20), tagger="baseline")
    assert "not in a file" in refused("evaluate --model saved")


def test_labels_that_train_lacks_are_reported_and_count_as_errors(cli, workspace):
    write_corpus(workspace / "test.txt", sentences(6, place_label="CITY"))
    err = cli(f"{TRAIN} --dev dev.txt --test test.txt").err
    assert "Labels of test that train lacks count as errors of the model: CITY (6)." in err
    assert "Labels of dev" not in err
    assert chaintag.load("saved").info.scores["test"]["recall"] == 0.5


@pytest.mark.parametrize(
    ("name", "pairs", "message"),
    [
        ("dev", [(["runs"], ["VERB"])] * 2, "entity tags in the train data, and plain tags in the dev data"),
        ("train", [(["runs"], ["?"])] * 20, "`?`"),
        ("dev", [(["runs"], ["?"])] * 2, "`?`"),
        ("train", [(["runs"], ["O"])] * 20, "no entity at all"),
    ],
)
def test_data_that_cannot_be_trained_or_scored_is_refused(refused, workspace, name, pairs, message):
    write_corpus(workspace / f"{name}.txt", pairs)
    assert message in refused(f"{TRAIN} --dev dev.txt")


def test_one_sentence_cannot_be_parted():
    with pytest.raises(chaintag.ChaintagError, match="give --dev"):
        chaintag.train(sentences(1), tagger="baseline")


def test_a_dev_without_entities_is_scored_as_entity_data(cli, workspace):
    write_corpus(workspace / "dev.txt", [(["saw"], ["O"])] * 2)
    cli(f"{TRAIN} --dev dev.txt")
    assert chaintag.load("saved").info.scores["dev"]["f1"] == 0


def texts(corpus):
    return {" ".join(sentence.tokens).lower() for sentence in corpus.sentences}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("length", [1, 4])
def test_copies_of_documents_and_sentences_stay_on_one_side(seed, length):
    generator = random.Random(seed)
    documents = corpus_of([length] * 60).documents
    documents += generator.choices(documents, k=60)
    documents = [
        [*each, Sentence([generator.choice(["Bye", "BYE"])], ["O"])][: length**2] for each in documents
    ]
    train, dev = hold_out(Corpus(documents, "iob2"), seed)
    assert not texts(train) & texts(dev)
    assert len(dev.sentences) >= 9 * length and len(train.sentences + dev.sentences) == sum(
        map(len, documents)
    )


@pytest.mark.parametrize(("entities", "least", "most"), [(100, 8, 27), (300, 50, 77), (900, 76, 155)])
def test_dev_has_its_share_of_rare_entities_and_grows_to_be_of_use(entities, least, most):
    tags = ["B-RARE"] + ["B-X"] * entities + ["O"] * (1500 - entities)
    corpus = Corpus([[Sentence([f"w{n}"], [tag])] for n, tag in enumerate(tags)], "iob2")
    for seed in range(12):
        held = [sentence.tags[0] for sentence in hold_out(corpus, seed)[1].sentences]
        assert least <= held.count("B-X") <= most and "B-RARE" not in held and len(held) <= 375


def test_the_dev_of_a_released_model_is_rebuilt_as_it_was_held_out(cli, refused, workspace):
    """The sentences are those that the releases held out."""
    few, many = corpus_of([7, 13, 10]), corpus_of([1, 2] * 12)
    assert places(part_of(few, format_1_dev(few, 3))) == [(0, 6), (2, 1), (2, 5)]
    assert places(part_of(many, format_2_dev(many, 3))) == [(5, 0), (5, 1), (6, 0), (21, 0), (21, 1)]
    write_corpus(workspace / "train.txt", sentences(20) * 2)
    cli(TRAIN)
    info = chaintag.load("saved").info
    info.data["dev"]["held_out"]["of"] += 1
    with pytest.raises(chaintag.ChaintagError, match="reads it otherwise"):
        recorded_split(info)
    del info.data["dev"]["held_out"]
    info.data["dev"]["copies_kept_together"] = True
    assert [sentence.tokens[-1] for sentence in recorded_split(info)[0].sentences] == [
        "w9",
        "w13",
        "w9",
        "w13",
    ]
    del info.data["dev"]["copies_kept_together"]
    assert [sentence.tokens[-1] for sentence in recorded_split(info)[0].sentences] == [
        "w9",
        "w13",
        "w0",
        "w15",
    ]
    info.scores["dev"]["sentences"] += 1
    with pytest.raises(chaintag.ChaintagError, match="reads it otherwise"):
        recorded_split(info)


@pytest.mark.parametrize("test", ["data/test/a.txt", "data/test"])
def test_a_folder_is_trained_on_without_its_test_files(cli, workspace, test):
    (workspace / "data/test").mkdir(parents=True)
    shutil.move("train.txt", "data")
    write_corpus(workspace / "data/test/a.txt", [(["Zed", f"t{n}"], ["B-PER", "O"]) for n in range(9)])
    assert "left out test/a.txt" in cli(f"train --tagger baseline --train data --test {test}").err
    model = storage.load("saved")
    assert "Zed" not in model.seen.words and "in_train" not in model.info.scores["test"]
    dev = recorded_split(model.info, "dev")[0]
    assert len(dev.sentences) == 4 and not {each.tokens[-1] for each in dev.sentences} & model.seen.words


def test_a_score_says_how_much_was_in_train_and_what_the_rest_gives(cli):
    cli(f"{TRAIN} --dev dev.txt")
    model = storage.load("saved")

    def scored(documents):
        corpus = Corpus(documents, "iob2")
        return evaluate_predictions(
            corpus, best_tags(model, corpus.token_documents()), model.seen
        ).score_record()

    old = [[Sentence(*pair)] for pair in sentences(40)]
    new = [[Sentence(["Ada", "met", "Zed"], ["B-PER", "O", "B-ORG"])]]
    scores = scored(old[:3] + new)
    assert scores["recall"] == 7 / 8 and scores["in_train"]["rest"]["recall"] == 1 / 2
    assert overlap_note(scores["in_train"]).startswith(
        "3 sentences (75%) are in the training data too. F1 on"
    )
    assert "nothing of new text" in overlap_note(scored(old)["in_train"])
    assert "in_train" not in scored(old[:1] + new * 40)


@pytest.mark.parametrize(("count", "is_enough"), [(24, False), (25, True)])
def test_a_small_dev_leaves_the_temperature_neutral(cli, workspace, count, is_enough):
    write_corpus(workspace / "dev.txt", sentences(count, place_label="PER"))
    err = cli("train --tagger hmm --train train.txt --dev dev.txt").err
    assert (chaintag.load("saved").info.temperature != 1) == is_enough == ("too few entities" not in err)


def test_text_with_spans_is_cut_again_as_it_was_in_training(cli, workspace):
    records = ({"text": f"Ada saw _it_ w{n}", "label": [[0, 3, "PER"]]} for n in range(20))
    (workspace / "spans.jsonl").write_text("\n".join(map(json.dumps, records)))
    released = Path(__file__).parents[1] / "released/format1/hmm"
    cli("train --train spans.jsonl --tagger hmm --output new")
    cli(f"train --train spans.jsonl --init-from {released} --output further")
    for folder in ("new", "further"):
        model = storage.load(folder)
        assert set(recorded_split(model.info)[0].sentences[0].tokens[:-1]) <= model.seen.words
    info = storage.load("new").info
    assert recorded_split(info)[0].sentences[0].tokens[2] == "it"
    del info.data["dev"]["conventions"]  # as in a released model
    assert recorded_split(info)[0].sentences[0].tokens[2] == "_it_"
