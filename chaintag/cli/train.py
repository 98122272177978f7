"""Train a tagger and save it.

With no options, it trains on a small built-in sample, offline. For your own data:

    chaintag train --train train.conll --dev dev.conll --test test.conll

With few labels and much plain text, use distillation. A transformer teacher is trained on
your labels and tags the text; a small, fast student then learns from those pseudo-labels:

    chaintag train --train train.conll --transformer FacebookAI/roberta-base --unlabelled texts/
"""

from __future__ import annotations

import argparse
import logging
import shlex
import sys
from collections.abc import Collection
from dataclasses import MISSING
from typing import TYPE_CHECKING, Any

from chaintag.cli.read_options import add_read_options
from chaintag.model.core.families import taggers_by_setting
from chaintag.model.core.setting_checks import Setting, flag, settings_of
from chaintag.model.training.run_options import DistillationOptions, RunOptions

if TYPE_CHECKING:
    from chaintag.tagger import Tagger

log = logging.getLogger(__name__)

EXAMPLE = "Maria Lopez flew from Madrid to Berlin to meet the German directors of Siemens ."
_DISTILLATION = "distillation (a teacher writes pseudo-labels)"
# What `--help` shows. `--help-all` shows the rest too.
MODEL_OPTIONS = {
    "model": ("--tagger", "--preset", "--vectors", "--epochs"),
    "fine-tuning and gazetteers": ("--init-from", "--word-lists"),
}
COMMON_OPTIONS = {
    "labelled data": ("--train", "--dev", "--test"),
    **MODEL_OPTIONS,
    _DISTILLATION: ("--unlabelled", "--transformer", "--teacher"),
    "output": ("--output", "--resume"),
}
_METAVARS = {int: "N", float: "X", str: "TEXT"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--train FILE] [--dev FILE] [--test FILE] [--output DIR] [options]"
    distillation = parser.add_argument_group(_DISTILLATION)
    for setting in settings_of(DistillationOptions).values():
        _add_flag(distillation, [setting], _help(setting))
    add_training_options(parser)


def add_training_options(parser: argparse.ArgumentParser, leave_out: Collection[str] = ()) -> None:
    """The run's own options, those of reading, and every tagger's settings; but for some, by name."""
    for setting in settings_of(RunOptions).values():
        if setting.name not in leave_out:
            _add_flag(parser, [setting], _help(setting))
    parser.add_argument("--config", metavar="FILE.toml", help="read options from a file; flags override it")
    add_read_options(parser)

    groups: dict[str, Any] = {}
    for name, by_tagger in taggers_by_setting().items():
        if name in leave_out:
            continue
        title = f"settings of --tagger {', '.join(by_tagger)}"
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        _add_flag(groups[title], list(by_tagger.values()), _shared_help(by_tagger))


def run(args: argparse.Namespace) -> None:
    from chaintag.model.distillation.pipeline import train_and_save
    from chaintag.model.training.results import score_lines
    from chaintag.tagger import Tagger

    tagger, config = train_and_save(vars(args))
    if not config.is_chief:
        return
    print(*score_lines(tagger.info), sep="\n")
    if config.is_sample:
        _show_example(Tagger(tagger), config.options.output)


def _add_flag(parser: Any, declared: list[Setting], help: str) -> None:
    """One flag for a setting that several taggers may declare. Values are checked later, as all are."""
    kinds, metadata = declared[0].kinds, declared[0].metadata
    metavar = metadata.get("metavar")
    if "choices" in metadata:
        choices = dict.fromkeys(choice for each in declared for choice in each.metadata.get("choices", ()))
        metavar = "|".join(map(str, choices))
    how: dict[str, Any]
    if bool in kinds and str in kinds:
        how = {"nargs": "?", "const": True, "metavar": metavar}
    elif bool in kinds:
        how = {"action": argparse.BooleanOptionalAction}
    elif list in kinds or tuple in kinds:
        how = {"action": "extend", "nargs": "+", "metavar": metavar or "TEXT"}
    else:
        how = {"type": kinds[0], "metavar": metavar or _METAVARS[kinds[0]]}
    # None means "not given", so that a flag's default never overrides --config or --resume.
    parser.add_argument(flag(declared[0].name), default=None, help=help.replace("%", "%%"), **how)


def _help(setting: Setting) -> str:
    text, default = setting.metadata.get("help", ""), setting.default
    if "(default" in text or any(default is absent for absent in (None, False, MISSING)):
        return text
    return f"{text} (default: {'on' if default is True else default})"


def _shared_help(by_tagger: dict[str, Setting]) -> str:
    taggers_by_help: dict[str, list[str]] = {}
    for tagger, setting in by_tagger.items():
        taggers_by_help.setdefault(_help(setting), []).append(tagger)
    if len(taggers_by_help) == 1:
        return next(iter(taggers_by_help))
    return "; ".join(f"{', '.join(taggers)}: {text}" for text, taggers in taggers_by_help.items())


def _show_example(tagger: Tagger, output: str) -> None:
    from chaintag.cli.tag_formats import Writer

    print()
    Writer("aligned").write(tagger.annotate([[EXAMPLE.split()]])[0])
    sys.stdout.flush()
    # An installed package has the command, and not the checkout's two scripts.
    command = "python {}.py" if sys.argv[0].endswith("train.py") else "chaintag {}"
    train, evaluate = command.format("train"), command.format("evaluate")
    log.info(
        "That was the small built-in sample. For real data:\n"
        f"  {train} --train train.conll --dev dev.conll --test test.conll\n"
        f"  {train} --dataset wnut17\n"
        f"To try this model:\n  {evaluate} --model {shlex.quote(output)} --interactive"
    )
