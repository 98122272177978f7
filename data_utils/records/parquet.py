"""Streams the rows of a Parquet file."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO

from chaintag.data_utils.corpus import UNLABELLED
from chaintag.data_utils.records.names import distinct
from chaintag.data_utils.records.origin import Fields
from chaintag.data_utils.sources import ByteBudget
from chaintag.errors import FileError
from chaintag.installs import importing_for

PARQUET_START = b"PAR1\x15"
NO_LABEL = (-1, -100)  # in `datasets`, and for PyTorch's loss
_BATCH_ROWS = 1024


def parquet_rows(batches: Iterable[Fields]) -> Iterator[Fields]:
    tables = (map(zip, repeat(list(batch)), zip(*batch.values(), strict=True)) for batch in batches)
    return map(dict, chain.from_iterable(tables))


def parquet_batches(
    source: Path | BinaryIO, file: str, allowance: ByteBudget | None = None, names_labels: bool = False
) -> Iterator[Fields]:
    """Some rows at a time, as a list for each column.

    With `names_labels`, an integer label becomes the name that Hugging Face stores for it.
    """
    with importing_for(f"Reading the Parquet file {file}"):
        import pyarrow
        from pyarrow.parquet import ParquetFile
    try:
        with ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as table:
            if allowance:  # a run of equal values takes next to no room in the file
                groups = map(table.metadata.row_group, range(table.num_row_groups))
                chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
                allowance.take(sum(max(each.num_values, each.total_uncompressed_size) for each in chunks))
            labels = _label_names(table.schema_arrow.metadata or {}) if names_labels else {}
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                columns = zip(distinct(batch.schema.names), batch.columns, strict=True)
                yield {name: _named(_values(column), labels.get(name)) for name, column in columns}
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise FileError(file, None, f"this is no whole Parquet file ({error}). Copy it again.") from None


def _values(column: Any) -> list[Any]:
    """Times that Python cannot hold, with nanoseconds or past the year 9999, become strings."""
    import pyarrow

    try:
        return column.cast(_retyped(column.type, as_text=False)).to_pylist()
    except (ValueError, OverflowError):
        values = column.cast(_retyped(column.type, as_text=True)).to_pylist()
    is_timestamp = pyarrow.types.is_timestamp(column.type)
    return [each and each.replace(" ", "T") for each in values] if is_timestamp else values


def _retyped(kind: Any, as_text: bool) -> Any:
    """The type with microseconds for nanoseconds, or with strings for all times."""
    import pyarrow
    from pyarrow import types

    if types.is_struct(kind):
        names = distinct(field.name for field in kind)
        inner = [_retyped(field.type, as_text) for field in kind]
        return (
            kind
            if inner == [field.type for field in kind]
            else pyarrow.struct(zip(names, inner, strict=True))
        )
    if types.is_map(kind):
        item = _retyped(kind.item_type, as_text)
        return kind if item == kind.item_type else pyarrow.map_(kind.key_type, item)
    if types.is_nested(kind):
        item = _retyped(kind.value_type, as_text)
        return kind if item == kind.value_type else pyarrow.large_list(item)
    if as_text and types.is_temporal(kind):
        return pyarrow.string()
    if getattr(kind, "unit", None) != "ns":
        return kind
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.time64("us") if types.is_time(kind) else pyarrow.duration("us")


def _label_names(metadata: dict[bytes, bytes]) -> dict[str, Any]:
    try:
        return _names_in(json.loads(metadata.get(b"huggingface", "{}"))["info"]["features"]) or {}
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}


def _names_in(feature: Any) -> dict[Any, Any] | None:
    """Names by number, under the keys that lead to them.

    Lists are passed over, since a `Sequence` of structs is stored as a struct of lists.
    """
    if isinstance(feature, list):
        return _names_in(feature[0]) if feature else None
    if not isinstance(feature, dict):
        return None
    if isinstance(names := feature.get("names"), list) and all(type(name) is str for name in names):
        return dict(enumerate(names)) | dict.fromkeys(NO_LABEL, UNLABELLED)
    if "feature" in feature and all(
        type(each) in (str, int, type(None)) for key, each in feature.items() if key != "feature"
    ):
        return _names_in(feature["feature"])
    return {key: found for key, each in feature.items() if (found := _names_in(each))}


def _named(value: Any, names: dict[Any, Any] | None) -> Any:
    if not names:
        return value
    if type(value) is list:
        return [names.get(each, each) if type(each) is int else _named(each, names) for each in value]
    if type(value) is dict:
        return {key: _named(each, names.get(key)) for key, each in value.items()}
    return names.get(value, value) if type(value) is int else value
