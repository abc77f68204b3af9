"""A CSV or Parquet table of clips: ours, or that of Speech DF Arena, AUDDT or DeepFense."""

from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import Field

from spoofgauge.corpora.labels import SPLIT_WORDS, with_classes
from spoofgauge.corpora.layout import COLUMNS, group_by_name
from spoofgauge.corpora.settings import Corpus, CorpusSettings
from spoofgauge.storage.tables import read_table, refuse

HEADINGS = {
    "path": ("path", "audio_path", "file_path", "file_name", "file", "wav_path"),
    "label": ("label", "cm_label", "class", "key"),
    "id": ("id", "clip_id", "utt_id"),
    "group": ("group", "group_id"),
    "speaker": ("speaker", "speaker_id"),
    "generator": ("generator", "attack", "vocoder"),
    "split": ("split", "partition"),
}


class ManifestCorpus(CorpusSettings):
    layout = "a table with the columns path and label; paths start from `root`, or else from the table's folder"

    format: Literal["manifest"]
    path: str = Field(min_length=1)
    root: str | None = None
    genuine_label: str | None = None

    @property
    def location(self) -> Path:
        return Path(self.path).expanduser()

    def read(self) -> Corpus:
        root = Path(self.root).expanduser() if self.root else self.location.parent
        return Corpus(read_manifest(self.location, root, self.genuine_label))


def read_manifest(path: Path, root: Path, genuine_label: str | None = None) -> pl.DataFrame:
    table = with_classes(path, read_table(path, HEADINGS, ["path", "label"]), genuine_label)
    refuse(path, table.filter(path=""), "the path is empty. Fill it in, or remove the line.")
    file = pl.col("path").str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
    table = table.with_columns(path=file, split=pl.col("split").str.to_lowercase())
    table = table.with_columns(id=or_else("id", "path"))
    for column in ("path", "id"):
        repeats = table.filter(~pl.col(column).is_first_distinct())
        refuse(path, repeats, f"the {column} '{{{column}}}' is on an earlier line too. Keep one of them.")
    if (table["split"] != "").any():
        strange = table.filter(~pl.col("split").is_in(list(SPLIT_WORDS)))
        refuse(path, strange, "the split '{split}' is not train, validation or test. Correct it.")
    is_absolute = pl.col("path").str.starts_with("/")
    return table.with_columns(
        path=pl.when(is_absolute).then("path").otherwise(pl.lit(f"{root}/") + pl.col("path")),
        group=or_else("group", group_by_name(pl.col("path"))),
        split=pl.col("split").replace(SPLIT_WORDS),
    ).select(COLUMNS)


def or_else(column: str, other: str | pl.Expr) -> pl.Expr:
    return pl.when(pl.col(column) != "").then(column).otherwise(other)
