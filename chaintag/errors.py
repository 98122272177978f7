"""The errors that a user can mend."""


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
