"""Values and counts as they stand in messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_withheld = ContextVar("is_withheld", default=False)


@contextmanager
def excerpts_withheld() -> Iterator[None]:
    """While text is masked, no message repeats any of it."""
    token = _is_withheld.set(True)
    try:
        yield
    finally:
        _is_withheld.reset(token)


def excerpt(value: object, width: int = 60) -> str:
    """A user's value, quoted and short enough for a message."""
    if _is_withheld.get():
        return "(not shown)"
    text = repr(value[: width + 1] if isinstance(value, str) else value)
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
