"""Bring what a detector returns to log-odds, higher meaning genuine."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from spoofgauge.errors import SpoofgaugeError, some

Scores = NDArray[np.float64]

_FEWEST_TO_SHOW_DIGITS = 10  # distinct values; fewer may be round by chance


@dataclass(frozen=True)
class Resolution:
    """How near to 0 and to 1 a probability could have come without being rounded to them.

    Exactly 0 and 1 have no finite log-odds. Each counts as half a step from its end, which keeps the order.
    """

    above_0: float
    below_1: float

    @classmethod
    def of_type(cls, info: Any) -> Self:
        """From numpy's or torch's `finfo`."""
        smallest = float(info.tiny) * float(info.eps)
        return cls(max(smallest, sys.float_info.min), float(info.eps) / 2)

    @classmethod
    def of_decimals(cls, decimals: int) -> Self:
        return cls(10.0**-decimals, 10.0**-decimals)


@dataclass(frozen=True)
class RawScores:
    values: Scores
    resolution: Resolution


def raw_scores(returned: Any) -> RawScores:
    """From a list, an array, a torch tensor, or a `transformers` output."""
    returned = getattr(returned, "logits", returned)
    if isinstance(returned, RawScores):
        return returned
    if hasattr(returned, "detach"):
        info = sys.modules["torch"].finfo(returned.dtype) if returned.is_floating_point() else np.finfo(np.float32)
        return RawScores(returned.detach().cpu().double().numpy(), Resolution.of_type(info))
    try:
        array = np.asarray(returned)
        values = array.astype(np.float64)
    except (ValueError, TypeError, RuntimeError):
        raise SpoofgaugeError(
            f"it returned a {type(returned).__name__} that is no array of numbers. Return the scores alone."
        ) from None
    return RawScores(values, Resolution.of_type(np.finfo(array.dtype if array.dtype.kind == "f" else np.float32)))


def written_scores(values: Scores) -> RawScores:
    """From all the numbers of a score file, whose digits show how finely they were written."""
    inner = np.unique(values[(values > 0) & (values < 1)])
    least = 1 if len(inner) >= _FEWEST_TO_SHOW_DIGITS else 6

    def step(some_values: Scores) -> float:
        decimals = next((n for n in range(least, 16) if np.array_equal(some_values.round(n), some_values)), 16)
        is_float32 = np.array_equal(some_values.astype(np.float32), some_values)
        return max(10.0**-decimals, 2.0**-24 if is_float32 else 0)

    # Small numbers are often written with an exponent, and so with more decimals than those near 1.
    upper = inner[inner >= 0.5]
    below_1 = step(upper if len(upper) >= _FEWEST_TO_SHOW_DIGITS else inner)
    return RawScores(values, Resolution(float(inner.min(initial=step(inner))), below_1))


@dataclass(frozen=True)
class Meaning:
    """What a detector's numbers say."""

    higher_means: Literal["genuine", "fake"] = "genuine"
    output: Literal["log_odds", "probability"] = "log_odds"
    genuine_column: int | None = None
    is_assumed: bool = False  # nobody said what `output` is

    def log_odds(self, raw: RawScores, names: Sequence[str]) -> Scores:
        values = self._a_row_each(raw.values, names)
        _refuse(~np.isfinite(values), values, names, "A score must be a finite number.")
        if self.output == "probability":
            remedy = "That is no probability; remove `output: probability`."
            _refuse((values < 0) | (values > 1), values, names, remedy)
            logs = np.log(np.maximum(values, raw.resolution.above_0 / 2))
            others = np.log(np.maximum(1 - values, raw.resolution.below_1 / 2))
            values = logs - others if self.genuine_column is None else logs
        scores = values[:, 0] if self.genuine_column is None else values[:, 1] - values[:, 0]
        return -scores if self.higher_means == "fake" or self.genuine_column == 0 else scores

    def threshold(self, given: float) -> float:
        """In log-odds, from the scale of the detector's own output."""
        if self.output == "probability" and not 0 < given < 1:
            raise SpoofgaugeError("the threshold of a probability lies between 0 and 1. Correct it.")
        value = math.log(given / (1 - given)) if self.output == "probability" else given
        return -value if self.higher_means == "fake" else value

    def on_own_scale(self, log_odds: float) -> float:
        """The inverse of `threshold`."""
        value = -log_odds if self.higher_means == "fake" else log_odds
        return math.exp(-np.logaddexp(0, -value)) if self.output == "probability" else value

    def may_be_probabilities(self, lowest: float, highest: float) -> bool:
        """Whether scores with this range, which were taken for log-odds, look like something else."""
        least = 0 if self.genuine_column is None else -1  # of the difference of two probabilities
        return self.is_assumed and all(least <= self.on_own_scale(score) <= 1 for score in (lowest, highest))

    def _a_row_each(self, values: Scores, names: Sequence[str]) -> Scores:
        values = np.atleast_1d(values)
        count, columns = len(names), 1 if self.genuine_column is None else 2
        if count == 1 and columns == 2 and values.shape == (2,):
            values = values[None]
        if len(values) == count and values.size == count * columns:
            return values.reshape(count, columns)
        remedy = (
            "Say which of the two columns is genuine with genuine_column."
            if values.shape == (count, 2)
            else f"It must return {'one score' if columns == 1 else 'two values'} for each clip."
        )
        raise SpoofgaugeError(
            f"for {count} clips ({some(names, 3)}) the detector returned shape {values.shape}. {remedy}"
        )


def _refuse(faulty: NDArray[np.bool_], values: Scores, names: Sequence[str], remedy: str) -> None:
    if faulty.any():
        row, column = np.argwhere(faulty)[0]
        raise SpoofgaugeError(f"on {names[row]}, the detector returned {values[row, column]}. {remedy}")
