"""The same scores by generator and by speaker, where a pooled figure can hide a failure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.metrics.intervals import trials_behind, wilson
from spoofgauge.metrics.rates import Floats, measure

RATES = ("eer", "accuracy", "miss_rate", "false_accept_rate", "fixed_accuracy")
_ONCE = np.ones((1, 1), np.uint8)


class Breakdowns:
    def __init__(self, clips: pl.DataFrame) -> None:
        self._is_genuine = (clips["label"] == GENUINE).to_numpy()
        self._parts: list[tuple[str, str, NDArray[np.int64]]] = []
        for column in ("generator", "speaker"):
            names = clips[column].to_numpy()
            for name in sorted(set(names[~self._is_genuine] if column == "generator" else names) - {""}):
                # A generator's fakes face all the genuine clips; a speaker's face that speaker's own.
                chosen = (names == name) | (self._is_genuine & (column == "generator"))
                self._parts.append((column, name, np.flatnonzero(chosen)))

    def rows(self, scores: Floats, threshold: float) -> Iterator[dict[str, Any]]:
        for by, name, chosen in self._parts:
            is_genuine = self._is_genuine[chosen]
            found = measure(scores[chosen], is_genuine, np.zeros(len(chosen), np.int64), _ONCE, threshold)
            trials = trials_behind(is_genuine)
            row = {"by": by, "name": name, "n_genuine": trials["miss_rate"], "n_fake": trials["false_accept_rate"]}
            for rate in RATES:
                value = float(found[rate][0])
                low, high = wilson(value, trials[rate])
                row |= {rate: value, f"{rate}_low": low, f"{rate}_high": high}
            yield row
