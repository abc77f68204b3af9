"""The fixed threshold: the one that a detector keeps under every condition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.metrics.operating import Error, ErrorCurve
from spoofgauge.metrics.rates import ONCE, Floats, measure
from spoofgauge.study.settings import StudySettings

FOLDS = 5
_LEAST_MARGIN = 0.004
Source = Literal[
    "user", "deployment validation", "deployment test", "validation", "training validation", "clean test", "even odds"
]


@dataclass(frozen=True)
class Aim:
    """What a threshold is fitted for: `error` at `rate` or less in each condition, or equal errors over them all."""

    conditions: Sequence[str] = (CLEAN,)
    error: Error | None = None
    rate: float = math.nan

    @classmethod
    def of(cls, settings: StudySettings) -> Self | None:
        if settings.deployment is None:
            return None
        return cls(settings.deployment_conditions, *next(iter(settings.deployment.given().items()), ()))


@dataclass(frozen=True)
class LabelledScores:
    scores: Floats  # of the clean clips
    is_genuine: NDArray[np.bool_]
    corrupted: Mapping[str, Floats] = field(default_factory=dict)  # the same clips', by condition
    units: NDArray[np.integer] | None = None  # that are resampled whole; by default, each clip

    @classmethod
    def of(cls, clips: pl.DataFrame, by_condition: Mapping[str, Floats], resample_by: str = "group") -> Self:
        names = clips[resample_by].zip_with(clips[resample_by] != "", clips["group"])
        return cls(
            by_condition[CLEAN], (clips["label"] == GENUINE).to_numpy(), by_condition, names.rank("dense").to_numpy()
        )

    def under(self, condition: str) -> Floats:
        return self.scores if condition == CLEAN else self.corrupted[condition]

    def counted_by(self, error: Error) -> NDArray[np.bool_]:
        return self.is_genuine == (error == "miss_rate")

    def has_both_classes(self) -> bool:
        return bool(self.is_genuine.any() and not self.is_genuine.all())

    def bootstrap(self, resamples: int, seed: int) -> Bootstrap:
        units = np.arange(len(self.scores)) if self.units is None else self.units
        return Bootstrap(units, self.is_genuine, resamples, seed, "threshold")

    def cross_fit(self, aim: Aim, seed: int) -> Floats:
        """For each clip, the threshold that the other folds give."""
        assert self.units is not None
        thresholds = np.empty(len(self.scores))
        for fold in folds_of(Bootstrap(self.units, self.is_genuine, 0, seed)):
            thresholds[fold] = self.fit(aim, among=~fold)[0]
        return thresholds

    def fit(self, aim: Aim, bootstrap: Bootstrap | None = None, among: NDArray[np.bool_] | None = None) -> Floats:
        """The threshold, and then each resample's. It is NaN where a class that it needs is absent."""
        unit, weights = (bootstrap.unit, bootstrap.weights) if bootstrap else (np.zeros(len(self.scores), int), ONCE)
        among = np.ones(len(unit), bool) if among is None else among
        if not among.any():
            return np.full(weights.shape[1], math.nan)
        scores = np.stack([self.under(condition)[among] for condition in aim.conditions])
        if aim.error is None:
            is_genuine, unit = np.tile(self.is_genuine[among], len(scores)), np.tile(unit[among], len(scores))
            return measure(scores.ravel(), is_genuine, unit, weights, 0.0)["threshold"]
        is_held, sign = self.counted_by(aim.error)[among], 1 if aim.error == "false_accept_rate" else -1
        curves = [ErrorCurve(aim.error, each[is_held], unit[among][is_held], weights) for each in scores]
        # A threshold that makes k errors on n clips makes (k + 1) / (n + 1) on new ones.
        allowed = np.maximum(0, aim.rate * (curves[0].clips + 1) - 1)
        strictest = np.max([sign * curve.threshold_allowing(allowed) for curve in curves], axis=0)
        # Half-way on to the other class's next score costs no error here, and leaves a margin on new clips.
        others = np.sort(sign * scores[:, ~is_held], axis=None)
        # Beyond all scores, it must still differ from the last when it is printed and pasted.
        beyond = strictest + _LEAST_MARGIN * np.maximum(1, abs(strictest))
        following = np.append(others, math.nan)[np.searchsorted(others, strictest)]
        return np.asarray(sign * (strictest + np.where(np.isnan(following), beyond, following)) / 2)


@dataclass(frozen=True)
class Threshold:
    log_odds: float
    source: Source
    fitted_on: LabelledScores | None = field(default=None, compare=False)
    aim: Aim = field(default=Aim(), compare=False)


def folds_of(bootstrap: Bootstrap) -> list[NDArray[np.bool_]]:
    """The clips of each fifth of the groups. A threshold from test clips is judged on each, fitted on the others."""
    fold = bootstrap.unit % FOLDS  # units are numbered at random, class by class
    return [fold == number for number in np.unique(fold)]


def fixed_threshold(
    *,
    user: float | None = None,
    deployment: Aim | None = None,
    validation: LabelledScores | None = None,
    checkpoint: float | None = None,
    clean_test: LabelledScores | None = None,
) -> Threshold:
    """The first of these that gives a threshold, or else even odds. All are in log-odds."""

    def fitted(source: Source, scores: LabelledScores | None, aim: Aim | None) -> Threshold | None:
        found = float(scores.fit(aim)[0]) if scores and aim else math.nan
        return Threshold(found, source, scores, aim) if aim and not math.isnan(found) else None

    if user is not None:
        return Threshold(user, "user")
    validation = validation if validation and validation.has_both_classes() else None
    return (
        fitted("deployment validation", validation, deployment)
        or fitted("deployment test", clean_test, deployment)
        or fitted("validation", validation, Aim())
        or (None if checkpoint is None else Threshold(checkpoint, "training validation"))
        or fitted("clean test", clean_test, Aim())
        or Threshold(0.0, "even odds")
    )
