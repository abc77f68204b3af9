"""Errors that rose from one run to the next, on the same clips."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.metrics.estimates import TAIL
from spoofgauge.metrics.intervals import MOST_UNITS
from spoofgauge.metrics.operating import ERRORS, Error
from spoofgauge.metrics.paired import chance_of_rises
from spoofgauge.metrics.rates import Floats
from spoofgauge.study.check.matching import Matching, Pair, Side
from spoofgauge.study.results import Results
from spoofgauge.study.rows import ThresholdRow, from_table


@dataclass(frozen=True)
class Change:
    side: Side
    condition: str
    error: Error
    old: dict[Error, float]  # both errors, at each run's own threshold
    new: dict[Error, float]


@dataclass(frozen=True)
class Move:
    new: ThresholdRow
    old: ThresholdRow

    @property
    def could_be_chance(self) -> bool:
        """Both were fitted, and their intervals overlap."""
        new, old = self.new.threshold, self.old.threshold
        return new.low <= old.high and old.low <= new.high


@dataclass(frozen=True)
class Regressions:
    worse: list[Change]
    traded: list[Change]  # these rose only because the threshold moved, and it moved no more than by chance
    moves: list[Move]
    comparisons: int
    fewest_units: int  # of one class, in any corpus


def find_regressions(new: Results, old: Results, matching: Matching) -> Regressions:
    """Equal detectors get different thresholds by chance, which trades one error for the other.

    So where that may have happened, an error of that condition must also rise when both runs share the threshold
    between theirs. It may be the other error: a worse detector whose scores all lie higher shows there as that one.
    """
    changes, own, shared, moves = [], [], [], []
    for pair in matching.pairs:
        now, before = _thresholds(new, pair.new), _thresholds(old, pair.old)
        move = Move(now[0], before[0])
        moves += [move] * (move.new.threshold.value != move.old.threshold.value)
        is_chance = len(now) == len(before) == 1 and move.could_be_chance
        between = (move.new.threshold.value + move.old.threshold.value) / 2 if is_chance else None
        for change, at_own, at_shared in _changes(new, old, pair, between):
            changes.append(change)
            own.append(at_own)
            shared.append(at_shared)
    rose, rose_at_shared = (chance_of_rises(_side_by_side(columns)) < TAIL for columns in (own, shared))
    harmed = {(change.side, change.condition) for change in compress(changes, rose_at_shared)}
    stays = [(change.side, change.condition) in harmed for change in changes]
    by_size = sorted(
        range(len(changes)), key=lambda n: changes[n].old[changes[n].error] - changes[n].new[changes[n].error]
    )
    units = (pair.clips.group_by("label").agg(pl.col("unit").n_unique())["unit"] for pair in matching.pairs)
    return Regressions(
        worse=[changes[n] for n in by_size if rose[n] and stays[n]],
        traded=[changes[n] for n in by_size if rose[n] and not stays[n]],
        moves=moves,
        comparisons=len(changes),
        fewest_units=min(min(counts) for counts in units),
    )


def _thresholds(run: Results, side: Side) -> list[ThresholdRow]:
    return from_table(ThresholdRow, run.thresholds.filter(corpus=side.corpus, detector=side.detector))


def _changes(new: Results, old: Results, pair: Pair, between: float | None) -> Iterator[tuple[Change, Floats, Floats]]:
    """Each with the errors that each unit gained: at the runs' own thresholds, and at the one `between` them."""
    is_genuine = (pair.clips["label"] == GENUINE).to_numpy()
    unit = (pair.clips["unit"].rank("dense").to_numpy() - 1) % MOST_UNITS
    classes = dict(zip(ERRORS, (~is_genuine, is_genuine), strict=True))
    for condition in pair.conditions:
        now, before = (_wrong(run, side, condition, pair, between) for run, side in ((new, pair.new), (old, pair.old)))
        old_rates, new_rates = (
            {error: float(wrong[0, chosen].mean()) for error, chosen in classes.items() if chosen.any()}
            for wrong in (before, now)
        )
        for error in new_rates:
            at_own, at_shared = (np.bincount(unit, gained * classes[error]).astype(float) for gained in now - before)
            yield Change(pair.new, condition, error, old_rates, new_rates), at_own, at_shared


def _wrong(run: Results, side: Side, condition: str, pair: Pair, between: float | None) -> Floats:
    """For each clip, the share of the detector's seeds that misjudge it: at their own threshold, and at `between`."""
    rows = run.lazy_clips.filter(corpus=side.corpus, detector=side.detector, condition=condition)
    verdicts = {
        "own": pl.col("accepted"),
        "shared": pl.col("accepted") if between is None else pl.col("score") >= between,
    }
    wrong = rows.group_by("id").agg(**{n: (v != (pl.col("label") == GENUINE)).mean() for n, v in verdicts.items()})
    return pair.clips.join(wrong.collect(), on="id", maintain_order="left").select(*verdicts).to_numpy().T


def _side_by_side(columns: list[Floats]) -> Floats:
    """Corpora differ in their number of units."""
    longest = max(map(len, columns))
    return np.stack([np.pad(column, (0, longest - len(column))) for column in columns], axis=1)
