"""Every command prints a score with its interval, and with what makes it too high."""

import json
import re

import pytest

import chaintag
from tests.runs.fakes import sentences, write_corpus, write_plain_text


def write_records(path, numbers, **fields):
    """Each has an ORG with a LOC inside it, and a PER."""
    spans = [[0, 3, "PER"], [8, 17, "ORG"], [8, 12, "LOC"]]
    records = ({"text": f"Ada saw Oslo Bank w{n}. It is w{n}.", "label": spans} | fields for n in numbers)
    path.write_text("\n".join(map(json.dumps, records)))


def test_train_keeps_its_score_lines_and_adds_the_intervals_that_evaluate_gives(cli):
    lines = cli("train --tagger hmm --train train.txt --test test.txt").out.splitlines()
    for line in (line for line in lines if not line.startswith(" ")):
        assert re.fullmatch(r"(dev |test)  F1 [\d.]+  precision [\d.]+  recall [\d.]+  accuracy [\d.]+", line)
    low, high = json.loads(cli("evaluate --model saved --json").out)["interval"]
    assert chaintag.load("saved").info.scores["test"]["interval"] == [low, high] and low < high
    assert f"95% intervals: F1 {100 * low:.1f} to {100 * high:.1f}, precision" in lines[-3]
    assert re.search(r"add some [\d,]+ sentences to the test data", lines[-1])


def test_a_wide_interval_on_a_held_out_dev_points_to_the_audit(cli, workspace):
    assert "`chaintag audit`" in cli("train --tagger hmm --train train.txt").out.splitlines()[-1]
    write_corpus(workspace / "train.txt", sentences(900))
    assert "wide" not in cli("train --tagger hmm --train train.txt").out


@pytest.mark.parametrize(
    ("options", "count", "chose"),
    [
        ("crf --epochs 2", 30, True),
        ("crf --epochs 2", 9, False),
        ("crf --epochs 1", 30, False),
        ("hmm", 30, False),
    ],
)
def test_a_dev_score_says_if_it_chose_the_epoch(cli, workspace, options, count, chose):
    write_corpus(workspace / "dev.txt", sentences(count))
    data = "--train train.txt --dev dev.txt"
    assert cli(f"train {data} --tagger {options}").out.count("chose the epoch") == chose
    assert ("chose the epoch" in cli("evaluate --model saved").out) == chose
    assert "chose the epoch" not in cli("evaluate --model saved --test test.txt").out
    assert ("chose the epoch" in cli(f"compare {data} --taggers {options}").out) == chose
    assert "chose the epoch" not in cli(f"compare {data} --test test.txt --taggers {options}").out


def test_dropped_entities_and_a_labelling_model_are_named_beside_every_score(cli, workspace):
    write_records(workspace / "train.jsonl", range(40))
    write_records(workspace / "test.jsonl", range(40, 70), model_labelled_by="big")
    data = "--train train.jsonl --test test.jsonl"
    said = [
        cli(f"train {data} --tagger hmm").out,
        cli("evaluate --model saved --html report.html").out,
        cli(f"compare {data} --taggers hmm").out,
        cli("audit test.jsonl --tagger hmm --html audit.html").out,
        *((workspace / name).read_text("utf-8") for name in ("report.html", "audit.html")),
    ]
    for text in (" ".join(text.split()) for text in said):
        assert "dropped 30 of 90 gold entities" in text and "recall 66.67, F1 80.00 (95%" in text
        assert "is model-labelled by" in text
    for command in (
        "evaluate --model saved",
        f"compare {data} --taggers hmm",
        "audit test.jsonl --tagger hmm",
    ):
        record = json.loads(cli(f"{command} --json").out)
        assert (record["dropped"]["entities"], record["dropped"]["f1"]) == (30, 0.8) and record[
            "model_labelled"
        ]
    dev = chaintag.load("saved").info.scores["dev"]  # only those of its own documents
    assert dev["dropped"]["entities"] == dev["per_label"]["ORG"]["support"]


def test_a_discontinuous_entity_counts_as_missed(cli, workspace):
    cli("train --tagger hmm --train train.txt")
    (workspace / "a.txt").write_text("Ada saw Oslo. Big old Lima is far.")
    (workspace / "a.ann").write_text("T1\tPER 0 3\tAda\nT2\tLOC 14 17;22 26\tBig Lima\n")
    dropped = json.loads(cli("evaluate --model saved --test a.ann --json").out)["dropped"]
    assert (dropped["entities"], dropped["of"], dropped["recall"]) == (1, 2, 0.5)


def test_the_teachers_score_and_the_agreement_have_intervals(cli, workspace):
    cli("train --tagger hmm --train train.txt --output teacher")
    write_plain_text(workspace / "plain.jsonl")
    lines = cli(
        "train --tagger hmm --teacher teacher --unlabelled plain.jsonl --test test.txt"
    ).out.splitlines()
    for start in ("teacher test", "agreement with the teacher"):
        (at,) = (at for at, line in enumerate(lines) if line.startswith(start))
        assert lines[at + 1].strip().startswith("95% intervals: F1 ")
