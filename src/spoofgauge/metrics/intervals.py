"""95 % intervals, from a bootstrap over groups or speakers.

A figure is carried as an array: its value on the data, then its value on each resample. All detectors and
conditions share the resamples, so the difference of two such arrays gives a paired interval.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from spoofgauge import seeds
from spoofgauge.metrics.rates import FIXED_METRICS, METRICS, MISS_COST, Floats, measure

RESAMPLES = 1000
TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))
MOST_UNITS = 4096  # of a stratum; more are drawn in random batches, which vary as much and take bounded memory
UNIT_CORRELATION = 0.25  # assumed between the errors of one unit's clips, for errors too rare to show their own


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95 % interval. NaN means undefined."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)


class Bootstrap:
    def __init__(self, units: ArrayLike, is_genuine: NDArray[np.bool_], resamples: int, seed: int) -> None:
        rng = seeds.generator(seed, "bootstrap")
        self.is_genuine = is_genuine
        self._given_unit = np.unique(np.asarray(units), return_inverse=True)[1].astype(np.int64)
        self.unit, sizes = _stratified(self._given_unit, is_genuine, rng)
        self.weights = np.concatenate([_draw(size, resamples, rng) for size in sizes])
        # Student's t, and the spread that resampling itself loses, matter when the units are few.
        spare = sum(sizes) - len(sizes)
        self._deviations = -special.stdtrit(spare, TAIL) * math.sqrt(sum(sizes) / spare) if spare else math.nan
        genuines, fakes = self._trials(is_genuine), self._trials(~is_genuine)
        scarcer = min(genuines, fakes)
        self._trials_of = (
            dict.fromkeys((*METRICS, *FIXED_METRICS), 2 * scarcer or genuines + fakes)
            | dict.fromkeys(("accuracy", "fixed_accuracy"), genuines + fakes)
            | {"miss_rate": genuines, "false_accept_rate": fakes, "auroc": scarcer}
        )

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

    def share(self, hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Estimate:
        """The share of the clips `among` that are `hits`."""
        if not among.any():
            return Estimate()
        part, whole = (
            np.einsum("u,ur->r", np.bincount(self.unit[chosen], minlength=len(self.weights)), self.weights)
            for chosen in (hits & among, among)
        )
        with np.errstate(invalid="ignore"):
            return self._estimate(part / whole, self._trials(among), 0, 1)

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

    def _estimate(self, figure: Floats, trials: float, least: float, most: float) -> Estimate:
        """Wilson's interval, with the resamples' spread in place of the binomial one.

        Resamples of no errors have no spread, and would claim certainty. Wilson's form allows for a share of clips,
        too rare to have been met, on which the figure is at `least` or at `most`. That allowance fades smoothly as
        the spread grows, and the interval is never narrower than the spread alone makes it.
        """
        value, reach = float(figure[0]), self._reach(figure)
        if math.isnan(value + reach):
            return Estimate(value)
        unmet = Z**2 / (trials + Z**2)
        centre = value + unmet * ((least + most) / 2 - value)
        radius = math.hypot((1 - unmet) * reach, unmet * (most - least) / 2)
        low, high = min(centre - radius, value - reach), max(centre + radius, value + reach)
        return Estimate(value, float(max(least, low)), float(min(most, high)))

    def _reach(self, figure: Floats) -> float:
        """Deviations are taken from the value itself, so that a biased figure, as a minimum is, gets more room."""
        deviations = figure[1:][~np.isnan(figure[1:])] - figure[0]
        return float(self._deviations * np.sqrt(np.mean(deviations**2))) if len(deviations) else math.nan

    def _trials(self, chosen: NDArray[np.bool_]) -> float:
        """How many independent clips the chosen ones are worth."""
        sizes = np.bincount(self._given_unit[chosen]).astype(np.float64)
        return float(sizes.sum() ** 2 / (sizes * (1 + (sizes - 1) * UNIT_CORRELATION)).sum()) if chosen.any() else 0.0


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
