import gzip
import os
import sys

import pytest

from chaintag.data_utils.output_guard import (
    AUDIT_PAGE,
    EVALUATION_PAGE,
    PREDICTIONS,
    check_outputs,
    check_stdout,
)
from chaintag.errors import ChaintagError

PAGE = '<!doctype html>\n<title>Evaluation on x</title><body><p class="brand">chaintag</p>'


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corp").mkdir()
    (tmp_path / "corp/a.conll").write_text("Ada B-PER\n")


@pytest.mark.parametrize(
    ("kind", "content", "is_own"),
    [
        (PREDICTIONS, "Ada B-PER B-PER\nsaw O O\nOslo B-LOC B-ORG\n\n", False),  # two annotators
        (PREDICTIONS, "", True),
        (PREDICTIONS, "Ada B-PER\nsaw O\n\n", False),
        (PREDICTIONS, '{\n  "format_version": 1\n}', False),
        (PREDICTIONS, PAGE, False),
        (EVALUATION_PAGE, PAGE, True),
        (EVALUATION_PAGE, "<!doctype html><title>Evaluation of my staff</title>", False),
        (AUDIT_PAGE, PAGE, False),
        (None, "Ada B-PER B-PER\n\n", False),
    ],
)
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_only_an_earlier_output_of_the_same_kind_is_replaced(tmp_path, name, kind, content, is_own):
    packed = content and name.endswith(".gz")
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if packed else content.encode())
    check_outputs([(name, kind)], force=True)
    if is_own:
        check_outputs([(name, kind)])
    else:
        with pytest.raises(ChaintagError, match=r"exists.*--force"):
            check_outputs([(name, kind)])


@pytest.mark.parametrize(
    ("targets", "source", "message"),
    [
        (["corp/all.conll"], "corp", "read as part of it"),
        (["link/new/all.conll"], "corp", "read as part of it"),
        (["link/a.conll"], "corp/a.conll", "would be lost"),
        (["hard"], "corp", "would be lost"),
        (["x", "link/../x"], None, "same file"),
        (["corp"], None, "no name for a file"),
        (["-"], None, "no name for a file"),
        (["hard/x"], None, "not a folder"),
    ],
)
def test_what_not_even_force_allows(targets, source, message):
    os.symlink("corp", "link")
    os.link("corp/a.conll", "hard")
    with pytest.raises(ChaintagError, match=message):
        check_outputs([(target, None) for target in targets], [source, [(["a"], ["O"])]], force=True)


def test_a_file_may_be_rewritten_in_place_but_not_one_of_a_folder():
    outputs = [("corp/a.conll", None), (os.devnull, None), (None, None)]
    check_outputs(outputs, ["corp/a.conll"], force=True, in_place=True)
    with pytest.raises(ChaintagError, match="read as part of it"):
        check_outputs(outputs, ["corp"], force=True, in_place=True)


@pytest.mark.parametrize("source", ["corp/a.conll", "corp", "-"])
def test_results_are_not_sent_into_their_own_input(monkeypatch, source):
    with open("corp/a.conll") as stdin, open("corp/a.conll", "a") as same, open("other", "w") as other:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys, "stdout", other)
        check_stdout([source, "missing"])
        monkeypatch.setattr(sys, "stdout", same)
        with pytest.raises(ChaintagError, match="also read"):
            check_stdout([source])
