"""The files under data/ that spoofgauge wrote, told from users' own by their place and their content."""

import re
from collections.abc import Iterator
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.checkpoint_info import CHECKPOINT, CURVES, read_info
from spoofgauge.project import paths
from spoofgauge.storage import parquet

_KEY = "[0-9a-f]" * 12
# Each kind of table, and where it stands. The second place is that of 0.1.
_PLACES = {
    "manifest": (paths.MANIFESTS, [f"*-{_KEY}.parquet"]),
    "shard": (paths.SHARDS, [f"*/*-{_KEY}/{_KEY}*.parquet", f"*/*-{_KEY}/{'[0-9]' * 5}/*.parquet"]),
    "quality": (paths.QUALITY, [f"*/*-{_KEY}/{_KEY}*.parquet", f"*/*-{_KEY}/{'[0-9]' * 5}.parquet"]),
    "scores": (paths.SCORES, [f"*-{_KEY}/*/*-{_KEY}/{_KEY}*.parquet", f"*-{_KEY}/*/*-{_KEY}.parquet"]),
}


def tables() -> Iterator[tuple[str, Path]]:
    """The kind and path of whatever stands where our tables do, damaged or not. A shard's is its index."""
    for kind, (top, patterns) in _PLACES.items():
        for path in (path for pattern in patterns for path in sorted(top.glob(pattern))):
            if not path.name.startswith(".") and (not _is_dated(path) or parquet.is_ours(path)):
                yield kind, path


def surely_ours(kind: str, table: Path) -> list[Path]:
    """The table with the files that belong to it, or none if any doubt remains."""
    # A link could lead out of the folder, to work that is not this project's.
    is_inside = table.parent.resolve().is_relative_to(_PLACES[kind][0].resolve())
    if not is_inside or _is_dated(table.parent if kind != "manifest" else table) or not parquet.is_ours(table):
        return []
    return [table, table.with_suffix(".tar")] if kind == "shard" else [table]


def checkpoints() -> Iterator[list[Path]]:
    for folder in sorted(paths.CHECKPOINTS.glob(f"*-{_KEY}")):
        files = [folder / CHECKPOINT, folder / CURVES]
        try:
            if all(map(Path.is_file, files)) and not (folder.is_symlink() or _is_dated(folder)) and read_info(files[0]):
                yield files
        except SpoofgaugeError:
            continue


def _is_dated(path: Path) -> bool:
    """A user's copy named after its date, as in best-202601151230, has what looks like a key."""
    return bool(re.search(r"-(19|20)\d{10}\b", path.as_posix()))
