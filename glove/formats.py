"""Parsers for vector files, in blocks of rows so that memory stays flat.

Text (GloVe, word2vec, fastText): a word and its values on each line, with or without a first line
`ROWS DIMENSION`. Binary (word2vec): that first line, then each word, a space, and raw float32 values.
"""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import takewhile
from typing import IO, NamedTuple

import numpy as np

from chaintag.data_utils.compression import DECOMPRESSION_ERRORS
from chaintag.errors import FileError

MAX_DIMENSION = 20_000
MAX_LINE = 1 << 20
MAX_BINARY_WORD = 10_000
BLOCK_BYTES = 1 << 20

_HEADER = re.compile(r"[ \t]*([0-9]{1,12})[ \t]+([0-9]{1,12})[ \t]*(?:\r\n?|\n|$)")
_FIELD = re.compile(r"[^ \t\n]+")  # str.split would also cut at no-break spaces and U+0085
_NUMBER = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf(inity)?)", re.I | re.A)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # what surrogateescape makes of such bytes
_LATIN_1 = re.compile("[ -~]{0,40}[\udce0-\udcff]")  # too short to be cut, and ends as in café
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")
_TEXT_ROW = re.compile(r"\s*[^ \t]+[ \t][-+.0-9eE \t\r\n]{7}")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_UNREADABLE = (OSError, zipfile.BadZipFile, *DECOMPRESSION_ERRORS)
_FETCH_AGAIN = "Fetch or export the file again."


class Block(NamedTuple):
    words: list[str]  # "" where a row has no word, or no whole one
    values: np.ndarray  # [words, dimension]


def read_blocks(stream: IO[bytes], file: object) -> Iterator[Block]:
    """The rows of a vector file in any format, told apart by content. `file` is for messages."""
    try:
        start = stream.read(1 << 12)
        stream.seek(0)
    except _UNREADABLE as error:
        raise _damaged(file, 1, error) from error
    if start.startswith(_FASTTEXT_MAGIC):
        raise FileError(file, None, "this is a fastText model. Use the .vec file that comes with it.")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FileError(file, 1, "the text is UTF-16. Save the file as UTF-8.")
    text = start.decode(errors="surrogateescape")
    header = _HEADER.match(text)
    if header and _is_binary(text[header.end() :]):
        stream.read(header.end())
        return _binary_blocks(stream, file, int(header[1]), _checked_dimension(int(header[2]), file, 1))
    return _text_blocks(stream, file)


def _is_binary(body: str) -> bool:
    """Whether what follows the header has bytes that are no text, and starts with no row of text."""
    return bool(_NOT_TEXT.search(body)) and not _TEXT_ROW.match(body)


def _damaged(file: object, line: int | None, error: Exception) -> FileError:
    return FileError(file, line, f"the file is cut short or damaged ({error}). {_FETCH_AGAIN}")


def _checked_dimension(dimension: int, file: object, line: int) -> int:
    if dimension == 0:
        raise FileError(
            file,
            line,
            "expected a word and its values, as in 'paris 0.12 -0.5', with spaces between them. "
            "Vectors are read from GloVe, word2vec and fastText .vec files, also inside .gz, .zst or .zip.",
        )
    if dimension > MAX_DIMENSION:
        raise FileError(
            file, line, f"vectors of {dimension:,} values are past the limit of {MAX_DIMENSION:,}."
        )
    return dimension


def _count_values(fields: list[str]) -> int:
    """How many fields at the end are numbers. The first field is a word, even if it looks like one."""
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(fields[1:])))


def _text_blocks(stream: IO[bytes], file: object) -> Iterator[Block]:
    promised, dimension, rows, number = None, 0, 0, 0
    for lines in _numbered_lines(stream, file):
        number = lines[-1][0]
        if not dimension:
            first_number, first = lines[0]
            if header := _HEADER.fullmatch(first):
                promised, dimension = int(header[1]), int(header[2])
                del lines[0]
            else:
                dimension = _count_values(_FIELD.findall(first))
            _checked_dimension(dimension, file, first_number)
        if lines:
            rows += len(lines)
            yield _parse_lines(lines, dimension, file)
    if promised is not None and rows != promised:
        fix = f"It is cut short. {_FETCH_AGAIN}" if rows < promised else "Correct or remove that line."
        raise FileError(
            file, number, f"the file ends after {rows:,} vectors, but its first line says {promised:,}. {fix}"
        )


def _numbered_lines(stream: IO[bytes], file: object) -> Iterator[list[tuple[int, str]]]:
    """The lines that are not blank, with their numbers, a block at a time."""
    lines: list[tuple[int, str]] = []
    number = size = 0
    try:
        with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
            while line := text.readline(MAX_LINE):
                number += 1
                if len(line) == MAX_LINE:
                    raise FileError(
                        file,
                        number,
                        f"the line is past the limit of {MAX_LINE:,} characters: no word vector.",
                    )
                if not line.isspace():
                    lines.append((number, line))
                    size += len(line)
                if size >= BLOCK_BYTES:
                    yield lines
                    lines, size = [], 0
    except _UNREADABLE as error:
        raise _damaged(file, number + 1, error) from error
    if lines:
        yield lines


def _parse_lines(lines: list[tuple[int, str]], dimension: int, file: object) -> Block:
    separator = "\t" if "\t" in lines[0][1].rstrip() else " "
    block = _parse_rows([line.partition(separator)[::2] for _, line in lines], dimension)
    if block is None:  # a word with spaces, or a fault: look at each line
        block = _parse_rows([_split_row(line, dimension, file, number) for number, line in lines], dimension)
        assert block is not None
    for row, (word, (number, _)) in enumerate(zip(block.words, lines, strict=True)):
        if _NOT_UTF8.search(word):
            if _LATIN_1.fullmatch(word) or not _is_truncated_word(word):
                raise FileError(file, number, "the word is not UTF-8. Save the file as UTF-8.")
            block.words[row] = ""
    if (bad := _first_not_finite(block)) is not None:
        raise FileError(file, lines[bad][0], _not_finite_message(block.words[bad]))
    return block


def _is_truncated_word(word: str) -> bool:
    """word2vec cuts a long word after a number of bytes, even inside a character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(word.encode(errors="surrogateescape"))
    except UnicodeDecodeError:  # an unfinished last character is no error: it waits for more
        return False
    return True


def _parse_rows(rows: list[tuple[str, str]], dimension: int) -> Block | None:
    """Parse (word, values) pairs at C speed; None unless each has `dimension` numbers."""
    if not rows[0][1].strip():  # loadtxt warns when it finds no data at all
        return None
    try:
        values = np.loadtxt([row[1] for row in rows], dtype=np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    words = [row[0].strip(" \t") for row in rows]
    return Block(words, values) if values.shape == (len(rows), dimension) else None


def _split_row(line: str, dimension: int, file: object, number: int) -> tuple[str, str]:
    """The word of a line, which may hold spaces or be blank, and its values."""
    fields = _FIELD.findall(line)
    if line[0] in " \t" and len(fields) == dimension:
        fields.insert(0, "")
    found = _count_values(fields)
    if found == dimension:
        return " ".join(fields[:-dimension]), " ".join(fields[-dimension:])
    fix = "Mend or remove this line."
    if found < dimension < len(fields):
        cause = f"the value {fields[-found - 1][:40]!r} is not a number"
    else:
        cause = f"{fields[0][:40]!r} has {len(fields) - 1} values, but the first line sets {dimension}"
    if found < dimension and not line.endswith("\n"):
        fix = f"The file seems cut short. {_FETCH_AGAIN}"
    raise FileError(file, number, f"{cause}. {fix}")


def _first_not_finite(block: Block) -> int | None:
    finite = np.isfinite(block.values).all(axis=1)
    return None if finite.all() else int(finite.argmin())


def _not_finite_message(word: str) -> str:
    return f"the vector of {word[:40]!r} holds NaN, infinity or a value too large for float32. Remove it."


def _binary_blocks(stream: IO[bytes], file: object, promised: int, dimension: int) -> Iterator[Block]:
    """A binary file has no lines, so messages count vectors."""
    width, rows, data = 4 * dimension, 0, b""
    while len(data) <= MAX_BINARY_WORD + width:
        try:
            chunk = stream.read(BLOCK_BYTES)
        except _UNREADABLE as error:
            raise _damaged(f"{file}, after vector {rows:,}", None, error) from error
        if not chunk:
            break
        data += chunk
        words: list[str] = []
        values, position = [], 0
        while rows + len(words) < promised and 0 <= (space := data.find(b" ", position)) < len(data) - width:
            # The original tool ends each vector with a newline; gensim does not.
            words.append(data[position:space].lstrip(b"\n").decode(errors="surrogateescape"))
            position = space + 1 + width
            values.append(data[space + 1 : position])
        block = Block(words, np.frombuffer(b"".join(values), "<f4").reshape(-1, dimension))
        _check_binary_block(block, file, rows)
        yield block
        rows, data = rows + len(words), data[position:]
    if rows < promised:
        raise FileError(
            f"{file}, vector {rows + 1:,}",
            None,
            f"the file is cut short or damaged: its first line says {promised:,} vectors. {_FETCH_AGAIN}",
        )
    if data.strip():
        raise FileError(
            file, 1, f"more data follows the {promised:,} vectors that this line gives. {_FETCH_AGAIN}"
        )


def _check_binary_block(block: Block, file: object, rows_before: int) -> None:
    for row, word in enumerate(block.words, rows_before + 1):
        if "\n" not in word and _NOT_UTF8.search(word) and _is_truncated_word(word):
            block.words[row - rows_before - 1] = ""
        elif "\n" in word or _NOT_UTF8.search(word):
            raise FileError(
                f"{file}, vector {row:,}", None, f"the word is not one line of UTF-8. {_FETCH_AGAIN}"
            )
    if (bad := _first_not_finite(block)) is not None:
        place = f"{file}, vector {rows_before + bad + 1:,}"
        raise FileError(place, None, _not_finite_message(block.words[bad]))
