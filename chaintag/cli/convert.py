"""Write a corpus in another format or tag scheme.

The name of OUT gives the format: .conllu, .jsonl, .csv, .tsv, .spacy, .words.txt (with a .tags.txt
beside it), or else tab-separated columns. A further .gz or .zst compresses it.
"""

import argparse
import logging
import sys
from pathlib import Path

from chaintag.cli.read_options import add_read_options, read_options
from chaintag.data_utils.compression import uncompressed_name
from chaintag.data_utils.file_names import parallel_files
from chaintag.data_utils.model_labels import model_labelled
from chaintag.data_utils.output_guard import check_outputs, check_stdout
from chaintag.data_utils.schemes import PREFIXES
from chaintag.data_utils.sources import STDIN, write_files
from chaintag.data_utils.writing import OUTPUT_FORMATS, format_corpus
from chaintag.errors import ChaintagError

logger = logging.getLogger(__name__)
_SUFFIXES = {f".{name}": name for name in ("conllu", "jsonl", "csv", "tsv", "spacy")} | {".json": "jsonl"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a corpus: a file, a folder, or - for stdin")
    parser.add_argument("target", metavar="OUT", help="the file to write, or - for stdout")
    parser.add_argument(
        "--output-format", choices=list(OUTPUT_FORMATS), help="(default: from the name of OUT)"
    )
    parser.add_argument(
        "--scheme", choices=list(PREFIXES), type=str.lower, help="for entities (default: iob2)"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace OUT, let IO merge adjacent entities, and write _ for what the format cannot hold",
    )
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from chaintag.data_utils.reading import read_corpus

    output_format, paths = _destination(Path(args.target).expanduser(), args.output_format)
    check_outputs([(path, None) for path in paths], [args.source], force=args.force, in_place=True)
    if not paths:
        check_stdout([args.source])
    corpus = read_corpus(args.source, read_options(args))
    for note in corpus.notes:
        logger.info("%s: %s", args.source, note)
    if args.scheme and not corpus.has_entities:
        raise ChaintagError(f"{args.source} has plain tags, which have no scheme. Leave out --scheme.")
    texts = format_corpus(corpus, output_format, args.scheme or "iob2", args.force)
    if corpus.has_context and not OUTPUT_FORMATS[output_format].keeps_documents:
        logger.info("The %s format has no document marks, so they are left out.", output_format)
    if model_labelled(corpus) and not OUTPUT_FORMATS[output_format].keeps_fields:
        logger.info("The %s format cannot say that the data is model-labelled. jsonl does.", output_format)
    if paths:
        write_files(dict(zip(paths, texts, strict=True)))
        logger.info("Wrote %s sentences to %s.", f"{len(corpus.sentences):,}", " and ".join(map(str, paths)))
    else:
        sys.stdout.buffer.write(texts[0].encode() if isinstance(texts[0], str) else texts[0])


def _destination(target: Path, chosen: str | None) -> tuple[str, list[Path]]:
    """The format, and its files: none for stdout."""
    pair = parallel_files(target)
    suffix = uncompressed_name(target).suffix.lower()
    output_format = chosen or ("parallel" if pair else _SUFFIXES.get(suffix, "conll"))
    if (output_format == "parallel") != bool(pair):
        raise ChaintagError("Parallel files, and no others, are named NAME.words.txt and NAME.tags.txt.")
    return output_format, list(pair or ([] if str(target) == STDIN else [target]))
