"""A short `--help` for a command with many options, and `--help-all` for the rest."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any

# Flags (or the names of positional arguments), under the titles of their groups.
OptionGroups = Mapping[str, Sequence[str]]


def add_help(parser: argparse.ArgumentParser, common: OptionGroups | None) -> None:
    """`--help` shows only the `common` options, if the command names any."""
    if common is None:
        parser.add_argument("-h", "--help", action="help", help="show this help and exit")
        return
    parser.add_argument("-h", "--help", action=_ShortHelp, nargs=0, const=common, **_about("the common"))
    parser.add_argument("--help-all", action="help", **_about("all"))


def _about(which: str) -> dict[str, Any]:
    return {"help": f"show {which} options and exit", "default": argparse.SUPPRESS}


class _ShortHelp(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        short = argparse.ArgumentParser(
            parser.prog,
            parser.usage,
            parser.description,
            epilog=f"`{parser.prog} --help-all` lists every option: file formats, network size, dropout\n"
            "and the settings of each tagger.",
            formatter_class=parser.formatter_class,
            add_help=False,
        )
        actions = {name: each for each in parser._actions for name in each.option_strings or [each.dest]}
        for title, names in self.const.items():
            group = short.add_argument_group(title)
            for name in names:
                group._add_action(actions[name])
        short.print_help()
        parser.exit()
