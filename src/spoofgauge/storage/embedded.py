"""Users' Parquet files, which may hold the audio itself, as Hugging Face datasets do.

pyarrow is imported where it is used, since most corpora never need it.
"""

import json
import os
import re
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from spoofgauge.errors import SpoofgaugeError

# Parquet is read a row group at a time. One up to this size is read again for each clip; a larger one is unpacked.
LARGEST_REREAD_BYTES = 32_000_000


class Cell(NamedTuple):
    """Where a clip lies. In a clip table it is written FILE.parquet#COLUMN/ROW."""

    file: str
    column: str
    row: int


def cell_prefix(file: Path, column: str) -> str:
    return f"{file}#{column}/"


def cell_of(path: str) -> Cell | None:
    found = re.fullmatch(r"(?is)(.*\.parquet)#(.*)/(\d+)", path) if "#" in path else None
    return Cell(found[1], found[2], int(found[3])) if found else None


@contextmanager
def _opened(path: str | Path, metadata: Any = None) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        # From an open file, because pyarrow would read a path as an address.
        with Path(path).open("rb") as file:
            yield pyarrow.parquet.ParquetFile(file, metadata=metadata, buffer_size=1 << 20, pre_buffer=False)
    except (OSError, pyarrow.ArrowException, pl.exceptions.PolarsError) as error:
        raise SpoofgaugeError(f"cannot read {path}: {error}. Check the path and the file.") from None


def read_columns(path: Path) -> tuple[pl.DataFrame, tuple[int, ...]]:
    """Every column as text, and the positions of those that hold files. These give only the files' names."""
    with _opened(path) as parquet:
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        first: dict[str, Any] = next((batch.to_pylist()[0] for batch in parquet.iter_batches(1)), {})
        columns, file_places = [], []
        for place, name in enumerate(schema.names):
            value, feature = first.get(name), described.get(name)
            if isinstance(value.get("bytes") if isinstance(value, dict) else value, bytes):
                file_places.append(place)
            if isinstance(value, dict) and "path" in value:
                column = pl.DataFrame(parquet.read([f"{name}.path"])).to_series().struct.field("path")
            elif isinstance(value, bytes | dict) or (isinstance(value, list) and len(value) > 2):
                column = pl.Series([""] * rows)  # of no use here, and maybe large
            else:
                column = pl.DataFrame(parquet.read([name])).to_series()
            columns.append(_as_text(column, feature.get("names", []) if isinstance(feature, dict) else []).alias(name))
    return pl.DataFrame(columns), tuple(file_places)


def _as_text(column: pl.Series, class_names: list[str]) -> pl.Series:
    if column.dtype.is_nested():  # such as a score for each class
        column = pl.Series([str(row or "") for row in column.to_list()])
    text = column.cast(pl.String, strict=False).fill_null("")
    return text.replace({str(number): name for number, name in enumerate(class_names)}) if class_names else text


def read_cell(cell: Cell, stamp: str) -> bytes:
    """`stamp` tells this version of the file from any that was read before."""
    metadata, starts = _row_groups(cell.file, stamp)
    if cell.row >= starts[-1]:
        raise SpoofgaugeError(f"{cell.file} has no row {cell.row:,} any more. Run again.")
    group = bisect_right(starts, cell.row) - 1
    read = _in_memory if metadata.row_group(group).total_byte_size <= LARGEST_REREAD_BYTES else _unpacked
    return read(cell.file, stamp, cell.column, group)(cell.row - starts[group])


@cache
def _row_groups(file: str, stamp: str) -> tuple[Any, list[int]]:
    """The file's footer, and the row at which each group starts."""
    with _opened(file) as parquet:
        sizes = (parquet.metadata.row_group(number).num_rows for number in range(parquet.num_row_groups))
        return parquet.metadata, list(accumulate(sizes, initial=0))


def _contents(parquet: Any, column: str, group: int) -> Iterator[bytes]:
    for batch in parquet.iter_batches(64, [group], [column], use_threads=False):
        for content in batch.column(0).to_pylist():
            yield (content["bytes"] if isinstance(content, dict) else content) or b""


@lru_cache(maxsize=4)
def _in_memory(file: str, stamp: str, column: str, group: int) -> Callable[[int], bytes]:
    with _opened(file, _row_groups(file, stamp)[0]) as parquet:
        return list(_contents(parquet, column, group)).__getitem__


@cache
def _scratch(process_id: int) -> Any:
    """A file without a name, which goes with its process. A forked process must not append to its parent's."""
    return tempfile.TemporaryFile()


_writing = threading.Lock()


@cache
def _unpacked(file: str, stamp: str, column: str, group: int) -> Callable[[int], bytes]:
    scratch, spans = _scratch(os.getpid()), []
    with _opened(file) as parquet, _writing:
        for content in _contents(parquet, column, group):
            spans.append((len(content), scratch.tell()))
            scratch.write(content)
        scratch.flush()
    return lambda row: os.pread(scratch.fileno(), *spans[row])
