"""The files of `chaintag tag`: where each one's results go, and what happens when one cannot be read."""

import io
import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path

from chaintag.atomic import replacing, restrict
from chaintag.data_utils.compression import compressing, uncompressed_name
from chaintag.data_utils.output_guard import check_outputs, check_stdout
from chaintag.data_utils.records.origin import NoRecords
from chaintag.data_utils.records.reading import named_format, with_texts
from chaintag.data_utils.sources import STDIN
from chaintag.errors import ChaintagError, FileError
from chaintag.model.tagging.documents import TextOptions, input_files
from chaintag.wording import counted

log = logging.getLogger(__name__)

# Writes the results of these files to stdout; the flag says whether each result names its file.
Work = Callable[[list[Path], bool], None]

_SUFFIXES = {"aligned": ".txt", "conll": ".conll", "csv": ".csv", "label-studio": ".json"}
_MASKED_SUFFIXES = {"excel": ".csv", "parquet": ".jsonl"}


class TagRun:
    """Checks the inputs and outputs at once, before a model is loaded."""

    def __init__(
        self, sources: list[str], output: str | None, output_format: str | None, force: bool, is_pooled: bool
    ) -> None:
        """With `is_pooled`, all files give one result."""
        self.files = input_files(sources)
        self._format, self._failed = output_format, 0
        self._folders = [path for path in (Path(each).expanduser() for each in sources) if path.is_dir()]
        self._is_several = len(sources) > 1 or bool(self._folders)
        self._output = Path(output).expanduser() if output and output != STDIN else None
        self._targets: dict[Path, Path] = {}
        if not output or not self._output:
            check_stdout(self.files)
        elif not is_pooled and (
            self._output.is_dir()
            or output.endswith(("/", os.sep))
            or (self._is_several and not self._output.suffix and not self._output.exists())
        ):
            self._targets = {file: self._output / self._name_of(file, len(sources)) for file in self.files}
            self._check_targets(sources, force)
        else:
            check_outputs([(self._output, None)], sources, force=force)

    def _name_of(self, file: Path, sources: int) -> Path:
        """Within the output folder."""
        if str(file) == STDIN:
            raise ChaintagError("stdin has no name for a file in a folder. Give --output a file's name.")
        folder = next((each for each in self._folders if file.is_relative_to(each)), None)
        name = (
            Path(folder.resolve().name if sources > 1 else "", file.relative_to(folder))
            if folder
            else Path(file.name)
        )
        if self._format == "masked":
            suffix = _MASKED_SUFFIXES.get(named_format(file) or "", "")
        else:
            suffix = _SUFFIXES.get(self._format or ("" if named_format(file) else "aligned"), ".jsonl")
        return name.with_name(uncompressed_name(name).name + suffix) if suffix else name

    def _check_targets(self, sources: list[str], force: bool) -> None:
        inputs = {file.resolve() for file in self.files}
        taken: dict[Path, Path] = {}
        for file, target in self._targets.items():
            if target.resolve() in inputs:
                raise FileError(target, None, "this is input, which would be lost. Name another folder.")
            if taken.setdefault(target, file) != file:
                raise FileError(
                    target, None, f"both {taken[target]} and {file} would go here. Tag them apart."
                )
            check_outputs([(target, None)], sources if len(taken) == 1 else (), force=force)

    def write(self, work: Work, options: TextOptions) -> None:
        if self._targets:
            self._write_each(work)
            return
        files = [file for file in self.files if self._is_readable(file, options)]
        if files:
            with _stdout_into(self._output) if self._output else nullcontext(), _with_advice():
                work(files, self._is_several)

    def _write_each(self, work: Work) -> None:
        assert self._output
        is_new = not self._output.exists()
        for file, target in self._targets.items():
            with self._going_on(), _stdout_into(target):
                work([file], False)
        if is_new and self._output.exists():
            restrict(self._output)

    def _is_readable(self, file: Path, options: TextOptions) -> bool:
        """A stream takes nothing back, so each of several files is read through first."""
        if not self._is_several or not file.is_file():
            return True
        is_masked = self._format == "masked"
        with self._going_on(), _without_notes():
            records, chunks = options.open(file, verbatim=is_masked)
            deque(
                chunks
                if records is None
                else records
                if is_masked
                else with_texts(records, options.text_field),
                0,
            )
            return True
        return False

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            with _with_advice():
                yield
        except FileError as error:
            self._failed += 1
            log.error(f"chaintag: error: {error}")

    def check_all_read(self) -> None:
        if self._failed:
            failed = f"{self._failed:,} of {counted(len(self.files), 'file')} could not be read"
            raise ChaintagError(
                f"{failed}, and nothing of {'it' if self._failed == 1 else 'them'} was written."
            )


@contextmanager
def _with_advice() -> Iterator[None]:
    try:
        yield
    except NoRecords as error:
        advice = "To tag the file as prose, give --input-format text."
        raise FileError(error.file, error.line, f"{error.message}\n{advice}") from None


@contextmanager
def _without_notes() -> Iterator[None]:
    logger = logging.getLogger("chaintag")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def _stdout_into(path: Path) -> Iterator[None]:
    with replacing(path) as file:
        packed = compressing(file, path)
        text = io.TextIOWrapper(packed, "utf-8", "replace", newline="")
        try:
            with redirect_stdout(text):
                yield
        finally:
            text.detach()  # flushes, and leaves the file for `replacing` to close
            if packed is not file:
                packed.close()
