import io
import logging
import re
import threading
import time
from types import SimpleNamespace

import pytest

from chaintag import progress
from chaintag.progress import TIME_LEFT, Stage, progress_bar, reporting_progress
from tests.runs.fakes import write_plain_text


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    return clock


def test_the_time_left_counts_later_stages_at_the_speed_that_was_measured(clock):
    with reporting_progress() as command:
        command.expect([Stage("a", {"x": 1000}), Stage("b", {"x": 9000, "y": 500})], {"x": 20, "y": 5})
        command.next_stage()
        assert command.seconds_left() == 10_000 / 20 + 100
        with progress_bar("First", "x", 10, total=100) as bar:
            clock.now += 900  # a slow start is not taken for the speed
            for _ in range(100):
                clock.now += 10
                bar.update()
        assert command.seconds_left() == pytest.approx(9000 + 100, rel=0.1)
        command.next_stage()
        with progress_bar("Resumed", "x", total=9000, initial=8000):
            assert command.seconds_left() == pytest.approx(1000 + 100, rel=0.1)


def test_a_bar_on_a_terminal_shows_the_whole_commands_time(caplog):
    caplog.set_level(logging.INFO, "chaintag")
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    with reporting_progress() as command:
        command.expect([Stage("a", {"x": 10}), Stage("b", {"x": 590})], {"x": 1})
        command.next_stage()
        progress_bar("Short", "x", total=10, bar_format=TIME_LEFT, file=terminal).close()
    assert "about 10:00 left in all" in terminal.getvalue()


def test_a_log_names_the_stages_and_is_never_silent(cli, fake, workspace, monkeypatch):
    write_plain_text(workspace / "plain.jsonl")
    cli("train --train train.txt --tagger baseline --output wise")
    monkeypatch.setattr(progress, "MAX_SILENCE", 0.05)
    fake.after_epoch, threads = lambda job: time.sleep(0.3), threading.active_count()
    err = cli("train --train train.txt --teacher wise --unlabelled plain.jsonl --vectors none").err
    assert re.findall(r"Stage (\d) of 2: (?:pseudo-labelling|training the student)", err) == ["1", "2"]
    assert re.search(r"Stage 2 of 2: Working, about \d+:\d\d left in all", err)
    assert threading.active_count() <= threads + 1  # tqdm's own monitor may have started
