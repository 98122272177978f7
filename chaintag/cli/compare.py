"""Train several taggers on the same data, and compare them.

It prints each one's score, accuracy on known and unknown words, training time and tagging speed, and a
paired interval against the best. No model is saved.

    chaintag compare --train train.conll --test test.conll --taggers baseline hmm3 crf
"""

import argparse
import json
import logging
from dataclasses import fields

from chaintag.cli.read_options import add_read_options, read_options
from chaintag.data_utils.options import ReadOptions
from chaintag.errors import ChaintagError
from chaintag.model.core.families import DEFAULT_TAGGER, TAGGERS, abilities, family, tagger_settings
from chaintag.model.core.setting_checks import flag, suggestion

log = logging.getLogger(__name__)

LADDER = sorted(TAGGERS, key=lambda tagger: tagger == DEFAULT_TAGGER)
_RUN_OPTIONS = ("dataset", "vectors", "seed")
_SETTINGS = ("preset", "epochs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--train", metavar="FILE", help="tagged data: a file, a folder or - (default: the sample)")
    add("--dev", metavar="FILE", help="data to choose epochs on (default: 10%% of --train)")
    add("--test", metavar="FILE", help="data to compare on (default: dev)")
    add("--dataset", metavar="NAME", help="download a public corpus, as `chaintag train` does")
    add(
        "--taggers",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"any of {' '.join(LADDER)} (default: all)",
    )
    add(
        "--vectors",
        nargs="+",
        action="extend",
        metavar="NAME|PATH|none",
        help=f"word vectors for {DEFAULT_TAGGER}",
    )
    add("--preset", metavar="NAME", help=f"the preset of {DEFAULT_TAGGER}")
    add("--epochs", type=int, metavar="N", help=f"epochs of crf and {DEFAULT_TAGGER}")
    add("--seed", type=int, metavar="N", help="the seed of all that is random")
    add("--json", action="store_true", help="print JSON, with scores as fractions")
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from chaintag.glove import load_vectors
    from chaintag.model.core.job import TrainingJob
    from chaintag.model.training.comparison import compare
    from chaintag.model.training.config import vectors_to_load
    from chaintag.model.training.run_options import RunOptions, parsed
    from chaintag.model.training.splits import read_splits, refuse_without_data

    taggers = _chosen(args.taggers or LADDER)
    given = {name: value for name, value in vars(args).items() if value is not None}
    options = parsed(RunOptions, {name: given[name] for name in _RUN_OPTIONS if name in given})
    own = {
        tagger: {*tagger_settings(tagger), *(["vectors"] * abilities(tagger).vectors)} for tagger in taggers
    }
    for name in (*_SETTINGS, "vectors"):
        if name in given and not any(name in names for names in own.values()):
            raise ChaintagError(
                f"None of these --taggers takes {flag(name)}. Leave it out, or add {DEFAULT_TAGGER}."
            )
    settings = {
        tagger: family(tagger).resolve_settings(
            tagger, {name: given[name] for name in _SETTINGS if name in given and name in own[tagger]}
        )
        for tagger in taggers
    }
    if is_sample := args.train is None and args.dataset is None:
        refuse_without_data(each.name for each in fields(ReadOptions) if getattr(args, each.name, None))
    splits, _ = read_splits(
        args.train, args.dev, args.test, dataset=args.dataset, options=read_options(args), seed=options.seed
    )
    jobs = [
        TrainingJob(tagger, splits["train"], splits["dev"], settings[tagger], options.seed)
        for tagger in taggers
    ]
    for job in jobs:  # before any training, so that missing vectors cost no wait
        if abilities(job.tagger).vectors:
            job.vectors = list(map(load_vectors, vectors_to_load(options, job.settings, None, is_sample)))
    scored = "test" if "test" in splits else "dev"
    if scored == "dev":
        log.info("No --test given: comparing on dev.")
    result = compare(jobs, splits[scored], scored)
    print(json.dumps(result.to_json(), indent=2) if args.json else result)


def _chosen(written: list[str]) -> list[str]:
    """Names stand apart or are joined by commas."""
    names = list(dict.fromkeys(name for text in written for name in text.replace(",", " ").split())) or [""]
    for name in names:
        if name not in TAGGERS:
            raise ChaintagError(
                f"--taggers takes {', '.join(LADDER)}, not {name!r}.{suggestion(name, LADDER)}"
            )
    return names
