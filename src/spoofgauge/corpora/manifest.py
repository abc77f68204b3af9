"""A CSV or Parquet table of clips: ours, or that of Speech DF Arena, AUDDT or DeepFense."""

from pathlib import Path

import polars as pl

from spoofgauge.corpora.labels import with_classes
from spoofgauge.corpora.layout import COLUMNS, group_by_name
from spoofgauge.corpora.settings import CorpusSettings
from spoofgauge.storage.tables import read_table, refuse

LAYOUT = "a table with the columns path and label; paths start from `root`, or else from the table's folder"
HEADINGS = {
    "path": ("path", "audio_path", "file_path", "file_name", "file", "wav_path"),
    "label": ("label", "cm_label", "class", "key"),
    "id": ("id", "clip_id", "utt_id"),
    "group": ("group", "group_id"),
    "speaker": ("speaker", "speaker_id"),
    "generator": ("generator", "attack", "vocoder"),
    "split": ("split", "partition"),
}
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


def read(settings: CorpusSettings) -> pl.DataFrame:
    root = Path(settings.root).expanduser() if settings.root else settings.location.parent
    return read_manifest(settings.location, root, settings.genuine_label)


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
        strange = table.filter(~pl.col("split").is_in(list(_SPLITS)))
        refuse(path, strange, "the split '{split}' is not train, validation or test. Correct it.")
    is_absolute = pl.col("path").str.starts_with("/")
    return table.with_columns(
        path=pl.when(is_absolute).then("path").otherwise(pl.lit(f"{root}/") + pl.col("path")),
        group=or_else("group", group_by_name(pl.col("path"))),
        split=pl.col("split").replace(_SPLITS),
    ).select(COLUMNS)


def or_else(column: str, other: str | pl.Expr) -> pl.Expr:
    return pl.when(pl.col(column) != "").then(column).otherwise(other)
