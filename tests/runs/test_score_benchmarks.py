"""The benchmarks of the audit and of the intervals, on the sample."""

import sys

import pytest

from benchmarks import audit, intervals
from benchmarks.planting import ALL_FAULTS, corrupted
from chaintag.data_utils.reading import read_corpus
from chaintag.model.training.splits import SAMPLE


def test_the_planted_errors_are_all_that_changes():
    corpus = read_corpus(SAMPLE / "train.conll")
    copy, planted = corrupted(corpus, 1, 0.2, ALL_FAULTS)
    changed = {
        (number, at)
        for number, (old, new) in enumerate(zip(corpus.sentences, copy.sentences, strict=True))
        for at in range(len(old.tags))
        if old.tags[at] != new.tags[at]
    }
    tokens = [{(each.sentence, at) for at in range(each.start, each.end)} for each in planted]
    assert changed <= set().union(*tokens) and all(own & changed for own in tokens)
    assert {each.fault for each in planted} == set(ALL_FAULTS)


def test_the_audit_finds_more_than_cleanlab(monkeypatch, capsys):
    pytest.importorskip("cleanlab")
    options = ["--data", str(SAMPLE), "--corpus", "train.conll", "--tagger", "hmm"]
    monkeypatch.setattr(sys, "argv", ["audit", *options])
    audit.main()
    assert capsys.readouterr().out.splitlines()[-1].endswith("yes")


def test_the_intervals_are_tried_with_marks_and_without(monkeypatch, capsys):
    options = ["--corpora", "train.conll", "--tagger", "baseline", "--draws", "1", "--sentences", "200"]
    monkeypatch.setattr(sys, "argv", ["intervals", "--data", str(SAMPLE), *options])
    intervals.main()
    assert capsys.readouterr().out.count("intervals that hold the unused score") == 4
