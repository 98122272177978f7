"""Progress: bars on a terminal, a line now and then in a log, and the time left for a whole command."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from tqdm import tqdm

TIME_LEFT = "{desc} {percentage:3.0f}%|{bar}| {left}"
MAX_SILENCE = 12.0  # seconds
_PRIOR_SECONDS = 3.0  # a guess at a speed counts as much as measuring it for this long

log = logging.getLogger(__name__)


class Stage(NamedTuple):
    name: str
    tokens: Mapping[str, float]  # to get through, by kind of work


class Progress(logging.Handler):
    """Where a command is. As a handler of the package's log, it also knows when the command last spoke."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[_Bar] = []
        self._stages: Sequence[Stage] = ()
        self._number = 0
        self._speeds: dict[str, float] = {}  # tokens a second, as expected when this stage began
        self._measured: dict[str, tuple[float, float]] = {}  # tokens and seconds, in this stage
        self._done: dict[str, float] = {}
        self._started = self._last_line = time.monotonic()

    def expect(self, stages: Sequence[Stage], speeds: Mapping[str, float]) -> None:
        """`speeds` are guesses in tokens a second, which the bars of each kind of work then correct."""
        self._stages, self._speeds = stages, dict(speeds)

    def next_stage(self) -> None:
        self._speeds = {kind: self._speed(kind) for kind in self._speeds}
        self._number, self._measured, self._done = self._number + 1, {}, {}
        if len(self._stages) > 1:
            log.info(f"{self._stage_number()}: {self._stages[self._number - 1].name}.")

    def advance(self, kind: str, tokens: float, seconds: float | None = None) -> None:
        self._done[kind] = self._done.get(kind, 0) + tokens
        if seconds is not None:
            before = self._measured.get(kind, (0, 0))
            self._measured[kind] = before[0] + tokens, before[1] + seconds

    def seconds_left(self) -> float | None:
        if not self._number:
            return None
        return sum(
            max(tokens - (0 if later else self._done.get(kind, 0)), 0) / self._speed(kind)
            for later, stage in enumerate(self._stages[self._number - 1 :])
            for kind, tokens in stage.tokens.items()
        )

    def emit(self, record: logging.LogRecord) -> None:
        self._last_line = time.monotonic()

    def break_silence(self) -> None:
        bar = next(reversed(self.bars), None)
        if bar is not None and not bar.disable:
            bar.refresh()
        elif time.monotonic() - self._last_line >= MAX_SILENCE:
            parts = [self._stage_number()] if self._number and len(self._stages) > 1 else []
            parts.append(bar.status() if bar is not None else "Working")
            left = time_left(bar.seconds_left() if bar is not None else None, self)
            elapsed = f"{tqdm.format_interval(time.monotonic() - self._started)} so far"
            log.info(f"{': '.join(parts)}, {left or elapsed}")

    def _stage_number(self) -> str:
        return f"Stage {self._number} of {len(self._stages)}"

    def _speed(self, kind: str) -> float:
        tokens, seconds = self._measured.get(kind, (0, 0))
        return (tokens + _PRIOR_SECONDS * self._speeds[kind]) / (seconds + _PRIOR_SECONDS)


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_progress() -> Iterator[Progress]:
    """Within the block, the log is never silent for much over `MAX_SILENCE`."""
    progress, stop = Progress(), threading.Event()

    def watch() -> None:
        while not stop.wait(MAX_SILENCE / 12):
            progress.break_silence()

    logger, thread = logging.getLogger("chaintag"), threading.Thread(target=watch, daemon=True)
    token = _current.set(progress)
    logger.addHandler(progress)
    thread.start()
    try:
        yield progress
    finally:
        stop.set()
        thread.join()
        logger.removeHandler(progress)
        _current.reset(token)


def time_left(own_seconds: float | None, progress: Progress | None = None) -> str:
    """For the whole command, if it has said what it expects; else for the step with `own_seconds` left."""
    progress = progress or _current.get()
    if progress is not None and (seconds := progress.seconds_left()) is not None:
        return f"about {tqdm.format_interval(max(seconds, own_seconds or 0))} left in all"
    return "" if own_seconds is None else f"up to {tqdm.format_interval(own_seconds)} left"


class _Bar(tqdm):
    """It counts also where it is hidden, for the lines that stand in for it."""

    def __init__(self, work: str | None, tokens_each: float, **options: Any) -> None:
        self._progress, self._work, self._tokens_each = _current.get(), work, tokens_each
        initial = options.get("initial", 0)
        # The time and the count of the first update, which may have waited for a model to load, and the last.
        self._first = self._last = (0.0, initial)
        self.desc = options["desc"]
        super().__init__(**options)
        if self._progress is not None:
            self._progress.bars.append(self)
            if work is not None:
                self._progress.advance(work, initial * tokens_each)

    def update(self, n: float | None = 1) -> bool | None:
        before, self._last = self._last[0], (time.monotonic(), self._last[1] + (n or 0))
        self._first = self._first if before else self._last
        if self._progress is not None and self._work is not None:
            seconds = self._last[0] - before if before else None
            self._progress.advance(self._work, (n or 0) * self._tokens_each, seconds)
        return super().update(n)

    def seconds_left(self) -> float | None:
        seconds, count = (last - first for first, last in zip(self._first, self._last, strict=True))
        return (self.total - self._last[1]) * seconds / count if self.total and count else None

    def status(self) -> str:
        return f"{self.desc} {self._last[1] / self.total:.0%}" if self.total else str(self.desc)

    @property
    def format_dict(self) -> dict[str, Any]:
        return {**super().format_dict, "left": time_left(self.seconds_left(), self._progress)}

    def close(self) -> None:
        if self._progress is not None:  # by identity, since bars compare by their place on the screen
            self._progress.bars = [bar for bar in self._progress.bars if bar is not self]
        super().close()


def progress_bar(description: str, work: str | None = None, tokens_each: float = 1, **options: Any) -> tqdm:
    """Each step of the bar is `tokens_each` of that kind of `work`, for the command's time left."""
    is_hidden = None if log.isEnabledFor(logging.INFO) else True  # None hides it off a terminal
    return _Bar(work, tokens_each, desc=description, leave=False, disable=is_hidden, **options)
