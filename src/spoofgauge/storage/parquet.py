"""Parquet files of ours. Each records its kind's format version."""

from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import atomic, check_format

FORMAT_VERSIONS = {"manifest": 1, "shard": 1, "quality": 1, "scores": 1, "sources": 1}


def write(path: Path, table: pl.DataFrame, kind: str) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        table.write_parquet(file, metadata={f"spoofgauge.{kind}": str(FORMAT_VERSIONS[kind])})


def read(path: Path, kind: str) -> pl.DataFrame:
    try:
        # From an open file, because polars would read a path as a pattern or an address.
        with path.open("rb") as file:
            version = int(pl.read_parquet_metadata(file)[f"spoofgauge.{kind}"])
            check_format(path, version, FORMAT_VERSIONS[kind])
            file.seek(0)
            return pl.read_parquet(file)
    except (OSError, KeyError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise SpoofgaugeError(
            f"{path} is missing or damaged. Fetch it again, or run `spoofgauge verify --repair`."
        ) from None
