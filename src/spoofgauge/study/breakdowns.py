"""The same scores by generator, by speaker and by any other column, where a pooled figure can hide a failure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.layout import BREAKDOWN_PREFIX
from spoofgauge.metrics.intervals import trials_behind, wilson
from spoofgauge.metrics.rates import Floats, measure

RATES = ("eer", "accuracy", "miss_rate", "false_accept_rate", "fixed_accuracy")
_ONCE = np.ones((1, 1), np.uint8)


class Breakdowns:
    def __init__(self, clips: pl.DataFrame) -> None:
        self._is_genuine = (clips["label"] == GENUINE).to_numpy()
        further = [name for name in clips.columns if name.startswith(BREAKDOWN_PREFIX)]
        self._parts = [
            (column.removeprefix(BREAKDOWN_PREFIX), name, chosen)
            for column in ("generator", "speaker", *further)
            for name, chosen in self._parts_by(clips[column])
        ]

    def _parts_by(self, names: pl.Series) -> Iterator[tuple[str, NDArray[np.uint32]]]:
        """A codec's or a speaker's fakes face its own genuine clips. A generator has none, so its fakes face all."""
        table = pl.DataFrame({"name": names}).with_row_index("row").filter(pl.col("name") != "")
        grouped = table.group_by("name").agg("row").sort("name")
        members = {name: rows.to_numpy() for name, rows in zip(grouped["name"], grouped["row"], strict=True)}
        classes = [set(np.unique(self._is_genuine[rows])) for rows in members.values()]
        only_of_fakes = {False} in classes and {False, True} not in classes
        if names.name == "generator" or (only_of_fakes and names.name != "speaker"):
            genuine = np.flatnonzero(self._is_genuine).astype(np.uint32)
            fakes = {name: rows[~self._is_genuine[rows]] for name, rows in members.items()}
            yield from ((name, np.concatenate([genuine, rows])) for name, rows in fakes.items() if len(rows))
        else:
            yield from members.items()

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
