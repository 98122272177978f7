"""`masked`: the input as it was, but for what is masked."""

import argparse
import json
import logging
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from chaintag.cli.outputs.base import keep_line_ends
from chaintag.cli.tag_files import TagRun
from chaintag.cli.tag_formats import printable
from chaintag.data_utils.records.origin import Origin, Records
from chaintag.data_utils.records.passing import exact_fields, one_line, to_json
from chaintag.data_utils.sources import display_name
from chaintag.errors import FileError
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.tagging.documents import TextOptions
from chaintag.model.tagging.masking.files import masked_lines, masked_prose, masked_records
from chaintag.model.tagging.masking.masker import Masker
from chaintag.model.tagging.streaming import splitter
from chaintag.model.tagging.tokenized import TokenizedSentence
from chaintag.wording import excerpts_withheld

log = logging.getLogger(__name__)


def mask_files(run: TagRun, model: ChainModel, options: TextOptions, args: argparse.Namespace) -> None:
    split = splitter(options.tokenized, options.tokenizer)

    def tokenize(text: str) -> list[TokenizedSentence]:
        return list(chain.from_iterable(split(text, 0, True).documents)) if text else []

    masker = Masker(model, tokenize, args.threshold, args.types, args.pseudonyms, args.patterns)
    with excerpts_withheld():
        run.write(_Writer(masker, options, args.keep_fields or []).write, options)
    counts = ", ".join(f"{count:,} {label}" for label, count in masker.counts.most_common())
    log.info(f"Masked: {counts or 'nothing'}.")


class _Writer:
    def __init__(self, masker: Masker, options: TextOptions, kept: list[str]) -> None:
        self._masker, self._options, self._kept = masker, options, kept

    def write(self, files: list[Path], names_files: bool) -> None:
        keep_line_ends()
        counts, line_is_open = self._masker.counts.copy(), False
        try:
            for file in files:
                for part in filter(None, chain(["\n" * line_is_open], self._parts(file, names_files))):
                    sys.stdout.write(part)
                    sys.stdout.flush()  # before more input is awaited
                    line_is_open = not part.endswith("\n")
        except FileError:
            self._masker.counts = counts
            raise

    def _parts(self, file: Path, names_files: bool) -> Iterator[str]:
        name, options = display_name(file), self._options
        records, chunks = options.open(file, verbatim=True)
        if records is not None:
            yield from self._records(records, names_files)
            return
        yield _heading(name) * names_files
        if options.line_by_line:
            yield from masked_lines(self._masker, chunks, name)
        else:
            yield from masked_prose(
                self._masker, chunks, name, splitter(options.tokenized, options.tokenizer)
            )

    def _records(self, records: Records, names_files: bool) -> Iterator[str]:
        """Among several files, JSON records are lines that name their file, and a sheet has a heading."""
        file = None
        for batch in masked_records(self._masker, records, self._kept):
            parts = []
            for origin, written in batch:
                if names_files and not origin.sheet:
                    parts.append(_named_line(origin, written))
                    continue
                if origin.sheet and origin.file != file:
                    parts.append(_heading(origin.file) * (names_files or file is not None))
                    file = origin.file
                parts.append(written)
            yield "".join(parts)


def _heading(name: str) -> str:
    return f"==> {printable(name)} <==\n"


def _named_line(origin: Origin, written: str) -> str:
    if origin.fields is None:
        return ""
    line = one_line(written)
    if "file" in origin.fields:
        fields = exact_fields(replace(origin, fields=json.loads(line), written=line))
        line = to_json(
            {
                f"original_{key}" if re.fullmatch("(original_)*file", key) else key: fields[key]
                for key in fields
            }
        )
    if not line.startswith("{"):  # a bare string, or a row
        line = f'{{"{"row" if line.startswith("[") else "text"}": {line}}}'
    return f'{line[:-1]}{", " * bool(origin.fields)}"file": {to_json(origin.file)}}}\n'
