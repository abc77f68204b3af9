"""Parquet files of ours. Each records its kind, its format version and a checksum of all its bytes."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import atomic, check_format

FORMAT_VERSIONS = {"manifest": 2, "shard": 2, "quality": 2, "scores": 2, "inspections": 1}
_PREFIX = "spoofgauge."
# The checksum stands inside the file, so it is that of the file with these zeros in its place.
_BLANK = "0" * 64


def write(path: Path, table: pl.DataFrame, kind: str, about: Mapping[str, str] | None = None) -> None:
    """`about` is stored beside the table, as what made it."""
    entries = {**(about or {}), kind: str(FORMAT_VERSIONS[kind]), "checksum": f"sha256:{_BLANK}"}
    buffer = io.BytesIO()
    table.write_parquet(buffer, metadata={_PREFIX + name: value for name, value in entries.items()})
    content = buffer.getvalue()
    with atomic(path) as partial:
        partial.write_bytes(_swap(content, _BLANK, hashlib.sha256(content).hexdigest()))


def read(path: Path, kind: str) -> pl.DataFrame:
    return read_with_about(path, kind)[0]


def read_with_about(path: Path, kind: str) -> tuple[pl.DataFrame, dict[str, str]]:
    try:
        # From bytes, because polars would read a path as a pattern or an address.
        content = path.read_bytes()
        about = _about(content)
        checksum = about.pop("checksum", "").removeprefix("sha256:")
        if checksum == hashlib.sha256(_swap(content, checksum, _BLANK)).hexdigest():
            check_format(path, int(about[kind]), FORMAT_VERSIONS[kind])
            return pl.read_parquet(content), about
        if about == {kind: "1"} and not checksum:  # the first release wrote none
            return pl.read_parquet(content), about
    except (OSError, KeyError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        pass
    raise SpoofgaugeError(f"{path} is missing or damaged. Fetch it again, or run `spoofgauge verify --repair`.")


def is_ours(path: Path) -> bool:
    try:
        return bool(_about(path.read_bytes()).keys() & FORMAT_VERSIONS.keys())
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return False


def _about(content: bytes) -> dict[str, str]:
    entries = pl.read_parquet_metadata(io.BytesIO(content)).items()
    return {name.removeprefix(_PREFIX): value for name, value in entries if name.startswith(_PREFIX)}


def _swap(content: bytes, old: str, new: str) -> bytes:
    return f"sha256:{new}".encode().join(content.rsplit(f"sha256:{old}".encode(), 1))
