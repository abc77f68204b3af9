"""How much a corruption changes what a listener hears."""

import math

import numpy as np
from numpy.typing import NDArray

REVISION = 2  # raise it when ViSQOL, SNR or a trait changes; it is part of the cache key
LOWEST_VISQOL, ACCEPTABLE_VISQOL = 1.0, 3.0


def mean_visqol(scores: NDArray[np.float64], clean_scores: NDArray[np.float64]) -> float:
    """A condition's mean over its clips. One that the corruption left too short or silent for a score counts lowest."""
    counted = np.where(np.isnan(scores) & ~np.isnan(clean_scores), LOWEST_VISQOL, scores)
    return math.nan if np.isnan(counted).all() else float(np.nanmean(counted))
