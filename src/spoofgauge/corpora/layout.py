"""What the readers share: the table that they return, and finding an archive's folders."""

import os
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import polars as pl

from spoofgauge.corpora.labels import class_of, split_of
from spoofgauge.errors import SpoofgaugeError, some

COLUMNS = ("id", "path", "label", "group", "speaker", "generator", "split")
BREAKDOWN_PREFIX = "by_"
AUDIO_FOLDERS = ("wav", "wavs", "flac", "audio", "clips")
PROBED_FILES, MOST_FOLDERS_UP = 10, 4


class LayoutError(SpoofgaugeError):
    """Something is not where the format puts it. The expected layout is added to the message."""


def clip_table(clips: Iterable[tuple[str, str, str, str, str, str]]) -> pl.DataFrame:
    """From (id, path, label, group, speaker, generator), for a corpus with no split of its own."""
    table = pl.DataFrame(list(clips), schema=dict.fromkeys(COLUMNS[:-1], pl.String), orient="row")
    return table.with_columns(split=pl.lit(""))


def completed(clips: pl.DataFrame) -> pl.DataFrame:
    """A caller's own table of clips, checked, in our words, and with all of COLUMNS."""
    if clips.is_empty():
        raise SpoofgaugeError("the corpus has no clips. Give at least one.")
    clips = clips.with_columns(
        (pl.col(name).cast(pl.String).fill_null("") if name in clips else pl.lit("")).alias(name) for name in COLUMNS
    )
    if repeated := clips.filter(~pl.col("id").is_first_distinct())["id"].to_list():
        raise SpoofgaugeError(f"several clips have the id {some(repeated)}. Give each its own.")
    checks = [("label", class_of, "genuine or fake"), ("split", split_of, "train, validation or test")]
    for column, meaning_of, choices in checks if (clips["split"] != "").any() else checks[:1]:
        meanings = {word: meaning_of(word) for word in clips[column].unique(maintain_order=True)}
        for word in (word for word, meaning in meanings.items() if meaning is None):
            named = some(clips.filter(pl.col(column) == word)["id"].to_list())
            raise SpoofgaugeError(f"the {column} of {named} is '{word}'. Make it {choices}.")
        clips = clips.with_columns(pl.col(column).replace(meanings))
    return clips.with_columns(group=or_else("group", "id"))


def in_order(clips: pl.DataFrame) -> pl.DataFrame:
    """COLUMNS and the breakdowns, without a reader's working columns."""
    return clips.select(*COLUMNS, *sorted(name for name in clips.columns if name.startswith(BREAKDOWN_PREFIX)))


def or_else(column: str, other: str | pl.Expr | pl.Series) -> pl.Expr:
    return pl.when(pl.col(column) != "").then(column).otherwise(other)


def audio_paths(names: pl.Series, table: Path, root: str | None) -> pl.Series:
    """Where the files that `table` names lie: in `root` or its folder, else in the one place nearby that has them."""
    base = Path(root).expanduser() if root else table.parent
    is_absolute = names.str.starts_with("/")
    relative = names.filter(~is_absolute)
    sample = relative.gather_every(max(1, len(relative) // PROBED_FILES)).to_list()

    def holding(folders: Iterable[Path]) -> list[tuple[Path, str]]:
        ways = product(folders, ("", ".wav", ".flac", ".mp3"))
        return [(folder, end) for folder, end in ways if any(os.path.isfile(f"{folder}/{n}{end}") for n in sample)]  # noqa: PTH113

    found = holding([base])[:1]
    if sample and not found:
        above = [] if root else list(base.absolute().parents)[:MOST_FOLDERS_UP]
        found = holding(base / name for name in AUDIO_FOLDERS) or holding(above)
    if len(found) > 1:
        places = some([f"{folder}/{sample[0]}{ending}" for folder, ending in found])
        raise SpoofgaugeError(f"{table} may mean any of {places}. Say where its paths start with `root`.")
    folder, ending = found[0] if found else (base, "")
    return names.zip_with(is_absolute, f"{folder}/" + names + ending)


def locate(root: str | None, relative: str, *wrappers: str) -> Path:
    """`relative` in `root`, or in one of the folders that its archive may have wrapped around it."""
    base = Path(root or "").expanduser()
    for folder in (base, *(base / wrapper for wrapper in wrappers)):
        if (folder / relative).exists():
            return folder / relative
    raise LayoutError(f"{base / relative} does not exist.")
