"""How a detector's threshold moved from one run to the next, and whether chance could have moved it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spoofgauge.metrics.rates import Floats
from spoofgauge.study.check.matching import Pair, Side
from spoofgauge.study.columns import from_table
from spoofgauge.study.results import Results
from spoofgauge.study.rows import ThresholdRow

THRESHOLDS_TRIED = 32
MOST_TIED_SHARE = 0.02


@dataclass(frozen=True)
class Move:
    new: ThresholdRow
    old: ThresholdRow
    # If it could be chance: rising thresholds over all that either fit could have given, each as strict as its twin.
    new_range: Floats | None = None
    old_range: Floats | None = None

    @property
    def could_be_chance(self) -> bool:
        return self.new_range is not None


def move_of(new: Results, old: Results, pair: Pair) -> Move:
    """Two models' scores share no scale, so a threshold is judged by how many of its run's scores lie below it."""
    runs = (new, pair.new), (old, pair.old)
    now, before = (_thresholds(run, side) for run, side in runs)
    intervals = [(row.threshold.low, row.threshold.high) for row in (*now, *before)]
    if len(intervals) > 2 or np.isnan(intervals).any():  # one for each of several seeds, or not fitted
        return Move(now[0], before[0])
    scales = [_sorted_scores(run, side, pair) for run, side in runs]
    lows, highs = np.transpose(list(map(np.searchsorted, scales, intervals)))
    if lows.max() > highs.min():
        return Move(now[0], before[0])
    places = np.linspace(lows.min(), highs.max(), THRESHOLDS_TRIED, dtype=int)
    twins = [np.append(scale, np.inf)[places] for scale in scales]
    # No threshold divides tied scores, so among many of them there are no equally strict twins to compare.
    most_tied = max(MOST_TIED_SHARE * len(scales[0]), len(pair.conditions))
    if any((places - scale.searchsorted(its)).max() > most_tied for scale, its in zip(scales, twins, strict=True)):
        return Move(now[0], before[0])
    return Move(now[0], before[0], *twins)


def _thresholds(run: Results, side: Side) -> list[ThresholdRow]:
    return from_table(ThresholdRow, run.thresholds.filter(corpus=side.corpus, detector=side.detector))


def _sorted_scores(run: Results, side: Side, pair: Pair) -> Floats:
    is_shared = pl.col("condition").is_in(pair.conditions) & pl.col("id").is_in(pair.clips["id"].implode())
    rows = run.lazy_clips.filter(is_shared, corpus=side.corpus, detector=side.detector)
    return np.sort(rows.select("score").collect(engine="streaming")["score"].to_numpy())
