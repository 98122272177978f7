"""From a path, a folder or stdin to text, and back."""

import codecs
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple, cast

from chaintag.atomic import note_input, replacing
from chaintag.data_utils.compression import DECOMPRESSION_ERRORS, compressed, compression_of, decompressing
from chaintag.data_utils.file_names import NOT_DATA, file_pair, fold_pairs, is_data
from chaintag.data_utils.limits import (
    MAX_EMPTY_LINES,
    MAX_EXPANSION,
    MAX_FILE_BYTES,
    MAX_LINE_CHARACTERS,
    SMALL_FILE_BYTES,
)
from chaintag.errors import ChaintagError, FileError

PathName = str | os.PathLike[str]
STDIN = "-"


def display_name(path: Path) -> str:
    return "stdin" if str(path) == STDIN else str(path)


class Listing(NamedTuple):
    files: list[Path]  # in reading order; a pair of files is listed by its text
    left_out: dict[str, list[str]]  # by reason, the names within the folder


def list_corpus(source: PathName, without: Iterable[PathName] = (), prose: bool = False) -> Listing:
    """The files that `source` stands for; for a folder, all but the files and folders in `without`.

    With `prose`, the files are text without labels, and each stands for itself.
    """
    path = Path(source).expanduser()
    if not os.fspath(source):
        raise ChaintagError("The name of the corpus is empty. Give a file or a folder.")
    if os.fspath(source) == STDIN or not os.path.isdir(path):
        return Listing([path], {})
    note_input(path)
    others = [other for other in without if os.fspath(other) != STDIN and _identity(other) != _identity(path)]
    barred = {_identity(file) for other in others for file in opened_files(other)} - {None}
    seen = {_identity(path)}
    found: list[Path] = []
    left_out: dict[str, list[str]] = {}
    pending = _entries(path)
    while pending:
        entry = pending.pop()
        identity = _identity(entry)
        if not is_data(entry.name, prose):
            reason = NOT_DATA
        elif identity in barred:
            reason = "given as other data"
        elif not (entry.is_file() or entry.is_dir()):
            reason = "a broken link, or no ordinary file"
        elif identity in seen:
            reason = "a link to what is read already"
        else:
            seen.add(identity)
            if entry.is_dir():
                note_input(entry)
                pending += _entries(entry)
            else:
                found.append(entry)
            continue
        left_out.setdefault(reason, []).append(entry.relative_to(path).as_posix())
    if not found:
        but = " but those given as other data" if "given as other data" in left_out else ""
        message = f"this folder holds no data files{but}. Name a corpus file, or its folder."
        raise FileError(path, None, message)
    files, unpaired = (found, {}) if prose else fold_pairs(found)
    for file, reason in unpaired.items():
        left_out.setdefault(reason, []).append(file.relative_to(path).as_posix())
    return Listing(files, left_out)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), reverse=True)
    except OSError as error:
        raise FileError(folder, None, f"cannot be read: {error.strerror}.") from None


def _identity(path: PathName) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        status = Path(path).expanduser().stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def corpus_files(source: PathName, without: Iterable[PathName] = ()) -> list[Path]:
    return list_corpus(source, without).files


def opened_files(source: PathName, without: Iterable[PathName] = ()) -> list[Path]:
    """Every file that reading `source` would open."""
    return [path for listed in corpus_files(source, without) for path in file_pair(listed) or (listed,)]


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """A file's content, decompressed, or stdin. A fault in opening or reading it becomes a `FileError`."""
    if str(path) == STDIN and sys.stdin is None:
        raise ChaintagError("There is nothing to read: stdin is closed. Name a file.")
    note_input(0 if str(path) == STDIN else path)
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == STDIN else path.open("rb") as file:
            yield cast(BufferedIOBase, decompressing(file, path))
    except FileNotFoundError:
        raise FileError(path, None, "no such file or folder. Check the path.") from None
    except DECOMPRESSION_ERRORS as error:
        message = f"this is no whole {compression_of(path)} file ({error}). Copy it again."
        raise FileError(path, None, message) from None
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}.") from None


class ByteBudget:
    """How much may come out of one packed file, so that a small one cannot fill the memory."""

    def __init__(self, name: str, packed_bytes: int = MAX_FILE_BYTES) -> None:
        self._name = name
        self.left = self._limit = min(MAX_FILE_BYTES, max(SMALL_FILE_BYTES, MAX_EXPANSION * packed_bytes))

    def take(self, count: int) -> None:
        self.left -= count
        if self.left >= 0:
            return
        if self._limit == MAX_FILE_BYTES:
            message = (
                f"over the limit of {MAX_FILE_BYTES // 10**6} MB a file. Split it into a folder of files."
            )
        else:
            message = (
                f"over the limit: it unpacks to more than {MAX_EXPANSION} times its size, as no real text "
                "does. If it is a corpus all the same, unpack it first."
            )
        raise FileError(self._name, None, message)

    def read(self, file: IO[bytes] | BufferedIOBase) -> bytes:
        chunks = []
        while chunk := file.read(1 << 24):
            self.take(len(chunk))
            chunks.append(chunk)
        return b"".join(chunks)


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        is_packed = compression_of(path) and path.is_file()
        return ByteBudget(display_name(path), path.stat().st_size if is_packed else MAX_FILE_BYTES).read(file)


class TextDecoder:
    """Turns a file's bytes into text, whole or chunk by chunk, and names the line where they are none."""

    def __init__(self, name: str, encoding: str) -> None:
        try:
            "".encode(encoding)  # refuses codecs that are not for text
            self._decoder = codecs.getincrementaldecoder(encoding)()
        except LookupError:
            raise ChaintagError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
        self._name, self._encoding, self._line = name, encoding, 1

    def decode(self, content: bytes, final: bool = True) -> str:
        """The text as it is, with its line ends and byte order mark."""
        try:
            text = self._decoder.decode(content, final)
        except UnicodeError as error:
            before, what = "", "this"
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(self._encoding, "replace")
                what = f"byte 0x{error.object[error.start]:02x}"
            message = (
                f"{what} is not {codecs.lookup(self._encoding).name} text. Name the file's "
                "encoding with --encoding (such as cp1252, latin-1 or utf-16), or save it as UTF-8."
            )
            raise self._error(before, message) from None
        if "\0" in text:
            message = "a NUL byte: this is a binary file, or UTF-16. Save it as text, or give --encoding."
            raise self._error(text[: text.index("\0")], message)
        if not final:
            self._line += text.count("\n")
        return text

    def _error(self, text_before: str, message: str) -> FileError:
        return FileError(self._name, self._line + unix_lines(text_before).count("\n"), message)


def read_text(path: Path, encoding: str) -> str:
    """The text of a file, without a byte order mark and with `\\n` for every kind of line end."""
    return unix_lines(TextDecoder(display_name(path), encoding).decode(read_bytes(path))).removeprefix(
        "\ufeff"
    )


def unix_lines(text: str) -> str:
    # "\r\r\n" is what Python's csv module writes on Windows without newline="".
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str, name: str) -> list[str]:
    """Lines end at `\\n` alone: `str.splitlines` would also cut at U+0085 and U+2028."""
    if len(text) > MAX_EMPTY_LINES and (breaks := text.count("\n")) > MAX_EMPTY_LINES:
        visible = len(text) - breaks - text.count(" ") - text.count("\t")
        if breaks > visible + MAX_EMPTY_LINES:
            raise FileError(name, None, f"over the limit of {MAX_EMPTY_LINES:,} empty lines. Remove them.")
    lines = text.split("\n")
    longest = max(lines, key=len) if len(text) > MAX_LINE_CHARACTERS else ""
    if len(longest) > MAX_LINE_CHARACTERS:
        message = f"over the limit of {MAX_LINE_CHARACTERS:,} characters a line. Are line breaks missing?"
        raise FileError(name, lines.index(longest) + 1, message)
    return lines


def write_files(texts: Mapping[Path, str | bytes]) -> None:
    """Write text as UTF-8, compressed for `.gz` and `.zst`. No file is replaced until all are whole."""
    with ExitStack() as drafts:
        for path, text in texts.items():
            file = drafts.enter_context(replacing(path))
            file.write(compressed(text.encode() if isinstance(text, str) else text, path))
            file.flush()


def fingerprint(source: PathName, without: Iterable[PathName] = ()) -> str:
    """A digest of the contents of every file that reading `source` would open."""
    digest = hashlib.sha256()
    for path in opened_files(source, without):
        digest.update(hashlib.sha256(read_bytes(path)).digest())
    return digest.hexdigest()
