"""What the readers share: the table that they return, and finding an archive's folders."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from spoofgauge.corpora.labels import class_of, split_of
from spoofgauge.errors import SpoofgaugeError, some

COLUMNS = ("id", "path", "label", "group", "speaker", "generator", "split")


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
    return clips.with_columns(group=pl.when(group="").then("id").otherwise("group"))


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
