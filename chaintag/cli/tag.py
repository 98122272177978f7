"""Tag text files, folders, or records in CSV, JSON, Excel or Parquet.

Each file or record is a document, and input may have any size. Typed lines are answered one by one.

  chaintag tag --model saved/ news.txt
  chaintag tag posts.csv > posts.jsonl
  chaintag tag posts.jsonl --uncertain 200 --output-format doccano > to-correct.jsonl
  chaintag tag mail.txt --output-format masked --threshold 0.02
  chaintag tag notes/ --output-format masked --types PER EMAIL --pseudonyms --output masked/
"""

from __future__ import annotations

import argparse
import gc
import logging
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from chaintag.data_utils.options import TOKENIZERS
from chaintag.data_utils.schemes import PREFIXES
from chaintag.data_utils.sources import STDIN
from chaintag.errors import ChaintagError

if TYPE_CHECKING:
    from chaintag.cli.outputs.base import Output
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.tagging.documents import TextOptions

log = logging.getLogger(__name__)

_TAG_FORMATS = ("aligned", "conll", "jsonl")
_ENTITY_FORMATS = ("csv", "masked", "doccano", "prodigy", "label-studio")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[STDIN], metavar="FILE|FOLDER", help="or - for stdin (the default)")
    add("--model", default="saved", metavar="FOLDER", help="the model (default: saved)")
    add_tokenizing = parser.add_mutually_exclusive_group().add_argument
    add_tokenizing(
        "--tokenized",
        action="store_true",
        help="a sentence a line, tokens split by spaces, an empty line between documents",
    )
    add_tokenizing(
        "--tokenizer", choices=TOKENIZERS, help="how raw text is tokenized (default: as in training)"
    )
    add("--text-field", metavar="NAME", help="the field of a record's text (default: by name and content)")
    add(
        "--input-format",
        choices=("text", "json", "csv", "excel", "parquet"),
        help="text tags any file as prose (default: by the file's name, or its start)",
    )
    add("--encoding", default="utf-8", help="of the input (default: utf-8); the output is always UTF-8")
    add(
        "--output-format",
        choices=_TAG_FORMATS + _ENTITY_FORMATS,
        help="default: jsonl for records; else aligned, or conll with --uncertain",
    )
    add(
        "--output", metavar="FILE|FOLDER", help="in place of stdout; a folder gets a file for each input file"
    )
    add("--force", action="store_true", help="let --output replace files that exist")
    add("--line-by-line", action="store_true", help="each line of a text is a document, answered at once")
    add("--scheme", choices=tuple(PREFIXES), help="of the entity tags that come out (default: iob2)")
    add_model_options(parser)
    extra = parser.add_mutually_exclusive_group().add_argument
    extra("--nbest", type=positive, metavar="K", help="the K most probable tag sequences of each sentence")
    extra("--uncertain", type=positive, metavar="N", help="only the N sentences most worth labelling next")
    add = parser.add_argument_group("with --output-format masked").add_argument
    add(
        "--types",
        nargs="+",
        metavar="TYPE",
        help="mask only these (default: the model's types, CARD, EMAIL, IBAN, IP, PHONE and the patterns')",
    )
    add("--pseudonyms", action="store_true", help="the same entity is [PER_1] throughout a document")
    add("--patterns", metavar="FILE", help="also mask these: a line is TYPE: regular expression")
    add("--keep-fields", nargs="+", metavar="NAME", help="fields of records that are left as they are")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Those that `evaluate` takes too."""
    parser.add_argument("--threads", type=positive, metavar="N", help="the most cores to use (default: all)")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="also take each token that is in an entity with a probability of P or more; "
        "lower finds more, with more false alarms (try 0.02 for masking)",
    )


def positive(value: str) -> int:
    if not value.isdecimal() or not int(value):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {value!r}")
    return int(value)


def run(args: argparse.Namespace) -> None:
    from chaintag.api import load
    from chaintag.cli.tag_files import TagRun
    from chaintag.model.tagging.documents import TextOptions
    from chaintag.model.tagging.threshold import with_threshold

    _check_options(args)
    files = TagRun(args.files, args.output, args.output_format, args.force, is_pooled=bool(args.uncertain))
    model = load(args.model, threads=args.threads).model
    thresholded = with_threshold(model, args.threshold, args.nbest)
    if not model.info.has_entities and (args.scheme or args.output_format in _ENTITY_FORMATS):
        option = "--scheme" if args.scheme else f"--output-format {args.output_format}"
        raise ChaintagError(f"{option} is for entity tags, and the model in {args.model} gives plain tags.")
    if typed := args.files == [STDIN] and sys.stdin.isatty():
        log.info("Type a line to tag it. Ctrl-D ends.")
    options = TextOptions(
        model.info.text_tokenizer(args.tokenizer),
        args.text_field,
        args.encoding,
        args.input_format,
        tokenized=args.tokenized,
        line_by_line=typed or args.line_by_line,
        needs_windows=model.uses_context,
    ).for_files(files.files)
    # A batch is many small objects and no cycles: collect seldom, and never walk the model.
    gc.freeze()
    gc.set_threshold(200_000)
    if args.output_format == "masked":
        from chaintag.cli.outputs.masked import mask_files

        mask_files(files, model, options, args)
    else:
        files.write(partial(_tag, thresholded, options, args), options)
    files.check_all_read()


def _check_options(args: argparse.Namespace) -> None:
    from chaintag.model.tagging.annotation import check_nbest

    check_nbest(args.nbest or 0)
    if args.output_format in _ENTITY_FORMATS and (args.nbest or args.scheme):
        option = "--nbest" if args.nbest else "--scheme"
        raise ChaintagError(f"{args.output_format} shows no tags, so it takes no {option}. Choose jsonl.")
    if args.output_format == "masked" and args.uncertain:
        raise ChaintagError("masked writes the whole input, so it takes no --uncertain.")
    for option in ("types", "pseudonyms", "patterns", "keep_fields"):
        if getattr(args, option) and args.output_format != "masked":
            raise ChaintagError(f"--{option.replace('_', '-')} is for masking. Give --output-format masked.")


def _tag(
    model: ChainModel, options: TextOptions, args: argparse.Namespace, files: list[Path], names_files: bool
) -> None:
    from chaintag.model.tagging.documents import named_format, read_batches
    from chaintag.model.tagging.tagged_windows import tag_batch, uncertain_windows

    batches = read_batches(files, options)
    first = next(batches, [])  # what comes through a pipe has no name to tell its format
    batches = chain([first] if first else [], batches)
    has_records = any(window.origin.fields is not None for window in first) or (
        args.input_format is None and any(map(named_format, files))
    )
    default = "jsonl" if has_records else "conll" if args.uncertain else "aligned"
    output = _output(args.output_format or default, model, args, names_files)
    if args.uncertain:
        for window, sentences in uncertain_windows(model, batches, args.uncertain):
            output.write(window, sentences)
    else:
        nbest = args.nbest or 0
        for batch in batches:
            for window, sentences in tag_batch(model, batch, output.needs_confidence or nbest > 0, nbest):
                output.write(window, sentences)
            sys.stdout.flush()  # before more input is awaited
    output.close()


def _output(name: str, model: ChainModel, args: argparse.Namespace, names_files: bool) -> Output:
    from chaintag.cli.outputs import base, entity_table, lines, pre_annotations

    formats: dict[str, type[Output]] = {
        "aligned": lines.Aligned,
        "conll": lines.Conll,
        "jsonl": lines.JsonLines,
        "csv": entity_table.EntityTable,
        "doccano": pre_annotations.Doccano,
        "prodigy": pre_annotations.Prodigy,
        "label-studio": pre_annotations.LabelStudio,
    }
    request = base.Request(
        names_files, bool(args.uncertain), model.info.has_entities, args.scheme, args.nbest or 0
    )
    return formats[name](request)
