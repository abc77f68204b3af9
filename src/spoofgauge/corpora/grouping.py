"""Guess which clips stem from one utterance, so that they stay on one side of a split."""

import polars as pl

from spoofgauge.corpora.labels import GENUINE

# A name in more folders than the corpus has names, within these bounds, is a role or a serial number.
FEWEST_NAMESAKES, MOST_NAMESAKES = 4, 100
_MARK_OF_A_FAKE = r"(?i)[_-](gen|generated|fake|spoof|synth|synthesi[sz]ed|reconstructed\w*)$"


def name_of(path: pl.Expr) -> pl.Expr:
    """A file's name, less its extension and any mark of a fake."""
    return path.str.replace(r"^.*/", "").str.replace(r"\.[^.]*$", "").str.replace(_MARK_OF_A_FAKE, "")


def groups_by_name(clips: pl.DataFrame, path_column: str) -> pl.Series:
    """Each clip's file name or, where that names no utterance (call7/agent.wav), its folder's."""
    clips = clips.select("label", "split", place=pl.col(path_column), group=name_of(pl.col(path_column)))
    folder = pl.col("place").str.replace(r"/?[^/]*$", "")
    while True:
        limit = min(max(clips["group"].n_unique(), FEWEST_NAMESAKES), MOST_NAMESAKES)
        # An utterance has many fakes, but one genuine recording.
        bearers = clips.select("group", "label", folder).unique().group_by("group")
        counts = bearers.agg(all=pl.len(), genuine=(pl.col("label") == GENUINE).sum())
        common = counts.filter(pl.when(genuine=0).then("all").otherwise("genuine") > limit)["group"]
        climbs = pl.col("group").is_in(common.implode()) & (folder != "")
        if not clips.select(climbs.any()).item():
            return _apart_by_split(clips)
        clips = clips.with_columns(
            place=pl.when(climbs).then(folder).otherwise("place"),
            group=pl.when(climbs).then(folder.str.replace(r"^.*/", "")).otherwise("group"),
        )


def _apart_by_split(clips: pl.DataFrame) -> pl.Series:
    """Genuine namesakes in two splits show that each split numbers its files anew."""
    if not clips.filter(label=GENUINE).select("group", "split").unique()["group"].is_duplicated().any():
        return clips["group"]
    apart = pl.when(split="test").then("group").otherwise(pl.format("{}/{}", "split", "group"))
    return clips.select(group=apart).to_series()
