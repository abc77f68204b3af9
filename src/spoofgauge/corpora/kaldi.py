"""A Kaldi data folder as one table: wav.scp, with utt2lab and utt2spk beside it."""

from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import read_text
from spoofgauge.storage.tables import Table, refuse


def read_kaldi(scp: Path, keys: Path | None, has_one_label: bool) -> Table:
    if (segments := scp.with_name("segments")).exists():
        raise SpoofgaugeError(f"{segments} cuts the recordings into parts. Write each part to a file, and list those.")
    clips = _pairs(scp, "path")
    commands = clips.filter(pl.col("path").str.contains(r"\|$|\.ark:\d+$"))
    refuse(scp, commands, "'{path}' is a command or an archive, which is never run or opened. List audio files.")
    labels = keys or next((file for name in ("utt2lab", "utt2label") if (file := scp.with_name(name)).exists()), None)
    if not labels and not has_one_label:
        raise SpoofgaugeError(f"{scp} has no utt2lab beside it. Name the file of `id label` lines with `keys`.")
    if labels:
        clips = clips.join(_pairs(labels, "label").drop("line"), on="id", how="left", maintain_order="left")
        refuse(scp, clips.filter(pl.col("label").is_null()), "{id} has no label. Add it to the file of labels.")
    if (speakers := scp.with_name("utt2spk")).exists():
        clips = clips.join(_pairs(speakers, "speaker").drop("line"), on="id", how="left", maintain_order="left")
        # Kaldi's way to say that the speaker is unknown.
        clips = clips.with_columns(speaker=pl.when(pl.col("speaker") != pl.col("id")).then("speaker").fill_null(""))
    header = clips.columns[1:]
    return Table(scp, header, clips.rename({name: str(place) for place, name in enumerate(header)}))


def _pairs(path: Path, name: str) -> pl.DataFrame:
    """An id, and the rest of its line."""
    lines = pl.DataFrame({"text": read_text(path).split("\n")}).with_row_index("line", 1)
    pair = pl.col("text").str.extract_groups(rf"^\s*(?<id>\S+)\s*(?<{name}>.*?)\s*$").struct.unnest()
    pairs = lines.select(pl.col("line").cast(pl.Int64), pair).drop_nulls()
    refuse(path, pairs.filter(~pl.col("id").is_first_distinct()), "'{id}' is on an earlier line too. Keep one of them.")
    return pairs
