"""The cached unit, one condition of one shard, and where its audio, quality and scores are stored.

A file appears by rename and its path holds its keys, so it is current exactly when it exists.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from spoofgauge import quality
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.levels import Level
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.storage import parquet
from spoofgauge.storage.files import key, safe_name

# Follows a shard's key in the name of work that an earlier release did, and that a fix would now do otherwise.
OUTDATED = ".outdated"


@dataclass(frozen=True)
class Variant:
    """One split of a corpus, under one condition, at one sample rate."""

    corpus: str
    split: str
    condition: str
    corruption: str
    level: Level
    sample_rate: int
    key: str

    @cached_property
    def folder(self) -> Path:
        """Below the top folder of shards, or of one model's scores."""
        return self._folder(self.key)

    @cached_property
    def quality_folder(self) -> Path:
        return paths.QUALITY / self._folder(key(self.key, quality.REVISION))

    def _folder(self, content: str) -> Path:
        split = "" if self.split == "test" else f"_{self.split}"
        rate = "" if self.sample_rate == SAMPLE_RATE else f"_at_{self.sample_rate}"
        return Path(safe_name(self.corpus), f"{self.condition}{split}{rate}-{content}")


@dataclass(frozen=True)
class Unit:
    variant: Variant
    shard: str
    keeps_audio: bool = True

    @property
    def tar(self) -> Path:
        return (paths.SHARDS if self.keeps_audio else paths.AUDIO_IN_FLIGHT) / self.variant.folder / f"{self.shard}.tar"

    @property
    def index(self) -> Path:
        return self.tar.with_suffix(".parquet")

    @property
    def has_audio(self) -> bool:
        return self.tar.exists() and self.index.exists()

    @property
    def quality(self) -> Path:
        return self.variant.quality_folder / f"{self.shard}.parquet"

    def scores(self, model_folder: Path) -> Path:
        return model_folder / self.variant.folder / f"{self.shard}.parquet"


def write_table(path: Path, table: pl.DataFrame, kind: str, about: Mapping[str, str] | None = None) -> None:
    parquet.write(path, table, kind, {**(about or {}), "keys": keys_in(path)})


def read_table(path: Path, kind: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """A unit's quality or scores, and what made them."""
    table, about = parquet.read_with_about(path, kind)
    check_keys(path, kind, about)
    return table, about


def check_keys(path: Path, kind: str, about: Mapping[str, str]) -> None:
    if about.get("keys") != keys_in(path):
        raise SpoofgaugeError(
            f"{path} holds the {kind} of other audio or another model. Fetch it again, or run "
            "`spoofgauge verify --repair`."
        )


def keys_in(path: Path) -> str:
    return " ".join(re.findall(r"\b[0-9a-f]{12}\b(?=[/.])", path.as_posix()))


def scores_folder(detector: str, detector_key: str, model: str) -> Path:
    return paths.keyed_folder(paths.SCORES, detector, key(detector_key, model))


def stored_shards(folder: Path, suffix: str = ".parquet") -> set[str]:
    """One look at a folder, rather than one at each of thousands of files."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix)}
