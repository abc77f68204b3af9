"""What a study does to one clip. `measure` and a project's jobs both take these steps, and so agree.

Between any two steps, audio is rounded as a shard rounds it (`as_stored`), whether or not it is stored.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.detectors.detector import Heard
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError

QualityRow = dict[str, str | float]  # id, visqol, snr_db and gain_db; for clean audio also its traits


def condition_rate(detector_rate: int) -> int:
    """The rate at which a detector's conditions are made: its own, but no lower than quality is measured at."""
    return max(detector_rate, SAMPLE_RATE)


@dataclass(frozen=True)
class CleanClip:
    id: str
    audio: Audio
    sample_rate: int

    def corrupted(self, recipe: Recipe, seed: int) -> list[Audio]:
        """The clip at each of the recipe's levels."""
        try:
            with np.errstate(all="ignore"):  # the result is checked instead
                return recipe.apply(self.audio, self.sample_rate, seed, self.id)
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"on {self.id}, {error}") from None

    def quality(self, versions: Sequence[Audio], recipe: Recipe | None) -> list[QualityRow]:
        """Of what `recipe` made of this clip; without one, of the clip itself."""
        # Imported here, since a job that only corrupts or scores should not wait for numba.
        from spoofgauge.quality.snr import gain_db, snr_db
        from spoofgauge.quality.traits import traits_of
        from spoofgauge.quality.visqol import speech_visqol

        traits = {} if recipe else traits_of(self.audio, self.sample_rate)._asdict()
        has_snr, has_gain = recipe and recipe.keeps_waveform, recipe and recipe.uses_own_files
        return [
            {
                "id": self.id,
                "visqol": visqol,
                "snr_db": snr_db(self.audio, audio) if has_snr else math.nan,
                "gain_db": gain_db(self.audio, audio) if has_gain else math.nan,  # for `check`: ViSQOL is deaf to it
                **traits,
            }
            for audio, visqol in zip(versions, speech_visqol(self.audio, versions, self.sample_rate), strict=True)
        ]

    def placement(self, window: Window, seed: int) -> "Placement":
        return Placement(self.id, self.sample_rate, window.places(self.audio, self.sample_rate, seed, self.id))


@dataclass(frozen=True)
class Placement:
    """Where a detector's windows lie in a clip. They lie there under every condition."""

    id: str
    sample_rate: int
    places: tuple[float, ...]

    def heard(self, audio: Audio, condition: str = CLEAN) -> Heard:
        return Heard(f"{self.id} ({condition})", audio, self.sample_rate, self.places)


def in_order(table: pl.DataFrame, clips: pl.DataFrame, subject: str) -> pl.DataFrame:
    """The row of `table` for each of `clips`."""
    ordered = clips.select("id").join(table, on="id", maintain_order="left")
    if not ordered["id"].equals(clips["id"]):
        raise SpoofgaugeError(f"the {subject} are not those of the corpus's clips. Delete them, and run again.")
    return ordered.drop("id")
