"""One error rate where the other is held to a target, and the curve of all such points."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel

Floats = NDArray[np.float64]
Error = Literal["false_accept_rate", "miss_rate"]

ERRORS: tuple[Error, Error] = ("false_accept_rate", "miss_rate")
OTHER: dict[str, Error] = {"false_accept_rate": "miss_rate", "miss_rate": "false_accept_rate"}
ERROR_WORDS = {"false_accept_rate": "fakes accepted", "miss_rate": "genuine clips rejected"}
CLASS_WORDS = {"false_accept_rate": "fakes", "miss_rate": "genuine clips"}
TARGETS: list[tuple[Error, float]] = [(error, rate) for error in ERRORS for rate in (0.01, 0.05)]
DET_RATES = np.array([0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7])
_ROUNDING = 1e-9  # 0.29 * 100 is just under 29


@dataclass(frozen=True)
class OperatingPoint:
    """The lowest rate of the other error at which `held` is at most `target`."""

    held: Error
    target: float
    rate: float  # NaN with fewer than `clips_needed`
    clips: int  # of the class that `held` counts
    clips_needed: int


def clips_needed(rate: float) -> int:
    """With fewer, a single error already exceeds the rate."""
    return math.ceil(1 / rate - _ROUNDING)


class ErrorCurve:
    """One class's error rate against the threshold, for each column of `weights`."""

    def __init__(self, error: Error, scores: Floats, unit: NDArray[np.int64], weights: NDArray[np.uint8]) -> None:
        # With genuine scores negated, a clip of either class is the more wrong the higher it lies.
        self._sign = 1 if error == "false_accept_rate" else -1
        order = np.argsort(-self._sign * scores)
        self._worst_first, self._unit, self._weights = self._sign * scores[order], unit[order], weights
        self.size = len(scores)
        self.clips = _totals(np.bincount(unit, minlength=len(weights)), weights)

    def errors(self, thresholds: Floats) -> Floats:
        """How many there are, each weighting at its own threshold."""
        least_wrong = thresholds if self._sign > 0 else np.nextafter(-thresholds, np.inf)
        return np.where(
            np.isnan(thresholds), np.nan, _count_from(self._worst_first, self._unit, self._weights, least_wrong)
        )

    def rate(self, thresholds: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.errors(thresholds) / self.clips

    def threshold_allowing(self, errors: Floats) -> Floats:
        """The one that is kindest to the other class, of those that make at most so many errors."""
        edge = _score_after(self._worst_first, self._unit, self._weights, errors + _ROUNDING)
        return np.where(self.clips > 0, np.nextafter(edge, np.inf) if self._sign > 0 else -edge, np.nan)


def error_curves(
    scores: Floats, is_genuine: NDArray[np.bool_], unit: NDArray[np.int64], weights: NDArray[np.uint8]
) -> dict[Error, ErrorCurve]:
    classes = zip(ERRORS, (~is_genuine, is_genuine), strict=True)
    return {error: ErrorCurve(error, scores[chosen], unit[chosen], weights) for error, chosen in classes}


def rate_where(curves: dict[Error, ErrorCurve], held: Error, target: float) -> Floats:
    """Of the other error. It is undefined where there are too few clips to hold `held` to `target`."""
    curve = curves[held]
    if curve.size < clips_needed(target):
        return curve.clips * math.nan
    return curves[OTHER[held]].rate(curve.threshold_allowing(target * curve.clips))


def det_points(scores: Floats, is_genuine: NDArray[np.bool_]) -> Floats:
    """The false-accept and the miss rate, in two columns, where each in turn is held to each of DET_RATES."""
    curves = error_curves(scores, is_genuine, np.zeros(len(scores), np.int64), np.ones((1, len(DET_RATES)), np.uint8))
    at = [curve.threshold_allowing(DET_RATES * curve.clips) for curve in curves.values()]
    return np.stack([np.concatenate([curve.rate(each) for each in at]) for curve in curves.values()], axis=1)


def det_curve(points: Floats) -> list[tuple[float, float]]:
    """The distinct points, from the strictest threshold down. One class alone has none."""
    distinct = {(accepted, missed) for accepted, missed in points.tolist() if not math.isnan(accepted + missed)}
    return sorted(distinct, key=lambda point: (point[0], -point[1]))


@kernel
def _totals(clips_of_unit: NDArray[np.int64], weights: NDArray[np.uint8]) -> Floats:
    totals = np.zeros(weights.shape[1])
    for unit in range(len(weights)):
        clips, counts = float(clips_of_unit[unit]), weights[unit]
        for lane in range(len(counts) if clips else 0):
            totals[lane] += clips * counts[lane]
    return totals


@kernel
def _count_from(descending: Floats, unit: NDArray[np.int64], weights: NDArray[np.uint8], least: Floats) -> Floats:
    totals, lowest = np.zeros(len(least)), np.nanmin(least)
    for clip in range(len(descending)):
        score, counts = descending[clip], weights[unit[clip]]
        if not score >= lowest:
            break
        for lane in range(len(counts)):
            totals[lane] += counts[lane] * (score >= least[lane])
    return totals


@kernel
def _score_after(descending: Floats, unit: NDArray[np.int64], weights: NDArray[np.uint8], count: Floats) -> Floats:
    """The score of the clip that takes each lane's total past `count`."""
    totals, found = np.zeros(len(count)), np.zeros(len(count))
    for clip in range(len(descending)):
        score, counts, open_lanes = descending[clip], weights[unit[clip]], 0
        for lane in range(len(counts)):
            is_open = totals[lane] <= count[lane]
            found[lane] = score if is_open else found[lane]
            open_lanes += is_open
            totals[lane] += counts[lane]
        if not open_lanes:
            break
    return found
