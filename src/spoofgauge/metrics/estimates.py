"""A figure with its interval, and the rule that turns a spread into one."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025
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


def wilson(
    value: float, reach: float, trials: float, least: float = 0, most: float = 1, tail: float = TAIL
) -> Estimate:
    """Wilson's interval, with the `reach` of a measured spread in place of the binomial one.

    No errors have no spread, and would claim certainty. Wilson's form allows for a share of clips, too rare to have
    been met, on which the figure is at `least` or at `most`. That allowance fades smoothly as the spread grows, and
    the interval is never narrower than the spread alone makes it.
    """
    if math.isnan(value + reach):
        return Estimate(value)
    z = deviations_for(math.inf, 0, tail)
    unmet = z**2 / (trials + z**2)
    centre = value + unmet * ((least + most) / 2 - value)
    radius = math.hypot((1 - unmet) * reach, unmet * (most - least) / 2)
    low, high = min(centre - radius, value - reach), max(centre + radius, value + reach)
    return Estimate(value, float(max(least, low)), float(min(most, high)))


@cache
def deviations_for(units: float, strata: int, tail: float = TAIL) -> float:
    """How many an interval spans on each side. Student's t, and the spread that a sample loses, matter with few."""
    from scipy import special  # every job imports this module, and few need an interval

    if units <= strata:
        return math.nan
    if math.isinf(units):
        return float(-special.ndtri(tail))
    return float(-special.stdtrit(units - strata, tail)) * math.sqrt(units / (units - strata))


def independent_clips(clips_of_unit: NDArray[np.number]) -> float:
    """How many of those these clips are worth."""
    sizes = clips_of_unit.astype(np.float64)
    return float(sizes.sum() ** 2 / (sizes * (1 + (sizes - 1) * UNIT_CORRELATION)).sum()) if sizes.any() else 0.0
