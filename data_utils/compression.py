"""gzip and Zstandard files, known by the end of their names."""

import gzip
import sys
import zlib
from pathlib import PurePath
from typing import IO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:  # the addons stack
    from backports import zstd

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
DECOMPRESSION_ERRORS = (gzip.BadGzipFile, zlib.error, zstd.ZstdError, EOFError)
# Large text dumps are often packed with `zstd --long=31`, which the default limit refuses.
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def compression_of(path: PurePath) -> str | None:
    return COMPRESSIONS.get(path.suffix.lower())


def uncompressed_name(path: PurePath) -> PurePath:
    """`a.jsonl` for `a.jsonl.zst`."""
    return PurePath(path.stem if compression_of(path) else path.name)


def decompressing(file: IO[bytes], path: PurePath) -> IO[bytes]:
    """The content of `file`, whose name is `path`, as a stream. The caller still closes `file`."""
    match compression_of(path):
        case "gzip":
            return cast(IO[bytes], gzip.GzipFile(fileobj=file))
        case "zstd":
            return cast(IO[bytes], zstd.ZstdFile(file, options=_LONG_WINDOWS))
    return file


def compressing(file: IO[bytes], path: PurePath) -> IO[bytes]:
    """A stream into `file`, whose name is `path`. Closing it leaves `file` open, unless it is `file`."""
    match compression_of(path):
        case "gzip":
            return cast(IO[bytes], gzip.GzipFile("", "wb", fileobj=file, mtime=0))
        case "zstd":
            return cast(IO[bytes], zstd.ZstdFile(file, "wb"))
    return file


def compressed(content: bytes, path: PurePath) -> bytes:
    """What to write to a file of this name."""
    match compression_of(path):
        case "gzip":
            return gzip.compress(content, mtime=0)
        case "zstd":
            return zstd.compress(content, options={zstd.CompressionParameter.checksum_flag: 1})
    return content
