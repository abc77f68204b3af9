"""What the readers share: the table that they return, and finding an archive's folders."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError

COLUMNS = ("id", "path", "label", "group", "speaker", "generator", "split")


class LayoutError(SpoofgaugeError):
    """Something is not where the format puts it. The expected layout is added to the message."""


def clip_table(clips: Iterable[tuple[str, str, str, str, str, str]]) -> pl.DataFrame:
    """From (id, path, label, group, speaker, generator), for a corpus with no split of its own."""
    table = pl.DataFrame(list(clips), schema=dict.fromkeys(COLUMNS[:-1], pl.String), orient="row")
    return table.with_columns(split=pl.lit(""))


def group_by_name(path: pl.Expr) -> pl.Expr:
    """A clip's file name, less any mark of a fake, so that an utterance and its copies stay on one side of a split."""
    stem = path.str.replace(r"^.*/", "").str.replace(r"\.[^.]*$", "")
    return stem.str.replace(r"(?i)[_-](gen|generated|fake|spoof|synth|synthesi[sz]ed|reconstructed\w*)$", "")


def locate(root: str | None, relative: str, *wrappers: str) -> Path:
    """`relative` in `root`, or in one of the folders that its archive may have wrapped around it."""
    base = Path(root or "").expanduser()
    for folder in (base, *(base / wrapper for wrapper in wrappers)):
        if (folder / relative).exists():
            return folder / relative
    raise LayoutError(f"{base / relative} does not exist.")
