"""An export: chosen conditions of one corpus as a self-describing dataset, and reading one back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corruptions.levels import label
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import check_format, read_text, safe_name

FORMAT_VERSION = 1
DESCRIPTION, MANIFEST = "dataset.json", "manifest.parquet"


class ExportedCondition(BaseModel):
    name: str = Field(pattern=r"^[A-Za-z0-9][\w.+-]*$")  # a folder of the export, and never a way out of it
    corruption: str
    level: str
    steps: list[dict[str, Any]]
    visqol: float | None


class Export(BaseModel):
    format_version: int = FORMAT_VERSION
    form: Literal["shards", "flac"]
    corpus: str
    source: str | None
    licence: str | None
    seed: int
    clips: int
    shards: int = Field(ge=1, le=100_000)
    conditions: list[ExportedCondition]
    identities: dict[str, str]  # of the weights, recordings and code that the corruptions used
    versions: dict[str, str]

    def holds(self, recipe: Recipe) -> bool:
        """Whether every level of `recipe` is here, made with the same settings."""
        made = {(c.corruption, c.level): c.steps for c in self.conditions}
        return all(made.get((recipe.name, label(level))) == steps_of(recipe) for level in recipe.levels)

    def tars(self, root: Path, condition: str) -> list[Path]:
        return [root / condition / f"{number:05d}.tar" for number in range(self.shards)]


def steps_of(recipe: Recipe) -> list[dict[str, Any]]:
    return [asdict(step) for step in recipe.steps]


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
    return index.select(*shards.DESCRIPTION, "samples", path=pl.lit(""), split=pl.lit("test"), digest=clips["digest"])


def write_audio(folder: Path, export: Export, tars: Mapping[str, Sequence[Path]]) -> None:
    """Copy each condition's clips into `folder`, checking them on the way."""
    for condition, sources in tars.items():
        place = folder / condition if export.form == "shards" else folder / condition / "flac"
        place.mkdir(parents=True)
        for source, target in zip(sources, export.tars(folder, condition), strict=True):
            clips = shards.read_index(source).iter_rows(named=True)
            if export.form == "shards":
                with shards.ShardWriter(target, labelled=True) as writer:
                    for clip in clips:
                        writer.add_flac(clip, shards.read_flac(source, clip))
            else:
                for clip in clips:
                    (place / f"{safe_name(clip['id'])}.flac").write_bytes(shards.read_flac(source, clip))
    if export.form == "flac":
        clips = pl.concat(map(shards.read_index, tars[CLEAN])).iter_rows(named=True)
        (folder / "protocol.txt").write_text("".join(map(_protocol_line, clips)))


def _protocol_line(clip: Mapping[str, Any]) -> str:
    speaker, generator = (safe_name(clip[name]) if clip[name] else "-" for name in ("speaker", "generator"))
    return f"{speaker} {safe_name(clip['id'])} - {generator} {'bonafide' if clip['label'] == GENUINE else 'spoof'}\n"
