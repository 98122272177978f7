import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import chaintag
from chaintag.cli import train as train_command
from chaintag.cli.main import COMMANDS
from chaintag.model.core.families import taggers_by_setting
from chaintag.model.core.setting_checks import flag

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


def python(*arguments, **keywords):
    keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": ENVIRONMENT} | keywords
    return subprocess.run([sys.executable, *map(str, arguments)], encoding="utf-8", **keywords)


def modules_loaded_by(*commands):
    script = f"""
import sys
from chaintag.cli.main import main
for command in {commands!r}:
    try:
        print(main(command.split()), file=sys.stderr)
    except SystemExit as exit:
        print(exit.code, file=sys.stderr)
print(*sys.modules)
"""
    done = python("-c", script)
    statuses = [int(line) for line in done.stderr.splitlines() if line.isdigit()]
    return statuses, set(done.stdout.splitlines()[-1].split())


def test_no_help_loads_numpy():
    statuses, modules = modules_loaded_by("--help", *(f"{name} --help" for name in COMMANDS))
    assert statuses == [0] * (1 + len(COMMANDS))
    assert "chaintag.cli.train" in modules and "numpy" not in modules


def test_refusals_come_before_tensorflow(workspace):
    (workspace / "papers").mkdir()
    (workspace / "papers" / "thesis.tex").touch()
    (workspace / "bad.txt").write_text("Ada B-PER\nsaw\nOslo B-LOC\n")
    commands = [
        "train --train train.txt --vectors none --output papers",
        "train --train train.txt --vectors none --epochs 0",
        "train --train bad.txt --vectors none",
        "train --train train.txt --vectors none --test missing.txt",
        "train --train train.txt --vectors missing.vec",
        "train --train train.txt --vectors none --init-from papers",
        "train --resume",
        "evaluate --model papers",
    ]
    statuses, modules = modules_loaded_by(*commands)
    assert statuses == [2] * len(commands) and "tensorflow" not in modules
    assert not list(workspace.glob("*saved*"))


@pytest.fixture
def help_of(cli, capsys):
    """A command's help, and the flags that it lists."""

    def run(command):
        with pytest.raises(SystemExit) as stopped:
            cli(command)
        assert stopped.value.code == 0
        text = capsys.readouterr().out
        return text, set(re.findall(r"^  (--[\w-]+)", text, re.MULTILINE))

    return run


@pytest.mark.parametrize(
    ("command", "needed"),
    [("train", {"--train", "--output", "--unlabelled", "--teacher"}), ("audit", {"--html", "--folds"})],
)
def test_help_is_short_and_help_all_lists_every_setting(help_of, command, needed):
    text, common = help_of(f"{command} --help")
    assert needed | {"--tagger"} <= common and len(common) <= 15
    assert f"chaintag {command} --help-all" in text
    assert help_of(f"{command} -h")[0] == text
    settings = {flag(name) for name in taggers_by_setting()} - {"--distribute"}
    assert common | settings | {"--config", "--tagset"} <= help_of(f"{command} --help-all")[1]


@pytest.mark.parametrize("option", ["--help", "--help-all"])
def test_train_help_has_the_words_that_people_search_for(help_of, option):
    text, _ = help_of(f"train {option}")
    assert "distillation" in text and "pseudo-labels" in text


def test_overview_and_version(cli):
    assert all(f"\n  {name} " in cli("").out for name in COMMANDS)
    assert cli("--version").out == f"chaintag {chaintag.__version__}\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian", "Did you mean 'train'?"),
        ("train --epoch 3", "Did you mean '--epochs'?"),
        ("train --epochs many", "--epochs"),
        ("train data.txt", "Unknown argument 'data.txt'"),
        ("train --tagger hmm2", "must be one of"),
    ],
)
def test_bad_arguments(refused, command, message):
    assert message in refused(command)


def test_system_errors_and_ctrl_c_leave_no_traceback(cli, monkeypatch):
    def failing(error):
        def run(args):
            raise error

        monkeypatch.setattr(train_command, "run", run)

    failing(PermissionError(13, "Permission denied", "saved"))
    assert cli("train", status=2).err == "chaintag: error: saved: Permission denied.\n"
    failing(KeyboardInterrupt())
    assert cli("train", status=130).err == "Interrupted.\n"


def test_results_are_utf8_in_any_locale(workspace):
    (workspace / "french.txt").write_text("Paris B-CITÉ\n\nLyon B-CITÉ\n", encoding="utf-8")
    done = python("-m", "chaintag", "check", "french.txt", env=ENVIRONMENT | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "CITÉ" in done.stdout


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m", "chaintag", "--version", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_results_that_cannot_be_written_are_an_error():
    with open("/dev/full", "w") as full:
        done = python("-m", "chaintag", "--version", stdout=full)
    assert (done.returncode, done.stderr) == (2, "chaintag: error: No space left on device.\n")


@pytest.mark.parametrize("script", ["train", "evaluate"])
def test_the_scripts_are_the_commands(script):
    done = python(ROOT / f"{script}.py", "--nonsense")
    assert done.returncode == 2 and f"chaintag {script} --help" in done.stderr


def test_importing_the_package_is_light():
    done = python("-c", "import sys, chaintag; print('numpy' in sys.modules, dir(chaintag))")
    assert done.stdout.startswith("False") and "'CRF'" in done.stdout
    loaded = python("-c", "import sys, chaintag; chaintag.load; print(*sys.modules)").stdout.split()
    assert "chaintag.api" in loaded and not {"tensorflow", "numba", "scipy", "torch"}.intersection(loaded)
