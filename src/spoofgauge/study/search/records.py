"""What the search is given, and what it leaves."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from spoofgauge import seeds
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.settings import Settings
from spoofgauge.study.steps import CleanClip


class SearchSettings(Settings):
    queries: int = Field(100, ge=1, le=10_000)  # for each clip

    @property
    def candidates(self) -> int:
        """How many chains are then tried on all the clips of a class."""
        return min(max(self.queries // 5, 3), 12)


@dataclass(frozen=True)
class Target:
    clip: CleanClip
    is_genuine: bool
    grid: Mapping[str, tuple[float, float]]  # by condition, clean included: the score and the ViSQOL


@dataclass(frozen=True)
class Judged:
    """What the grid found. Each array has a value for every one of `clips`."""

    clips: pl.DataFrame  # id and label
    scores: Mapping[str, NDArray[np.floating]]
    visqol: Mapping[str, NDArray[np.floating]]
    threshold: float

    @cached_property
    def rows(self) -> dict[str, int]:
        """By id, of the clips that the evasion and accusation rates count: right while clean, and with a ViSQOL."""
        is_genuine = (self.clips["label"] == GENUINE).to_numpy()
        counts = ((self.scores[CLEAN] >= self.threshold) == is_genuine) & ~np.isnan(self.visqol[CLEAN])
        return {clip_id: row for row, clip_id in enumerate(self.clips["id"]) if counts[row]}

    def targets(self, clips: Iterable[CleanClip]) -> Iterator[Target]:
        for clip in clips:
            if (row := self.rows.get(clip.id)) is not None:
                grid = {name: (float(self.scores[name][row]), float(self.visqol[name][row])) for name in self.scores}
                yield Target(clip, self.clips["label"][row] == GENUINE, grid)


@dataclass(frozen=True)
class Finding:
    """The chain that flipped a clip, or else the one that came nearest."""

    id: str
    queries: int = 0  # that were spent on the clip
    is_flipped: bool = False
    chain: str = ""
    score: float = math.nan
    visqol: float = math.nan
    moved: float = math.nan  # the score, towards the wrong verdict


@dataclass(frozen=True)
class Transfer:
    """A chain that was found on one clip, tried on another."""

    id: str
    chain: str
    is_flipped: bool


@dataclass(frozen=True)
class Searched:
    """One set of weights on one corpus. All of it has a value for every test clip, in their order."""

    findings: pl.DataFrame  # of `Finding`, without the id; null for a clip that was not searched
    flipped_by: Mapping[str, NDArray[np.bool_]]  # each chain that was tried on all the clips of a class
    is_for_choosing: NDArray[np.bool_]

    @classmethod
    def of(cls, findings: pl.DataFrame, transfers: pl.DataFrame, clips: pl.DataFrame, unit: str, seed: int) -> Self:
        flips = transfers.filter("is_flipped").group_by("chain").agg("id").sort("chain")
        return cls(
            clips.select("id").join(findings, on="id", how="left", maintain_order="left").drop("id"),
            {chain: clips["id"].is_in(ids).to_numpy() for chain, ids in flips.iter_rows()},
            is_for_choosing(clips[unit], seed),
        )


def is_for_choosing(units: pl.Series, seed: int) -> NDArray[np.bool_]:
    """For each clip, whether its group or speaker is in the half that finds and chooses the best chains."""
    return np.array([seeds.fraction(seed, "choosing chains", unit) < 0.5 for unit in units], bool)
