"""Entities for a column of a Spark DataFrame. Needs the extra `spark`."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from chaintag.api import load
from chaintag.errors import ChaintagError
from chaintag.model.saving import storage
from chaintag.tagger import Tagger

try:
    import pyarrow as pa
    from pyspark import SparkContext, SparkFiles, TaskContext
    from pyspark.errors import AnalysisException
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.functions import arrow_udf
    from pyspark.sql.types import StringType
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'chaintag.spark needs {error.name}. In the chaintag folder, run: pip install ".[spark]"'
    ) from error

ENTITIES_TYPE = "array<struct<text: string, label: string, start: int, end: int, confidence: double>>"
_ARROW_TYPE = pa.list_(
    pa.struct(
        {
            "text": pa.string(),
            "label": pa.string(),
            "start": pa.int32(),
            "end": pa.int32(),
            "confidence": pa.float64(),
        }
    )
)
BYTES_AT_ONCE = 200_000  # an Arrow batch is cut by rows, however long they are


def with_entities(
    frame: DataFrame,
    model: str | os.PathLike[str],
    text_column: str = "text",
    output_column: str = "entities",
) -> DataFrame:
    """`frame` with one more column: the entities of each row's text, which is one document.

    `model` is a model folder on the driver, which Spark sends to the workers. Each Python worker
    loads it once. A null text gives null, and an empty one an empty array.
    """
    folder = Path(model).expanduser().resolve()
    if not storage.read_info(folder).has_entities:
        raise ChaintagError(f"The model in {folder} gives plain tags, so it finds no entities.")
    if output_column.lower() in map(str.lower, frame.columns):
        raise ChaintagError(f"The DataFrame has a column {output_column!r} already. Set output_column.")
    texts = _text_column(frame, text_column)
    archive = _ship(frame.sparkSession.sparkContext, folder, _version(folder))

    def find_entities(batch: pa.Array) -> pa.Array:
        task = TaskContext.get()
        tagger = _worker_tagger(archive, task.cpus() if task else 1)
        return pa.array(_entities(tagger, batch.to_pylist()), _ARROW_TYPE)

    # Otherwise Spark may copy the call into a filter, and tag each row twice.
    udf = arrow_udf(find_entities, ENTITIES_TYPE).asNondeterministic()  # type: ignore[call-overload]
    # As bytes: Spark lets broken UTF-8 into strings, and Arrow would fail the job on one such row.
    return frame.withColumn(output_column, udf(texts.cast("binary")))


def _text_column(frame: DataFrame, name: str) -> Column:
    try:
        column = frame[f"`{name}`" if name in frame.columns else name]  # else a dot leads into a struct
        kind = frame.select(column).schema[0].dataType
    except AnalysisException as error:
        raise ChaintagError(
            f"The DataFrame has no single column {name!r}. Set text_column to one of {frame.columns}."
        ) from error
    if not isinstance(kind, StringType):
        raise ChaintagError(
            f"The column {name!r} holds {kind.simpleString()}. Set text_column to one of strings."
        )
    return column


def _version(folder: Path) -> str:
    """Differs for each folder, and after each training into it."""
    files = [(path, path.stat().st_size, path.stat().st_ctime_ns) for path in storage.files_under(folder)]
    return hashlib.sha256(repr(files).encode()).hexdigest()[:16]


@cache
def _ship(context: SparkContext, folder: Path, version: str) -> str:
    """Give Spark a copy of the folder, and return the name under which workers find it unpacked."""
    staging = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, staging, ignore_errors=True)  # executors that start later fetch it too
    archive = Path(shutil.make_archive(f"{staging}/chaintag-{version}", "zip", folder))
    context.addArchive(str(archive))
    return archive.name


@lru_cache(maxsize=4)
def _worker_tagger(archive: str, threads: int) -> Tagger:
    return load(SparkFiles.get(archive), threads)


def _entities(tagger: Tagger, texts: Iterable[bytes | None]) -> Iterator[list[dict[str, Any]] | None]:
    for group in _groups(texts):
        tagged = tagger.tag_texts([(text or b"").decode(errors="replace") for text in group])
        for text, sentences in zip(group, tagged, strict=True):
            found = [entity._asdict() for sentence in sentences for entity in sentence.entities]
            yield None if text is None else found


def _groups(texts: Iterable[bytes | None]) -> Iterator[list[bytes | None]]:
    group, size = [], 0
    for text in texts:
        group.append(text)
        size += len(text or b"")
        if size >= BYTES_AT_ONCE:
            yield group
            group, size = [], 0
    yield group
