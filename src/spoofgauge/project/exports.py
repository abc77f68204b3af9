"""The format of an export: chosen conditions of one corpus as a self-describing dataset."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corruptions.levels import Level, label
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import check_format, key, read_text

FORMAT_VERSION = 2
DESCRIPTION, MANIFEST = "dataset.json", "manifest.parquet"


class ExportedCondition(BaseModel):
    name: str = Field(pattern=r"^[A-Za-z0-9][\w.+-]*$")  # a folder of the export, and never a way out of it
    corruption: str
    level: str
    steps: list[dict[str, Any]]  # without paths and secrets
    steps_key: str | None = None  # of the steps as they were given; version 1 has them whole instead
    revisions: list[int] | None = None  # of each step; in version 1 all are 1
    visqol: float | None


class Export(BaseModel):
    format_version: int = FORMAT_VERSION
    form: Literal["shards", "flac"]
    corpus: str
    source: str | None
    licence: str | None
    seed: int
    sample_rate: int = SAMPLE_RATE
    clips: int
    shards: int = Field(ge=1, le=100_000)
    conditions: list[ExportedCondition]
    identities: dict[str, str]  # of the weights, recordings and code that the corruptions used
    versions: dict[str, str]

    def find(self, recipe: Recipe, level: Level) -> ExportedCondition | None:
        """This level of `recipe`, if it was made with the same settings."""
        for condition in self.conditions:
            made = (condition.corruption, condition.level, condition.steps_key or key(condition.steps))
            if made == (recipe.name, label(level), key(steps_of(recipe))):
                return condition
        return None

    def holds(self, recipe: Recipe, level: Level) -> bool:
        """Whether it has this condition as this release would make it."""
        found = self.find(recipe, level)
        if found is None or found.name != recipe.condition(level):  # 0.1 put a level's whole path in the name
            return False
        return (found.revisions or [1] * len(found.steps)) == revisions_of(recipe)

    def tars(self, root: Path, condition: str) -> list[Path]:
        return [root / condition / f"{number:05d}.tar" for number in range(self.shards)]


def steps_of(recipe: Recipe) -> list[dict[str, Any]]:
    return [asdict(step) for step in recipe.steps]


def revisions_of(recipe: Recipe) -> list[int]:
    return [step.entry.revision for step in recipe.steps]


def read_export(root: Path) -> Export:
    path = root / DESCRIPTION
    try:
        described = json.loads(read_text(path))
        check_format(path, int(described["format_version"]), FORMAT_VERSION)
        export = Export.model_validate(described)
    except (json.JSONDecodeError, KeyError, TypeError, ValidationError):
        raise SpoofgaugeError(f"{path} does not describe a spoofgauge export. Fetch it again.") from None
    if export.form != "shards":
        raise SpoofgaugeError(f"{root} holds loose files. Export it again with `--form shards`.")
    return export


def exported_clips(root: Path) -> pl.DataFrame:
    """The clips, with their source files' digests, by which a copy of training data can still be told."""
    index = pl.concat(shards.read_index(tar) for tar in read_export(root).tars(root, CLEAN))
    clips = parquet.read(root / MANIFEST, "manifest")
    agrees = set(clips.columns) >= {"id", "digest"} and clips["id"].equals(index["id"])
    if not agrees or index["id"].is_duplicated().any() or not index["label"].is_in([GENUINE, FAKE]).all():
        raise SpoofgaugeError(f"the clips of {root} are not those that its manifest lists. Fetch it again.")
    samples = pl.col("samples") * SAMPLE_RATE // pl.col("sample_rate")
    listed = index.select(*shards.DESCRIPTION, samples, path=pl.lit(""), split=pl.lit("test"))
    return listed.hstack(clips.select("digest", "^by_.*$")).sort("group", "id")
