import pytest

import chaintag
from chaintag.model.core.families import TAGGERS
from tests.runs.fakes import NAMES, PLACES, pairs_of, write_corpus

CLASSICAL = [name for name in TAGGERS if name != "bilstm"]
DAYS = ["Monday", "Friday", "Sunday"]


def with_days(count, tags):
    return [([NAMES[n % 5], "saw", PLACES[n % 4], "on", DAYS[n % 3], f"d{n}"], tags) for n in range(count)]


ONLY_DAYS = [*"OOOO", "B-DAY", "O"]
EVERYTHING = ["B-PER", "O", "B-LOC", "O", "B-DAY", "O"]


@pytest.fixture(autouse=True)
def days(workspace):
    write_corpus(workspace / "days.txt", with_days(120, ONLY_DAYS))


@pytest.mark.parametrize("tagger", CLASSICAL)
def test_a_new_label_keeps_the_old_ones_unless_told_not_to(cli, tagger):
    cli(f"train --train train.txt --tagger {tagger}")
    sentence = [["Ada", "saw", "Lima", "on", "Friday", "d1"]]
    cli("train --train days.txt --init-from saved --output both")
    assert chaintag.load("both").tag(sentence) == [EVERYTHING]
    cli("train --train days.txt --init-from saved --output new --new-label-set")
    new = chaintag.load("new")
    assert new.tag(sentence) == [ONLY_DAYS] and {label[2:] for label in new.info.labels} == {"", "DAY"}


def test_the_old_model_fills_only_what_is_outside_and_unlabelled_by_type(cli, fake, workspace):
    cli("train --train train.txt --vectors none")
    words = ["Ada", "saw", "Oslo", "Boris", "Lima", "Accra"]
    write_corpus(workspace / "new.txt", [(words, ["O", "O", "B-SHIP", "O", "?", "O"]), (["Chen"], ["B-PER"])])
    cli("train --train new.txt --dev days.txt --init-from saved")
    job = fake.jobs[-1]
    assert job.kept_types == {"LOC"}  # the data labels a PER, so its O on Ada and Boris is meant
    assert pairs_of(job.train)[0] == (words, ["O", "O", "B-SHIP", "O", "?", "B-LOC"])
    assert job.dev.sentences[0].tags == ["O", "O", "B-LOC", "O", "B-DAY", "O"]


def test_kept_types_are_scored_only_where_they_are_labelled(cli, workspace):
    write_corpus(workspace / "whole.txt", with_days(10, EVERYTHING))
    cli("train --train train.txt --tagger hmm")
    out = cli("train --train days.txt --test whole.txt --init-from saved").out
    dev, test = chaintag.load("saved").info.scores.values()
    assert (dev["f1"], list(dev["per_label"]), dev["unscored_types"]) == (1, ["DAY"], ["LOC", "PER"])
    assert (test["f1"], list(test["per_label"])) == (1, ["DAY", "LOC", "PER"])
    assert out.count("not scored") == 1


def test_a_new_label_set_may_be_of_another_kind(cli, refused, workspace):
    write_corpus(workspace / "pos.txt", with_days(20, ["N", "V", "N", "P", "N", "X"]))
    assert "--init-from" in refused("train --train train.txt --new-label-set")
    cli("train --train train.txt --tagger hmm")
    cli("train --train pos.txt --init-from saved --new-label-set")
    assert sorted(chaintag.load("saved").info.labels) == ["N", "P", "V", "X"]


def test_the_old_model_supplies_its_types_in_a_teachers_text_too(cli, fake, workspace):
    cli("train --train train.txt --vectors none")
    cli("train --train days.txt --tagger baseline --output calendar")
    (workspace / "text.txt").write_text("".join(f"Ada saw Lima on Friday x{n}\n\n" for n in range(20)))
    cli("train --init-from saved --teacher calendar --unlabelled text.txt")
    assert {tuple(sentence.tags) for sentence in fake.jobs[-1].train.sentences} == {tuple(EVERYTHING)}
