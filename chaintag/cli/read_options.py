"""The options of every command that reads a corpus."""

import argparse
from dataclasses import fields, replace

from chaintag.data_utils.options import FORMATS, OFFSETS, TAG_KINDS, TAGSETS, TOKENIZERS, ReadOptions


def add_read_options(parser: argparse.ArgumentParser) -> None:
    """Each `dest` is a field of `ReadOptions`, and is `None` unless it was given."""
    add = parser.add_argument_group("reading data (an ordinary file needs none of these)").add_argument
    add("--column", metavar="N|NAME", help="the column or JSON field of the tags; numbers count from 1")
    add("--word-column", metavar="N|NAME", help="the column or JSON field of the words")
    add("--encoding", metavar="E", help="the encoding of the files (default: utf-8)")
    add("--labels", metavar="LIST|FILE", help="names for integer tags, in order: O,B-PER,I-PER or a file")
    add("--tokenizer", choices=TOKENIZERS, help="how raw text is tokenized")
    add(
        "--offsets",
        metavar="LIST",
        help=f"how spans count (default: found from the text): {', '.join(OFFSETS)}",
    )
    add("--input-format", choices=FORMATS, help="the format (default: found from the content)")
    add("--tags-as", choices=TAG_KINDS, help="whether tags mark spans (default: found from the tags)")
    add("--tagset", choices=TAGSETS, help="map Brown or Penn tags to the 12 universal ones")


def read_options(args: argparse.Namespace, defaults: ReadOptions | None = None) -> ReadOptions:
    """The options that were given, on top of `defaults`."""
    given = {field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}
    return replace(
        defaults or ReadOptions(), **{name: value for name, value in given.items() if value is not None}
    )
