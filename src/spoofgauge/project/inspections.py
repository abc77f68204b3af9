"""What this machine found when it last decoded each source file. Losing it costs only time."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl

from spoofgauge.corpora import inspection
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import track
from spoofgauge.project import paths
from spoofgauge.storage import parquet

SAVED_EVERY = 1000  # files: the most that a kill loses
_SCHEMA = {"path": pl.String, "stamp": pl.String, "digest": pl.String, "samples": pl.Int64, "fault": pl.String}


def _folder(channel: int | None) -> Path:
    return paths.INSPECTIONS / f"revision-{inspection.REVISION}{'' if channel is None else f'-channel-{channel}'}"


def known(channel: int | None) -> pl.DataFrame:
    """A row for each path and stamp, with the fields of an Inspection."""
    return _read(_folder(channel).glob("[!.]*.parquet"))


def inspect(files: list[str], channel: int | None) -> pl.DataFrame:
    parts, rows = [], []
    for done, file in enumerate(track(files, len(files), "Checking the audio"), start=1):
        rows.append((file, inspection.stamp_of(file), *inspection.inspect_clip(file, channel)))
        if done % SAVED_EVERY == 0 or done == len(files):
            parts.append(pl.DataFrame(rows, _SCHEMA, orient="row"))
            _save(parts[-1], _folder(channel))
            rows = []
    return pl.concat([pl.DataFrame(schema=_SCHEMA), *parts])


def merge_parts() -> None:
    """For a run that holds the lock."""
    for folder in paths.INSPECTIONS.glob("*"):
        if len(parts := list(folder.glob("[!.]*.parquet"))) > 1:
            _save(_read(parts), folder)
            for part in parts:
                part.unlink()


def _save(table: pl.DataFrame, folder: Path) -> None:
    # A fault may have been passing, such as a network drive that was away, so it is looked at again.
    lasting = table.filter(pl.col("fault").is_in(["", inspection.SILENT]))
    if len(lasting):
        parquet.write(folder / f"{uuid.uuid4().hex}.parquet", lasting, "inspections")


def _read(parts: Iterable[Path]) -> pl.DataFrame:
    tables = [pl.DataFrame(schema=_SCHEMA)]
    for part in parts:
        with suppress(SpoofgaugeError):  # the files of a damaged part are inspected again
            tables.append(parquet.read(part, "inspections"))
    return pl.concat(tables).unique(["path", "stamp"])
