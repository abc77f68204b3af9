"""Users' Parquet files, which may hold the audio itself, as Hugging Face datasets do.

pyarrow is imported where it is used, since most corpora never need it.
"""

import json
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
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
def _opened(path: str | Path) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        # From an open file, because pyarrow would read a path as an address.
        with Path(path).open("rb") as file:
            yield pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (OSError, pyarrow.ArrowException, pl.exceptions.PolarsError) as error:
        raise SpoofgaugeError(f"cannot read {path}: {error}. Check the path and the file.") from None


def read_columns(path: Path) -> tuple[pl.DataFrame, int | None]:
    """Every column as text, and the position of the one that holds audio. That one gives only the clips' names."""
    with _opened(path) as parquet:
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        columns, audio_place = [], None
        for place, (name, kind) in enumerate(pl.DataFrame(schema.empty_table()).schema.items()):
            fields = kind.to_schema() if isinstance(kind, pl.Struct) else {}
            if audio_place is None and rows and (kind == pl.Binary or "bytes" in fields):
                audio_place = place if next(_contents(parquet, name, 0, batch_size=1)) else None
            if "path" in fields:
                column = pl.DataFrame(parquet.read([f"{name}.path"])).to_series().struct.field("path")
            elif kind == pl.Binary or fields:
                column = pl.Series([""] * rows, dtype=pl.String)
            else:
                column = pl.DataFrame(parquet.read([name])).select(pl.nth(0)).to_series()
            feature = described.get(name)
            columns.append(_as_text(column, feature.get("names", []) if isinstance(feature, dict) else []).alias(name))
    return pl.DataFrame(columns), audio_place


def _as_text(column: pl.Series, class_names: list[str]) -> pl.Series:
    if column.dtype.is_nested():
        # A short list may be a score for each class. A long one, such as an embedding, is of no use here.
        column = pl.Series([str(row.to_list()) if row is not None and len(row) <= 2 else "" for row in column])
    text = column.cast(pl.String, strict=False).fill_null("")
    return text.replace({str(number): name for number, name in enumerate(class_names)}) if class_names else text


def read_cell(cell: Cell, stamp: str) -> bytes:
    """`stamp` tells this version of the file from any that was read before."""
    starts, sizes = _row_groups(cell.file, stamp)
    if cell.row >= starts[-1]:
        raise SpoofgaugeError(f"{cell.file} has no row {cell.row:,} any more. Run again.")
    group = int(np.searchsorted(starts, cell.row, side="right")) - 1
    read = _in_memory if sizes[group] <= LARGEST_REREAD_BYTES else _unpacked
    return read(cell.file, stamp, cell.column, group)(cell.row - starts[group])


@cache
def _row_groups(file: str, stamp: str) -> tuple[list[int], list[int]]:
    with _opened(file) as parquet:
        groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    return np.cumsum([0, *(group.num_rows for group in groups)]).tolist(), [group.total_byte_size for group in groups]


def _contents(parquet: Any, column: str, group: int, batch_size: int = 64) -> Iterator[bytes]:
    for batch in parquet.iter_batches(batch_size, [group], [column], use_threads=False):
        for content in batch.column(0).to_pylist():
            yield (content["bytes"] if isinstance(content, dict) else content) or b""


@lru_cache(maxsize=4)
def _in_memory(file: str, stamp: str, column: str, group: int) -> Callable[[int], bytes]:
    with _opened(file) as parquet:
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
