"""What was measured on one corpus, clip by clip. Every table is derived from this.

Each array has a value for every test clip, in the order of `Measurements.clips`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.detectors.outputs import Meaning
from spoofgauge.study.conditions import Condition, SuiteRecord
from spoofgauge.study.search.records import Searched
from spoofgauge.study.thresholds import LabelledScores

ByCondition = Mapping[str, NDArray[np.floating]]
# From a clip's id, a condition and a sample rate to the audio that was scored, if it can be had again.
AudioOf = Callable[[str, str, int], Audio | None]


@dataclass(frozen=True)
class Quality:
    """Of the conditions as they were made at one sample rate. NaN stands where a clip has no value."""

    visqol: ByCondition  # clean included
    snr_db: ByCondition  # a condition that has none may be left out
    traits: pl.DataFrame  # of the clean clips: a column for each of quality.traits.Traits that was measured
    gain_db: ByCondition = field(default_factory=dict)  # of the conditions that use the user's own files

    @classmethod
    def of(cls, tables: Iterable[tuple[str, pl.DataFrame]]) -> "Quality":
        """From each condition's rows of `CleanClip.quality`, clean first."""
        visqol, snr_db, gain_db, traits = {}, {}, {}, None
        for condition, table in tables:
            visqol[condition], snr_db[condition] = table["visqol"].to_numpy(), table["snr_db"].to_numpy()
            if "gain_db" in table.columns and table["gain_db"].is_not_nan().any():
                gain_db[condition] = table["gain_db"].to_numpy()
            traits = (
                table.select(name for name in table.columns if not table[name].has_nulls())
                if traits is None
                else traits
            )
        assert traits is not None
        return cls(visqol, snr_db, traits, gain_db)


@dataclass(frozen=True)
class TrainingSeed:
    """Scores that name the same detector here become one row: their mean."""

    detector: str
    seed: int


@dataclass(frozen=True)
class DetectorScores:
    load: Callable[[], ByCondition]  # a function, so that one detector's scores are in memory at a time
    sample_rate: int = SAMPLE_RATE  # of the conditions that it heard: a key of `Measurements.quality`
    validation: LabelledScores | None = None
    user_threshold: float | None = None  # in log-odds, as the next is
    checkpoint_threshold: float | None = None
    user_declares_scale: bool = False  # its polarity, and whether it gives probabilities
    notes: Sequence[str] = ()  # shown after its name
    meaning: Meaning = field(default_factory=Meaning)  # of the numbers that the detector itself gives
    trained: TrainingSeed | None = None
    search: Searched | None = None


@dataclass(frozen=True)
class Measurements:
    corpus: str
    clips: pl.DataFrame  # id, label, group, speaker, generator, and any by_NAME columns
    conditions: Sequence[Condition]  # clean first
    quality: Mapping[int, Quality]  # by sample rate
    detectors: Mapping[str, DetectorScores]
    resample_by: str = "group"
    notes: Sequence[str] = ()  # they go on the page, so they must name no clip
    audio_of: AudioOf | None = None  # asked only for the clips that the report plays
    suite: SuiteRecord | None = None  # `analyse` fills it in
    plain_of: Mapping[str, str] = field(default_factory=dict)  # for an enhanced detector, the one to compare it with

    @property
    def seeds_by_detector(self) -> dict[str, dict[int | None, DetectorScores]]:
        """By the name that the tables give. A detector that was not trained here has the one seed None."""
        found: dict[str, dict[int | None, DetectorScores]] = {}
        for name, scores in self.detectors.items():
            detector, seed = (scores.trained.detector, scores.trained.seed) if scores.trained else (name, None)
            found.setdefault(detector, {})[seed] = scores
        return found

    @property
    def is_genuine(self) -> NDArray[np.bool_]:
        return (self.clips["label"] == GENUINE).to_numpy()
