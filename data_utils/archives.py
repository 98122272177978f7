"""Opens a zip archive, such as an Excel workbook, within a limit on what comes out of it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from chaintag.data_utils.compression import DECOMPRESSION_ERRORS
from chaintag.data_utils.sources import ByteBudget
from chaintag.errors import FileError

if TYPE_CHECKING:
    from zipfile import ZipFile

ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def opened_zip(name: str, content: bytes, allowance: ByteBudget) -> Iterator["ZipFile"]:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                allowance.take(member.file_size)
                # Python can bound what comes out of these two methods only.
                if (
                    member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    or member.flag_bits & 1
                ):
                    raise FileError(
                        name, None, "this archive has a password or a rare compression. Unzip it first."
                    )
            yield archive
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, *DECOMPRESSION_ERRORS) as error:
        raise FileError(
            name, None, f"this zip archive is cut short or damaged ({error}). Copy it again."
        ) from None
