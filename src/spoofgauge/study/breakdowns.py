"""The same scores by generator, by speaker and by any other column, where a pooled figure can hide a failure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.layout import BREAKDOWN_PREFIX
from spoofgauge.metrics.estimates import deviations_for, independent_clips, wilson
from spoofgauge.metrics.rates import ONCE, Floats, measure

RATES = ("eer", "accuracy", "miss_rate", "false_accept_rate", "fixed_accuracy")


class Breakdowns:
    def __init__(self, clips: pl.DataFrame, resample_by: str = "group") -> None:
        self._is_genuine = (clips["label"] == GENUINE).to_numpy()
        further = [name for name in clips.columns if name.startswith(BREAKDOWN_PREFIX)]
        units, groups = (clips[column].rank("dense").to_numpy() for column in (resample_by, "group"))
        self._parts = [
            _Part(
                column.removeprefix(BREAKDOWN_PREFIX),
                name,
                chosen,
                self._is_genuine,
                groups if column == "speaker" else units,
            )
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

    def rows(self, scores: Sequence[Floats], thresholds: Sequence[float]) -> Iterator[dict[str, Any]]:
        """There are scores and a threshold for each training seed."""
        for part in self._parts:
            by_seed = [part.measure(each, threshold) for each, threshold in zip(scores, thresholds, strict=True)]
            values, pulls = (np.array(each) for each in zip(*by_seed, strict=True))
            reach = part.deviations * np.linalg.norm(pulls.mean(axis=0), axis=1)
            if len(scores) > 1:
                reach = np.hypot(reach, deviations_for(len(scores), 1) * values.std(axis=0) / len(scores) ** 0.5)
            row = dict(part.described)
            for rate, value, spread, trials in zip(RATES, values.mean(axis=0), reach, part.trials, strict=True):
                found = wilson(float(value), float(spread), trials)
                row |= {rate: found.value, f"{rate}_low": found.low, f"{rate}_high": found.high}
            yield row


class _Part:
    """There can be thousands, so their spread is not resampled: it is summed from each unit's pull on a rate."""

    def __init__(
        self, by: str, name: str, rows: NDArray[np.uint32], is_genuine: NDArray[np.bool_], units: NDArray[np.uint32]
    ) -> None:
        self._rows, self._is_genuine = rows, is_genuine[rows]
        self._unit = np.unique(units[rows], return_inverse=True)[1]
        self._clips = self._by_unit(np.ones(len(rows)))
        self._totals = self._clips.sum(axis=1, keepdims=True)
        self.described = {
            "by": by,
            "name": name,
            "n_genuine": int(self._totals[1, 0]),
            "n_fake": int(self._totals[0, 0]),
        }
        self.deviations = deviations_for(self._clips.shape[1], 1)
        fakes, genuines = map(independent_clips, self._clips)
        self.trials = (2 * min(fakes, genuines), fakes + genuines, genuines, fakes, fakes + genuines)  # as RATES

    def measure(self, scores: Floats, threshold: float) -> tuple[list[float], list[Floats]]:
        """Each of RATES, and each unit's pull on it."""
        scores = scores[self._rows]
        found = measure(scores, self._is_genuine, np.zeros(len(scores), np.int64), ONCE, threshold)
        (equal, accuracy), (fixed, fixed_accuracy) = (self._pulls(scores, at) for at in (found["threshold"], threshold))
        pulls = [equal.mean(axis=0), accuracy, fixed[1], fixed[0], fixed_accuracy]
        return [float(found[rate][0]) for rate in RATES], pulls

    def _pulls(self, scores: Floats, threshold: Floats | float) -> tuple[Floats, Floats]:
        """On each class's error rate, and on the share of all clips that are wrong."""
        errors = self._by_unit((scores < threshold) == self._is_genuine)
        totals = np.maximum(self._totals, 1)
        excess = errors - self._clips * errors.sum(axis=1, keepdims=True) / totals
        return excess / totals, excess.sum(axis=0) / len(scores)

    def _by_unit(self, values: NDArray[Any]) -> Floats:
        """Their sums: fakes in the first row, and genuine clips in the second."""
        sums = np.bincount(2 * self._unit + self._is_genuine, values, 2 * self._unit.max() + 2)
        return np.asarray(sums, np.float64).reshape(-1, 2).T
