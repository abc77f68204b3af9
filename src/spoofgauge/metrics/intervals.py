"""95 % intervals, from a bootstrap over groups or speakers.

A figure is carried as an array: its value on the data, then its value on each resample. All detectors and
conditions share the resamples, so the difference of two such arrays gives a paired interval.
"""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofgauge import seeds
from spoofgauge.metrics.estimates import TAIL, Estimate, deviations_for, independent_clips, wilson
from spoofgauge.metrics.rates import FIXED_METRICS, METRICS, MISS_COST, Floats, measure

__all__ = ["MOST_UNITS", "RESAMPLES", "Bootstrap", "Estimate"]

RESAMPLES = 1000
MOST_UNITS = 4096  # of a stratum; more are drawn in random batches, which vary as much and take bounded memory


class Bootstrap:
    def __init__(
        self, units: ArrayLike, is_genuine: NDArray[np.bool_], resamples: int, seed: int, purpose: str = "bootstrap"
    ) -> None:
        """Those with different purposes draw independently."""
        rng = seeds.generator(seed, purpose)
        self._seed, self._tail = seed, TAIL
        self.is_genuine = is_genuine
        self._given_unit = np.unique(np.asarray(units), return_inverse=True)[1].astype(np.int64)
        self.unit, sizes = _stratified(self._given_unit, is_genuine, rng)
        self.weights = np.concatenate([_draw(size, resamples, rng) for size in sizes])
        self._strata = len(sizes)
        genuines, fakes = self._trials(is_genuine), self._trials(~is_genuine)
        scarcer = min(genuines, fakes)
        self._trials_of = (
            dict.fromkeys((*METRICS, *FIXED_METRICS), 2 * scarcer or genuines + fakes)
            | dict.fromkeys(("accuracy", "fixed_accuracy"), genuines + fakes)
            | {"miss_rate": genuines, "false_accept_rate": fakes, "auroc": scarcer}
        )

    def allowing_for(self, comparisons: int) -> "Bootstrap":
        """With intervals so much wider that all of that many hold together, by Bonferroni's rule."""
        wider = copy.copy(self)
        wider._tail = TAIL / max(1, comparisons)
        return wider

    def over_seeds(self, figures: Floats, detector: str) -> Floats:
        """The mean of a figure that has a row for each training seed. Its resamples draw the seeds anew as well.

        A few seeds show their spread only roughly, so their part is stretched to Student's t.
        """
        count = len(figures)
        if count == 1:
            return np.asarray(figures[0])
        drawn = _seed_weights(count, figures.shape[1] - 1, self._seed, detector)
        stretch = deviations_for(count, 1, self._tail) / deviations_for(math.inf, 0, self._tail)
        return np.asarray(figures.mean(axis=0) + stretch * np.einsum("s,sr->r", figures[:, 0], drawn))

    def measure(self, scores: Floats, threshold: float) -> dict[str, Floats]:
        return measure(scores, self.is_genuine, self.unit, self.weights, threshold)

    def estimate(self, metric: str, figure: Floats) -> Estimate:
        """Of a metric in one condition, or of its mean over several."""
        most = 1 + MISS_COST if metric in ("min_dcf", "act_dcf") else 1.0
        # Cllr has no upper limit, but a misjudged clip costs at least one bit more than a typical one.
        found = self._estimate(figure, self._trials_of[metric], 0, 1 + figure[0] if metric == "cllr" else most)
        if metric == "cllr":
            return replace(found, high=float(np.maximum(found.high, figure[0] + self._reach(figure))))
        return replace(found, high=float(np.minimum(found.high, 1))) if metric == "min_dcf" else found

    def difference(self, metric: str, one: Floats, other: Floats) -> Estimate:
        """Of a rate, between two conditions or two detectors."""
        return self._estimate(one - other, self._trials_of[metric], -1, 1)

    def share(self, hits: NDArray[np.bool_], among: NDArray[np.bool_], detector: str = "") -> Estimate:
        """The share of the clips `among` that are `hits`. Both may have a row for each of a detector's seeds."""
        hits, among = np.atleast_2d(hits & among, among)
        part, whole = (np.array([self._count(row) for row in chosen]) for chosen in (hits, among))
        with np.errstate(invalid="ignore"):
            return self._estimate(self.over_seeds(part / whole, detector), min(map(self._trials, among)), 0, 1)

    def spread(self, figure: Floats) -> Estimate:
        """Of a figure without limits, such as a threshold."""
        value, reach = float(figure[0]), self._reach(figure)
        return Estimate(value, value - reach, value + reach)

    def estimates(self, figures: Mapping[str, Floats]) -> dict[str, Estimate]:
        """Of everything that `measure` gave."""
        found = {name: self.estimate(name, figures[name]) for name in (*METRICS, *FIXED_METRICS)}
        least, actual = found["min_dcf"], found["act_dcf"]  # the actual cost is never below the least
        return found | {"act_dcf": Estimate(actual.value, max(actual.low, least.low), max(actual.high, least.high))}

    def metric_columns(self, figures: Mapping[str, Floats]) -> dict[str, float]:
        """The same, as NAME, NAME_low and NAME_high."""
        return {
            name + suffix: number
            for name, found in self.estimates(figures).items()
            for suffix, number in (("", found.value), ("_low", found.low), ("_high", found.high))
        }

    def _count(self, chosen: NDArray[np.bool_]) -> Floats:
        clips = np.bincount(self.unit[chosen], minlength=len(self.weights))
        return np.asarray(np.einsum("u,ur->r", clips, self.weights))

    def _estimate(self, figure: Floats, trials: float, least: float, most: float) -> Estimate:
        return wilson(float(figure[0]), self._reach(figure), trials, least, most, self._tail)

    def _reach(self, figure: Floats) -> float:
        """Deviations are taken from the value itself, so that a biased figure, as a minimum is, gets more room."""
        deviations = figure[1:][~np.isnan(figure[1:])] - figure[0]
        if not len(deviations):
            return math.nan
        return deviations_for(len(self.weights), self._strata, self._tail) * math.sqrt(np.mean(deviations**2))

    def _trials(self, chosen: NDArray[np.bool_]) -> float:
        return independent_clips(np.bincount(self._given_unit[chosen]))


@cache
def _seed_weights(count: int, resamples: int, seed: int, detector: str) -> Floats:
    """What each training seed's share of the mean gains or loses in each resample."""
    return (_draw(count, resamples, seeds.generator(seed, "training seeds", detector)) - 1.0) / count


def _stratified(
    unit: NDArray[np.int64], is_genuine: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[NDArray[np.int64], list[int]]:
    """Number the clips' units stratum by stratum, and give the size of each stratum.

    Units with genuine clips only, fakes only, and both are drawn apart, so that no resample loses a class.
    """
    kinds = (np.bincount(unit, is_genuine) > 0) + 2 * (np.bincount(unit, ~is_genuine) > 0)
    numbers, sizes = np.empty(len(kinds), np.int64), list[int]()
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        numbers[members] = sum(sizes) + rng.permutation(len(members)) % MOST_UNITS
        sizes.append(min(len(members), MOST_UNITS))
    return numbers[unit], sizes


def _draw(units: int, resamples: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """How often each unit counts: once in the first column, and as drawn in each of the others."""
    weights = np.ones((units, 1 + resamples), np.uint8)
    for counts in weights.T[1:]:
        counts[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return weights
