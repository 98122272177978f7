import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs.fakes import contents, write_plain_text

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and resource limits")


@pytest.mark.parametrize(
    "fault", ["kill", "kill --overwrite", "full --overwrite", "ctrl-c --overwrite", "stages"]
)
def test_a_fault_at_any_moment_harms_no_model_and_the_run_can_finish(fault, workspace):
    write_plain_text(workspace / "plain.jsonl")
    (workspace / "encoder").mkdir()
    (workspace / "encoder/config.json").write_text("{}")  # the fake family never opens it
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", "tests.runs.faults", *fault.split()]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr[-2000:]
    assert int(done.stdout.split()[-1]) >= 15


def test_a_file_that_outgrows_the_disk_while_it_is_written(cli, fake, workspace):
    import resource

    command = "train --train train.txt --vectors none --overwrite"
    cli(command)
    before = contents(workspace / "saved")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    fake.after_epoch = lambda job: resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        err = cli(f"{command} --seed 2", status=2).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "no room on the disk" in err and "--resume" in err
    assert contents(workspace / "saved") == before
    cli("train --resume")
    assert fake.epochs_run == [1, 2, 3] * 2 and contents(workspace / "saved") != before
