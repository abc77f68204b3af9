"""Which of many paired counts of errors rose by more than chance."""

import numpy as np

from spoofgauge import seeds
from spoofgauge.metrics.rates import Floats

DRAWS = 10_000
_DRAWS_AT_ONCE = 1000


def chance_of_rises(changes: Floats) -> Floats:
    """For each column, the chance that two equal detectors would show so clear a rise in any column.

    A row is a group of clips, and holds its new errors less its old ones. Were the detectors equal, each group's row
    could as well have the other sign. So the signs are drawn anew, which needs no assumption about small counts or
    about conditions that fail together (Westfall and Young's test of the largest statistic).
    """
    scaled = changes / np.maximum(np.linalg.norm(changes, axis=0), 1e-12)
    rng = seeds.generator(0, "signs")
    signs = (rng.choice([-1.0, 1.0], (_DRAWS_AT_ONCE, len(changes))) for _ in range(DRAWS // _DRAWS_AT_ONCE))
    largest = np.sort(np.concatenate([(drawn @ scaled).max(axis=1) for drawn in signs]))
    as_large = DRAWS - np.searchsorted(largest, scaled.sum(axis=0) - 1e-9)
    return np.asarray((as_large + 1) / (DRAWS + 1))
