"""Stops a run at each of its changes to the disk in turn, and checks what is left.

Run as `python -m tests.runs.faults kill|full|ctrl-c|stages [OPTION]` in a folder with train.txt. It is a
process of its own, since it forks, and since an audit hook cannot be removed.
"""

import errno
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import chaintag
from chaintag.cli.main import main
from chaintag.model.distillation import pseudo_labelling
from chaintag.model.neural import family as neural
from chaintag.model.training import fitting as training
from tests.runs.fakes import FakeFamily, contents

TRAIN = ["train", "--train", "train.txt", "--vectors", "none", "--epochs", "2", "--output", "runs/saved"]
STATUS = {"kill": -signal.SIGKILL, "full": 2, "ctrl-c": 130}
UNTOUCHED = 99  # the run ended before the fault was due


def run_with_fault(fault, moment, arguments):
    """The exit status of a run that meets the fault at its change number `moment`."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    changes = 0

    def hook(event, details):
        nonlocal changes
        needs_room = event in ("os.mkdir", "os.rename") or (event == "open" and details[2] & os.O_CREAT)
        if needs_room or (fault != "full" and event in ("os.remove", "os.rmdir")):
            changes += 1
            if changes == moment and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if changes == moment:
                raise (
                    KeyboardInterrupt
                    if fault == "ctrl-c"
                    else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                )

    sys.addaudithook(hook)
    try:
        status = main(arguments)
    except BaseException:
        status = 1
    os._exit(status if changes >= moment else UNTOUCHED)


def use_fakes():
    family = FakeFamily()
    neural.train, neural.load = family.train, family.load
    training.fit_temperature = lambda tagger, dev: 1.0  # writes nothing, and is most of a run's time
    os.fsync = lambda descriptor: None  # what a process has written outlives it; only a power cut needs more


def kill_each_stage():
    """Of the command that trains a teacher, pseudo-labels plain.jsonl, and trains the student."""
    pseudo_labelling.STEP_TOKENS = 100
    arguments = [*TRAIN, "--transformer", "encoder", "--unlabelled", "plain.jsonl", "--overwrite"]
    assert main(arguments) == 0
    unbroken = contents(Path("runs"))
    for moment in itertools.count(1):
        shutil.rmtree("runs")
        if run_with_fault("kill", moment, arguments) == UNTOUCHED:
            return moment - 1
        assert main([*arguments, *(["--resume"] if Path("runs/saved.partial").exists() else [])]) == 0
        assert contents(Path("runs")) == unbroken, moment


def try_every_moment(fault, options):
    arguments = [*TRAIN, "--seed", "2", *options]
    assert main(arguments) == 0
    new = contents(Path("runs/saved"))
    assert main([*TRAIN, "--overwrite"]) == 0
    old = contents(shutil.move(Path("runs/saved"), Path("old")))

    for moment in itertools.count(1):
        shutil.rmtree("runs")
        shutil.copytree("old", "runs/saved")
        status = run_with_fault(fault, moment, arguments)
        if status == UNTOUCHED:
            return moment - 1
        current, earlier = contents(Path("runs/saved")), contents(Path("runs/saved.1"))
        allowed = [(old, {}), (new, old)]
        allowed += [({}, old)] if fault == "kill" else []  # between the two renames
        allowed += [(new, {})] if "--overwrite" in options else []
        assert (current, earlier) in allowed, moment
        assert status == STATUS[fault] or (status == 0 and current == new), (moment, status)
        if Path("runs/saved.partial/model.json").exists():
            chaintag.load("runs/saved.partial")
        assert main([*arguments, *(["--resume"] if Path("runs/saved.partial").exists() else [])]) == 0
        assert contents(Path("runs/saved")) == new, moment
        assert not list(Path("runs").glob(".*")) and not Path("runs/saved.partial").exists(), moment


if __name__ == "__main__":
    use_fakes()
    print(kill_each_stage() if sys.argv[1] == "stages" else try_every_moment(sys.argv[1], sys.argv[2:]))
