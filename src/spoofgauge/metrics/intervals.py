"""95 % intervals by a bootstrap over groups or speakers.

A figure is carried as an array: its value on the data, then its value on each resample. All detectors and
conditions share the resamples, so the difference of two such arrays gives a paired interval.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from spoofgauge import seeds
from spoofgauge.metrics.rates import FIXED_METRICS, METRICS, MISS_COST, Floats, measure

RESAMPLES = 1000
TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))


class Bootstrap:
    def __init__(self, units: ArrayLike, is_genuine: NDArray[np.bool_], resamples: int, seed: int) -> None:
        self.is_genuine = is_genuine
        self.unit = np.unique(np.asarray(units), return_inverse=True)[1].astype(np.int64)
        count = int(self.unit.max()) + 1
        # Units with genuine clips only, fakes only, and both are drawn apart, so that no resample loses a class.
        kinds = (np.bincount(self.unit, is_genuine, count) > 0) + 2 * (np.bincount(self.unit, ~is_genuine, count) > 0)
        strata = [members for kind in (1, 2, 3) if len(members := np.flatnonzero(kinds == kind))]
        rng = seeds.generator(seed, "bootstrap")
        by_resample = np.ones((1 + resamples, count), np.uint8)
        for counts in by_resample[1:]:
            for members in strata:
                counts[members] = np.bincount(rng.integers(len(members), size=len(members)), minlength=len(members))
        self.weights = np.ascontiguousarray(by_resample.T)
        # Plain percentiles are too narrow with few units. Hesterberg's (2015) expansion corrects that.
        spare = count - len(strata)
        self._tail = (
            special.ndtr(math.sqrt(count / spare) * special.stdtrit(spare, TAIL)) if spare and resamples else None
        )

    def measure(self, scores: Floats, threshold: float) -> dict[str, Floats]:
        return measure(scores, self.is_genuine, self.unit, self.weights, threshold)

    def share(self, hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Floats:
        """The share of the clips `among` that are `hits`."""
        with np.errstate(invalid="ignore"):
            return self.weights[self.unit[hits & among]].sum(axis=0) / self.weights[self.unit[among]].sum(axis=0)

    def interval(self, figure: Floats) -> tuple[float, float]:
        """NaN where there is nothing to resample."""
        resampled = np.sort(figure[1:][~np.isnan(figure[1:])])
        if self._tail is None or not len(resampled):
            return math.nan, math.nan
        cut = int(self._tail * len(resampled))
        return min(resampled[cut], figure[0]), max(resampled[-1 - cut], figure[0])

    def columns(self, name: str, figure: Floats, trials: float | None = None) -> dict[str, float]:
        """A figure with its interval. That of a rate is never narrower than `trials` independent clips allow.

        A bootstrap of no errors finds none, and would claim certainty.
        """
        low, high = self.interval(figure)
        if trials and not math.isnan(low):
            least_low, least_high = wilson(figure[0], trials)
            low, high = min(low, least_low), max(high, least_high)
        return {name: float(figure[0]), f"{name}_low": float(low), f"{name}_high": float(high)}

    def metric_columns(self, figures: Mapping[str, Floats]) -> dict[str, float]:
        trials = trials_behind(self.is_genuine)
        row: dict[str, float] = {}
        for name in (*METRICS, *FIXED_METRICS):
            row |= self.columns(name, figures[name], trials.get(name))
        if row["eer"] == 0:  # the other figures then have no spread either, but the EER's bound limits them
            row["auroc_low"] = (1 - row["eer_high"]) ** 2
            row["min_dcf_high"] = float(np.minimum(1, (1 + MISS_COST) * row["eer_high"]))
        return row


def trials_behind(is_genuine: NDArray[np.bool_]) -> dict[str, float]:
    """How many independent clips each rate would rest on."""
    genuines, fakes = int(is_genuine.sum()), int((~is_genuine).sum())
    balanced = 4 * genuines * fakes / (genuines + fakes) or genuines + fakes
    counts = {"eer": balanced, "fixed_error": balanced, "miss_rate": genuines, "false_accept_rate": fakes}
    return counts | dict.fromkeys(("accuracy", "fixed_accuracy"), genuines + fakes)


def wilson(rate: float, trials: float) -> tuple[float, float]:
    if not trials or math.isnan(rate):
        return math.nan, math.nan
    centre = rate + Z**2 / (2 * trials)
    reach = Z * math.sqrt(rate * (1 - rate) / trials + Z**2 / (4 * trials**2))
    scale = 1 + Z**2 / trials
    return max(0.0, min(rate, (centre - reach) / scale)), min(1.0, max(rate, (centre + reach) / scale))
