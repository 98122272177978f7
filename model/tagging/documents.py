"""The one way in for text without labels: files, folders and records, as a stream of windows."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from chaintag.data_utils.records.chunks import Chunk
from chaintag.data_utils.records.origin import Origin, Records
from chaintag.data_utils.records.reading import named_format, open_input, with_texts
from chaintag.data_utils.sources import STDIN, display_name, list_corpus
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError, FileError
from chaintag.model.core.windows import BATCH_TOKENS, WINDOW_TOKENS, windows
from chaintag.model.tagging import streaming
from chaintag.model.tagging.tokenized import TokenizedSentence
from chaintag.wording import counted

log = logging.getLogger(__name__)

Source = str | os.PathLike[str]

INPUT_FORMATS = ("text", "json", "csv", "excel", "parquet")
_CHARACTERS_A_TOKEN = 64  # as much memory as a token takes, and more characters than one has


class Window(NamedTuple):
    """Sentences that are context for one another. Joined, the `text`s of an origin are its whole text."""

    document: int  # from 0, over all inputs
    sentences: list[TokenizedSentence]  # with offsets into the origin's text; none in mere white space
    origin: Origin
    text: str
    start: int  # of `text` in the origin's
    last: bool  # of its origin


@dataclass(frozen=True)
class TextOptions:
    tokenizer: TokenizerConfig
    text_field: str | None = None
    encoding: str = "utf-8"
    input_format: str | None = None  # by default from the file's name, or from its start
    tokenized: bool = False
    line_by_line: bool = False  # each line of a text is a document
    needs_windows: bool = True  # False lets a window out in parts, as soon as each is settled
    unnamed_are_sheets: bool | None = None  # files whose name gives no format; see `for_files`

    def __post_init__(self) -> None:
        if self.input_format not in (None, *INPUT_FORMATS):
            raise ChaintagError(
                f"--input-format is one of {', '.join(INPUT_FORMATS)}, not {self.input_format!r}."
            )

    def for_files(self, files: list[Path]) -> "TextOptions":
        """A text field says that the input is records, unless some file's name says so already."""
        if self.unnamed_are_sheets is not None:
            return self
        return replace(
            self, unnamed_are_sheets=self.text_field is not None and not any(map(named_format, files))
        )

    def open(self, path: Path, verbatim: bool = False) -> tuple[Records | None, Iterable[Chunk]]:
        """As `open_input`."""
        is_sheet = True if self.unnamed_are_sheets else False if self.tokenized else None
        input_format = self.input_format or ("text" if self.line_by_line and not named_format(path) else None)
        return open_input(path, self.encoding, input_format, self.text_field, verbatim, is_sheet)


def input_files(sources: Source | Iterable[Source]) -> list[Path]:
    """The files that these files and folders stand for, each once. All exist."""
    files: dict[Path, None] = {}
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        listing = list_corpus(source, prose=True)
        files |= dict.fromkeys(listing.files)
        for reason, names in listing.left_out.items():
            log.info(f"{source}: {counted(len(names), 'name')} left out, such as {names[0]} ({reason}).")
    for file in files:
        if str(file) != STDIN and not file.exists():
            raise FileError(file, None, "no such file or folder. Check the path, or give - for stdin.")
    return list(files)


def read_windows(
    sources: Source | Iterable[Source],
    tokenizer: TokenizerConfig,
    text_field: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Window]:
    """The windows that have sentences, in order and in flat memory. Each file or record is a document."""
    found = _windows(input_files(sources), TextOptions(tokenizer, text_field, encoding))
    return (window for window in found if window and window.sentences)


def read_batches(files: list[Path], options: TextOptions) -> Iterator[list[Window]]:
    """All windows. A batch goes out when it is full or the input pauses; the first, once it has a token."""
    batch: list[Window] = []
    size, wanted = 0, 1
    for window in _windows(files, options):
        if window:
            batch.append(window)
            size += _weight(window)
        if batch and (size >= wanted or not window):
            yield batch
            batch, size, wanted = [], 0, BATCH_TOKENS
    if batch:
        yield batch


def _weight(window: Window) -> int:
    """In tokens. Empty texts and the other fields of a record fill memory too."""
    origin = window.origin
    characters = len(origin.written) or len(str(origin.fields or "")) if window.last else 0
    held = 1 + (characters + len(window.text)) // _CHARACTERS_A_TOKEN
    return max(held, sum([len(sentence.tokens) for sentence in window.sentences]))


def _windows(files: list[Path], options: TextOptions) -> Iterator[Window | None]:
    """None wherever the input pauses."""
    split = streaming.splitter(options.tokenized, options.tokenizer)
    document = -1
    options = options.for_files(files)
    said: set[str] = set()
    for path in files:
        name = display_name(path)
        records, chunks = options.open(path)
        if records is None:
            origin = Origin(name)
            split_file = streaming.line_by_line(split) if options.line_by_line else split
            for part in streaming.text_windows(chunks, name, split_file, options.needs_windows):
                if part:
                    document += part.opens_document
                    yield Window(max(document, 0), part.sentences, origin, part.text, part.start, part.last)
                else:
                    yield None
            continue
        for record in with_texts(records, options.text_field, said):
            if record:
                document += 1
                yield from _record_windows(document, *record, split)
            else:
                yield None


def _record_windows(document: int, origin: Origin, text: str, split: streaming.Splitter) -> list[Window]:
    parts = split(text, 0, True).documents
    sentences = parts[0] if len(parts) == 1 else list(chain.from_iterable(parts))
    found, start = [], 0
    if len(text) > WINDOW_TOKENS:  # most records are too short to fill a window
        streaming.check_lengths(sentences, origin.file, lambda _: origin.line)
        *earlier, sentences = list(windows(sentences)) or [[]]
        for window in earlier:
            end = window[-1].offsets[-1][1]
            found.append(Window(document, window, origin, text[start:end], start, False))
            start = end
    return [*found, Window(document, sentences, origin, text[start:], start, True)]
