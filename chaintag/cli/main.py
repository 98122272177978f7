"""The `chaintag` command: picks a command's module, and turns failures into messages and exit codes."""

import argparse
import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

import chaintag
from chaintag.atomic import private_outputs
from chaintag.cli.help import add_help
from chaintag.errors import ChaintagError, is_out_of_memory
from chaintag.installs import importing_for
from chaintag.model.core.setting_checks import suggestion
from chaintag.model.neural.startup import own_process
from chaintag.notes import notes_to_stderr

COMMANDS = ("train", "evaluate", "tag", "label", "check", "audit", "convert", "compare", "export", "serve")
USER_ERROR = 2
INTERRUPTED = 130  # as shells report SIGINT


class _Parser(argparse.ArgumentParser):
    """Reports a bad option in a line or two, since the usage of `train` fills a screen."""

    def error(self, message: str) -> NoReturn:
        raise ChaintagError(f"{message}\nSee `{self.prog} --help`.")

    def parse_all(self, argv: Sequence[str]) -> argparse.Namespace:
        args, unknown = self.parse_known_args(argv)
        if unknown:
            hint = suggestion(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"Unknown argument {unknown[0]!r}.{hint}")
        return args


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    _fill_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # as all files are, whatever the locale
    own_process()
    try:
        with notes_to_stderr(), private_outputs(), importing_for("This command"):
            _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_stdout()  # the reader, such as `head`, has all that it wants
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if not isinstance(error, ChaintagError | OSError) and not is_out_of_memory(error):
            raise
        print(f"chaintag: error: {_describe(error)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_stdout()
        return USER_ERROR
    return 0


def _run(argv: list[str]) -> None:
    if not argv or argv[0] in ("-h", "--help"):
        print(_overview())
    elif argv[0] == "--version":
        print(f"chaintag {chaintag.__version__}")
    elif argv[0] in COMMANDS:
        command = _command(argv[0])
        parser = _Parser(
            prog=f"chaintag {argv[0]}",
            description=command.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a new option must not change what a script's abbreviation means
            add_help=False,
        )
        add_help(parser, getattr(command, "COMMON_OPTIONS", None))
        command.add_arguments(parser)
        command.run(parser.parse_all(argv[1:]))
    else:
        raise ChaintagError(
            f"Unknown command {argv[0]!r}.{suggestion(argv[0], COMMANDS)}\n"
            f"The commands are {', '.join(COMMANDS)}."
        )


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"chaintag.cli.{name}")


def _overview() -> str:
    summaries = [f"  {name:<10}{str(_command(name).__doc__).splitlines()[0]}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: chaintag COMMAND [options]\n",
            f"{chaintag.__doc__}\n",
            "commands:",
            *summaries,
            "\n`chaintag COMMAND --help` lists a command's options; `chaintag --version` gives the version.",
        ]
    )


def _fill_closed_streams() -> None:
    """Else the next file to be opened would become one. Using stdin or stdout still fails, with a message."""
    for name, flags, mode in (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, encoding="utf-8"))


def _describe(error: Exception) -> str:
    if is_out_of_memory(error):
        return "There is not enough memory. Close other programs, raise the limit, or give less data at once."
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "stdin or stdout is closed. Redirect it to a file, or to /dev/null."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def _discard_stdout() -> None:
    """Keep Python's last flush, at exit, from failing again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
