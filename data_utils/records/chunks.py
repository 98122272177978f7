"""The text of a file or a pipe, a chunk at a time."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from chaintag.data_utils.sources import STDIN, TextDecoder, display_name, open_bytes

CHUNK_BYTES = 32_768  # half of what a pipe holds, so a shorter read means that the writer has paused
LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


class Chunk(NamedTuple):
    text: str  # as it is, line ends and byte order mark included
    paused: bool  # the next chunk may be long in coming
    final: bool


def read_chunks(path: Path, encoding: str) -> Iterator[Chunk]:
    decoder = TextDecoder(display_name(path), encoding)
    may_pause = str(path) == STDIN or not path.is_file()
    with open_bytes(path) as file:
        read, final = file.read1 if may_pause else file.read, False
        while not final:
            content = read(CHUNK_BYTES)
            final = not content
            yield Chunk(decoder.decode(content, final), may_pause and len(content) < CHUNK_BYTES, final)


def chunks_of(text: str) -> Iterator[Chunk]:
    for start in range(0, len(text), CHUNK_BYTES):
        yield Chunk(text[start : start + CHUNK_BYTES], False, False)
    yield Chunk("", False, True)


def whole_lines(text: str) -> list[str]:
    """With their ends. Python's csv module writes \\r\\r\\n on Windows, unless told not to."""
    return LINE.findall(text) if "\r\r\n" in text else io.StringIO(text, newline="").readlines()


def end_of_whole_lines(text: str, final: bool) -> int:
    settled = text.rstrip("\r")  # "\n" may follow
    return len(text) if final else max(settled.rfind("\n"), settled.rfind("\r")) + 1
