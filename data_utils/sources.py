"""From a path, a folder or stdin to text, and back."""

import codecs
import gzip
import hashlib
import os
import re
import sys
import zlib
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from chaintag.data_utils.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS
from chaintag.errors import ChaintagError, FileError

STDIN = "-"
_NOT_DATA = re.compile(
    r"[._~].*|(readme|licen[cs]e|copying|changelog)(\..*)?|.*(\.md|\.bak|~)", re.IGNORECASE
)
_PARALLEL = re.compile(r"(.*\.|)(words|tags)(\.txt(?:\.gz)?)")


def display_name(path: Path) -> str:
    return "stdin" if str(path) == STDIN else str(path)


def parallel_files(path: Path) -> tuple[Path, Path] | None:
    """`NAME.words.txt` and `NAME.tags.txt`, given either of them."""
    match = _PARALLEL.fullmatch(path.name)
    if not match:
        return None
    words, tags = (path.with_name(f"{match[1]}{part}{match[3]}") for part in ("words", "tags"))
    return (words, tags) if match[1] or (words.exists() and tags.exists()) else None


def corpus_files(source: str | os.PathLike[str]) -> list[Path]:
    """The files that `source` stands for, in reading order. A parallel pair is listed by its words."""
    path = Path(source).expanduser()
    if not os.fspath(source):
        raise ChaintagError("The name of the corpus is empty. Give a file or a folder.")
    if os.fspath(source) == STDIN or not os.path.isdir(path):
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(map(_NOT_DATA.fullmatch, file.relative_to(path).parts))
    )
    if not found:
        raise FileError(path, None, "this folder holds no data files. Name a corpus file, or its folder.")
    return list(dict.fromkeys((parallel_files(file) or (file,))[0] for file in found))


def read_bytes(path: Path) -> bytes:
    try:
        if str(path) == STDIN:
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise FileError(path, None, "no such file or folder. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileError(path, None, f"this is no whole gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        message = f"over the limit of {MAX_FILE_BYTES // 10**6} MB a file. Split it into a folder of files."
        raise FileError(display_name(path), None, message)
    return content


def read_text(path: Path, encoding: str) -> str:
    """The text of a file, without a byte order mark and with `\\n` for every kind of line end."""
    content, name = read_bytes(path), display_name(path)
    try:
        text = _unix_lines(content.decode(encoding))
    except LookupError:
        raise ChaintagError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = _unix_lines(content[: error.start].decode(encoding, "replace")).count("\n") + 1
        message = (
            f"byte 0x{content[error.start]:02x} is not {codecs.lookup(encoding).name} text. Name the file's "
            "encoding with --encoding (such as cp1252, latin-1 or utf-16), or save it as UTF-8."
        )
        raise FileError(name, line, message) from None
    if "\0" in text:
        message = "a NUL byte: this is a binary file, or UTF-16. Save it as text, or give --encoding."
        raise FileError(name, text.count("\n", 0, text.index("\0")) + 1, message)
    return text.removeprefix("\ufeff")


def _unix_lines(text: str) -> str:
    # "\r\r\n" is what Python's csv module writes on Windows without newline="".
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str, name: str) -> list[str]:
    """Lines end at `\\n` alone: `str.splitlines` would also cut at U+0085 and U+2028."""
    lines = text.split("\n")
    longest = max(lines, key=len)
    if len(longest) > MAX_LINE_CHARACTERS:
        message = f"over the limit of {MAX_LINE_CHARACTERS:,} characters a line. Are line breaks missing?"
        raise FileError(name, lines.index(longest) + 1, message)
    return lines


def write_files(texts: dict[Path, str]) -> None:
    """Write UTF-8, compressed for `.gz`. No file is replaced until all are whole."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, text in texts.items():
            content = gzip.compress(text.encode(), mtime=0) if path.suffix.lower() == ".gz" else text.encode()
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # a pipe or a device
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = Path(cleanup.enter_context(TemporaryDirectory(dir=target.parent)), "draft")
            drafts[target].write_bytes(content)
            if target.exists():
                drafts[target].chmod(target.stat().st_mode)
        for target, draft in drafts.items():
            draft.replace(target)


def fingerprint(source: str | os.PathLike[str]) -> str:
    """A digest of the contents of every file that reading `source` would open."""
    digest = hashlib.sha256()
    for listed in corpus_files(source):
        for path in parallel_files(listed) or (listed,):
            digest.update(hashlib.sha256(read_bytes(path)).digest())
    return digest.hexdigest()
