"""Made-up measurements, for testing what is derived from them."""

import numpy as np
import polars as pl

from spoofgauge.study.conditions import CLEAN_CONDITION, Condition
from spoofgauge.study.measurements import DetectorScores, Measurements, Quality
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings

GENUINE, FAKE = np.linspace(1, 2, 40), np.linspace(-2, -1, 40)
CLEAN = np.concatenate([GENUINE, FAKE])


def with_passing_fakes(count):
    return np.concatenate([GENUINE, FAKE[: 40 - count], [5] * count])


def clips_of(labels=("genuine", "fake")):
    ids = [f"recording{number}" for number in range(80)]
    generators = [""] * 40 + ["a"] * 36 + ["b"] * 4
    return pl.DataFrame(
        {"id": ids, "label": np.repeat(labels, 40), "group": ids, "speaker": "", "generator": generators}
    )


def quality_of(conditions, visqol):
    """`visqol` has a number, or one for each clip, for each condition."""
    traits = pl.DataFrame({"duration_s": np.arange(80.0) % 40, "bandwidth_hz": 4000.0})
    return Quality({c.name: np.ones(80) * found for c, found in zip(conditions, visqol, strict=True)}, {}, traits)


def scores_of(conditions, scores, **settings):
    by_condition = {condition.name: found for condition, found in zip(conditions, scores, strict=True)}
    return DetectorScores(lambda: by_condition, **{"user_threshold": 0.0} | settings)


def measured(levels, detectors, labels=("genuine", "fake"), clean_visqol=5):
    """`levels` are (corruption, level, ViSQOL); a detector has scores for clean audio and for each of them."""
    conditions = [CLEAN_CONDITION]
    conditions += [Condition(f"{name}_{at}", name, str(at), "noise", n) for n, (name, at, _) in enumerate(levels)]
    quality = quality_of(conditions, [clean_visqol, *(visqol for *_, visqol in levels)])
    scores = {name: scores_of(conditions, found) for name, found in detectors.items()}
    return Measurements("calls", clips_of(labels), conditions, {16_000: quality}, scores)


def results_of(measurements, **settings):
    return analyse(StudySettings(statistics={"resamples": 200}, **settings), [measurements])


def study_of(is_genuine, detectors, groups=None, conditions=("clean", "mp3_16")):
    """Of any size. `detectors` are DetectorScores by name. By default a group is a genuine clip and its fake."""
    ids = [f"recording{number}" for number in range(len(is_genuine))]
    groups = np.arange(len(ids)) % (len(ids) // 2) if groups is None else groups
    labels = np.where(is_genuine, "genuine", "fake")
    clips = pl.DataFrame({"id": ids, "label": labels, "group": groups.astype(str), "speaker": "", "generator": ""})
    listed = [CLEAN_CONDITION, *(Condition(name, *name.rsplit("_", 1), "compression") for name in conditions[1:])]
    quality = Quality({name: np.full(len(ids), 4.0) for name in conditions}, {}, pl.DataFrame())
    return Measurements("calls", clips, listed, {16_000: quality}, detectors)


def classes(each):
    """Whether each clip is genuine."""
    return np.arange(2 * each) < each


def normal_scores(rng, each, distance):
    return rng.standard_normal(2 * each) + np.where(classes(each), distance, -distance) / 2
