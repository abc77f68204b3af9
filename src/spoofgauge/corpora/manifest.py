"""A table of clips, in one file or many."""

import glob
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from spoofgauge.corpora.columns import (
    FILE,
    HEADINGS,
    find_columns,
    holding,
    open_table,
    take_columns,
    with_useful_breakdowns,
)
from spoofgauge.corpora.grouping import groups_by_name
from spoofgauge.corpora.kaldi import read_kaldi
from spoofgauge.corpora.labels import GENUINE, class_of, split_of, with_classes, with_splits
from spoofgauge.corpora.layout import LayoutError, audio_paths, in_order, or_else
from spoofgauge.corpora.settings import Corpus, CorpusSettings
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.storage.cells import plain
from spoofgauge.storage.embedded import cell_prefix
from spoofgauge.storage.tables import Table, refuse


class ManifestCorpus(CorpusSettings):
    layout = "a table with the columns path and label; paths start from `root`, or else from the table's folder"

    format: Literal["manifest"]
    path: str = Field(min_length=1)
    root: str | None = None
    columns: dict[str, int | str | None] = Field(default_factory=dict)
    label: str | None = None
    genuine_label: str | None = None
    keys: str | None = None

    @field_validator("genuine_label", mode="before")
    @classmethod
    def _truth_as_text(cls, given: Any) -> Any:
        return str(given) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.label is not None and not class_of(self.label):
            raise unknown("label", self.label, ["genuine", "fake"])
        if self.label and (self.genuine_label or self.columns.get("label") is not None):
            raise SpoofgaugeError("`label` gives all clips one label. Remove it, or the other settings for labels.")
        for name in self.columns.keys() - HEADINGS:
            if get_close_matches(name.lower(), HEADINGS, cutoff=0.75):
                raise unknown("column", name, HEADINGS)
        return self

    @property
    def location(self) -> Path:
        path = Path(self.path).expanduser()
        return path if path.exists() else Path(*takewhile(lambda part: "*" not in part, path.parts))

    def read(self) -> Corpus:
        files = self._files()
        parts = [self._read_one(file).with_columns(table=pl.lit(self._name_of(file))) for file in files]
        clips = pl.concat(parts, how="diagonal").fill_null("")
        if clips.is_empty():
            return Corpus(in_order(clips))
        if self.location not in files or clips["is_inside"].any():
            clips = _with_splits_of_files(clips)
        if clips["id"].is_duplicated().any():
            clips = clips.with_columns(id=pl.format("{}/{}", "table", "id"))
        clips = clips.with_columns(name=or_else("name", pl.col("id").str.replace_all("/", "-") + ".wav"))
        if "" in clips["group"]:
            clips = clips.with_columns(group=or_else("group", groups_by_name(clips, "name")))
        return Corpus(with_useful_breakdowns(in_order(clips), self.columns))

    def _files(self) -> list[Path]:
        path = Path(self.path).expanduser()
        if path == self.location and not path.is_dir():
            return [path]
        pattern = "**/*.parquet" if path.is_dir() else str(path.relative_to(self.location))
        if not (names := sorted(glob.glob(pattern, root_dir=self.location, recursive=True))):  # noqa: PTH207
            raise LayoutError(f"no file in {self.location} matches {pattern}.")
        return [self.location / name for name in names]

    def _name_of(self, file: Path) -> str:
        return file.stem if file == self.location else file.relative_to(self.location).with_suffix("").as_posix()

    def _read_one(self, file: Path) -> pl.DataFrame:
        if file.suffix == ".scp":
            table = read_kaldi(file, Path(self.keys).expanduser() if self.keys else None, bool(self.label))
        elif self.keys:
            raise SpoofgaugeError(f"`keys` gives the labels of a wav.scp, and {file} is none. Remove it.")
        else:
            table = open_table(file, self.columns.values())
        places = self._places(table)
        clips = with_splits(file, self._with_labels(file, take_columns(table, places, self.columns), places))
        name = pl.col("path").str.replace_all("\\", "/", literal=True).str.replace(r"^(\./|\$\{?[A-Z_]+\}?/)", "")
        is_inside = places["path"] in table.file_places
        clips = clips.with_columns(name=name, is_inside=is_inside)
        if is_inside:
            row = (pl.col("line") - 1).cast(pl.String)
            has_names = clips["name"].is_unique().all() and "" not in clips["name"]
            clips = clips.with_columns(
                id=or_else("id", pl.col("name") if has_names else pl.lit(f"{self._name_of(file)}/") + row),
                path=pl.lit(cell_prefix(file, table.heading(places["path"]))) + row,
            )
        else:
            refuse(file, clips.filter(name=""), "the path is empty. Fill it in, or remove the line.")
            repeats = clips.filter(~pl.col("name").is_first_distinct())
            refuse(file, repeats, "the path '{name}' is on an earlier line too. Keep one of them.")
            clips = clips.with_columns(id=or_else("id", "name"), path=audio_paths(clips["name"], file, self.root))
        repeats = clips.filter(~pl.col("id").is_first_distinct())
        refuse(file, repeats, "the id '{id}' is on an earlier line too. Keep one of them.")
        return clips

    def _places(self, table: Table) -> dict[str, int]:
        if not table.places:
            raise LayoutError(f"{table.path} lists no clips.")
        places = find_columns(table, self.columns)
        if table.file_places and "path" not in self.columns:
            inside = [place for place in table.file_places if plain(table.heading(place)) in ("audio", "wav", "speech")]
            places["path"] = inside[0] if inside else places.get("path", table.file_places[0])
        if "path" not in places:
            files = holding(table, FILE, table.places)
            if len(files) != 1 and (table.header or len(table.places) > 2):
                raise table.unclear("has no column of paths", "Name it, as in `columns: {path: HEADING OR POSITION}`")
            places["path"] = files[0] if len(files) == 1 else 0
        if "label" not in places and not self.label:
            remedy = "Name it, as in `columns: {label: HEADING OR POSITION}`; or, if all clips are fake, `label: fake`"
            raise table.unclear("has no column of labels", remedy)
        return places

    def _with_labels(self, file: Path, clips: pl.DataFrame, places: dict[str, int]) -> pl.DataFrame:
        if self.label:
            others = [word for word in clips["label"].unique() if class_of(word) not in (None, class_of(self.label))]
            against = clips.filter(pl.col("label").is_in(others))
            refuse(file, against, "the label is '{label}', against the setting `label`. Remove that setting.")
            return clips.with_columns(label=pl.lit(class_of(self.label)))
        clips = with_classes(file, clips, self.genuine_label, all_others_fake="label" in self.columns)
        if places.get("generator") == places["label"]:
            return clips.with_columns(generator=pl.when(label=GENUINE).then(pl.lit("")).otherwise("generator"))
        return clips


def _with_splits_of_files(clips: pl.DataFrame) -> pl.DataFrame:
    """From names such as data/test-00000-of-00002.parquet. A dataset with one part calls it train, whatever it is."""
    splits = {name: next(filter(None, map(split_of, name.split("/")[::-1])), "") for name in clips["table"].unique()}
    if set(splits.values()) != {"train"}:
        clips = clips.with_columns(split=or_else("split", pl.col("table").replace(splits)))
    if "" in clips["split"] and clips["split"].n_unique() > 1:
        unmarked = clips.filter(split="")["table"][0]
        raise SpoofgaugeError(f"the table {unmarked} is of no split, unlike others. Leave it out of `path`.")
    return clips
