"""Names for tags that a file gives as integers, as Hugging Face datasets do."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from chaintag.data_utils.corpus import UNLABELLED
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.parquet import NO_LABEL
from chaintag.data_utils.sources import read_text
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

_INTEGER = re.compile(r"-?[0-9]+(\.0)?")  # pandas writes 3.0 in a column with gaps
_NO_LABEL = dict.fromkeys(map(str, NO_LABEL), UNLABELLED)


def names_for_numbers(part: RawCorpus, tags: Iterable[str], options: ReadOptions) -> dict[str, str]:
    """The name of each of the part's distinct `tags` if all are integers; else nothing."""
    numbers = [tag for tag in tags if tag != UNLABELLED]
    if not numbers or not all(map(_INTEGER.fullmatch, numbers)):
        return {}
    if options.labels is None:
        if options.tags_as == "plain":
            return {tag: UNLABELLED for tag in numbers if tag.removesuffix(".0") in _NO_LABEL}
        message = (
            "the tags are integers. Name them in order with --labels O,B-PER,I-PER,... or --labels FILE, "
            "choose other tags with --column, or keep the numbers with --tags-as plain."
        )
        raise part.error_at(0, message)
    names = label_names(options.labels, options.encoding)
    for tag in numbers:
        if tag.removesuffix(".0") not in names:
            given = counted(len(names.keys() - _NO_LABEL), "name")
            message = f"tag {excerpt(tag)} has no name: --labels gives {given}, from 0 up."
            raise part.error_at(part.tags.index(tag), f"{message} List them all, in order.")
    return {tag: names[tag.removesuffix(".0")] for tag in numbers}


def label_names(labels: str | list[str], encoding: str) -> dict[str, str]:
    """Names by number, from a list, from names with commas between them, or from a file."""
    if not isinstance(labels, str):
        return _NO_LABEL | {str(number): str(name).strip() for number, name in enumerate(labels)}
    if "," in labels and not os.path.isfile(labels):
        return label_names(labels.split(","), encoding)
    text = read_text(Path(labels), encoding).strip()
    if not text.startswith(("[", "{")):
        return label_names(text.split("\n" if "\n" in text else ","), encoding)
    try:
        given = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(
            labels, error.lineno, f"not valid JSON ({error.msg}). Write one name a line."
        ) from None
    if isinstance(given, list):
        return label_names(given, encoding)
    pairs = ((value, key) if isinstance(value, int) else (key, value) for key, value in given.items())
    return _NO_LABEL | {str(number): str(name) for number, name in pairs}
