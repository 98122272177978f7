"""The errors that a user can mend."""

import errno
import os

# How the system, C++, ONNX Runtime, TensorFlow, PyTorch and the dynamic linker say it.
_NO_MEMORY = (
    os.strerror(errno.ENOMEM),
    "bad_alloc",
    "bad allocation",
    "Failed to allocate memory",
    "OOM when allocating",
    "can't allocate memory",
    "out of memory",
    "failed to map segment",
    "can't start new thread",
)


class ChaintagError(Exception):
    """A mistake in a file, an option or a model folder. The message gives the cause and the fix."""


class FileError(ChaintagError):
    """A fault at a known place in a file."""

    def __init__(self, file: object, line: int | None, message: str) -> None:
        super().__init__(file, line, message)
        self.file, self.line, self.message = str(file), line, message

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.message}"


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether the error, or one that caused it, is for lack of memory. Libraries have no common type."""
    if error is None or isinstance(error, FileError):  # which may quote any words
        return False
    is_said = not isinstance(error, ChaintagError) and any(words in str(error) for words in _NO_MEMORY)
    return is_said or isinstance(error, MemoryError) or is_out_of_memory(error.__cause__)
