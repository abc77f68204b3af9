"""The fixed threshold: the one that a detector keeps under every condition."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spoofgauge.metrics.rates import Floats, evaluate

Source = Literal["user", "validation", "training validation", "clean test", "even odds"]


@dataclass(frozen=True)
class Threshold:
    log_odds: float
    source: Source


@dataclass(frozen=True)
class LabelledScores:
    scores: Floats
    is_genuine: NDArray[np.bool_]

    def equal_error_threshold(self) -> float | None:
        """There is none unless both classes are present."""
        if not len(self.scores):
            return None
        found = evaluate(self.scores[self.is_genuine], self.scores[~self.is_genuine]).threshold
        return None if math.isnan(found) else found


def fixed_threshold(
    *,
    user: float | None = None,
    validation: LabelledScores | None = None,
    checkpoint: float | None = None,
    clean_test: LabelledScores | None = None,
) -> Threshold:
    """The first of these that gives a threshold, or else even odds. All are in log-odds."""
    if user is not None:
        return Threshold(user, "user")
    if validation and (fitted := validation.equal_error_threshold()) is not None:
        return Threshold(fitted, "validation")
    if checkpoint is not None:
        return Threshold(checkpoint, "training validation")
    if clean_test and (fitted := clean_test.equal_error_threshold()) is not None:
        return Threshold(fitted, "clean test")
    return Threshold(0.0, "even odds")
