"""The tutorial's commands run on its example files, and print what the page shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def shape(line):
    """Scores and tags depend on the processor's rounding; the words around them do not."""
    return re.sub(r"(?<=\.txt,).*|[-+]?\d[\d.,]*", "#", " ".join(line.split()))


def f1_on_test(printed):
    return float(re.search(r"^test +F1 (\S+)", printed, re.MULTILINE)[1])


def test_the_tutorial_runs_as_printed(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/tutorial", tmp_path / "tutorial"))
    ran = []
    for block in blocks("console"):
        typed, *shown = block.splitlines()
        line, _, target = typed.removeprefix("$ chaintag ").partition(" > ")
        name, *arguments = shlex.split(line)
        out, err = command(name, *arguments)
        if target:
            Path(target).write_text(out, "utf-8")
        form = str if name == "check" else shape
        printed = list(map(form, (err + out).splitlines()))
        assert [each for each in shown if each != "..." and form(each) not in printed] == []
        if name == "train":
            assert f1_on_test(out) == pytest.approx(f1_on_test(block), abs=8)
        ran.append(name)
    assert ran == ["check", "train", "evaluate", "tag", "audit", "tag", "export"]
    assert re.search(r"sentences +5\n", command("check", "to-correct.jsonl").out)
    assert sum(each.stat().st_size for each in Path("shipped").iterdir()) < 2_000_000

    exec(*blocks("python"), {})
    assert [capsys.readouterr().out] == blocks("text")
