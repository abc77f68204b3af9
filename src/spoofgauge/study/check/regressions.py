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
from spoofgauge.study.check.moves import Move, move_of
from spoofgauge.study.results import Results

LARGEST_TRADE = 0.3  # users would feel a larger rise as a regression, whatever moved the threshold


@dataclass(frozen=True)
class Change:
    side: Side
    condition: str
    error: Error
    old: dict[Error, float]  # both errors, at each run's own threshold
    new: dict[Error, float]

    @property
    def rise(self) -> float:
        return self.new[self.error] - self.old[self.error]


@dataclass(frozen=True)
class Regressions:
    worse: list[Change]
    traded: list[Change]  # these rose only because the threshold moved, and it moved no more than by chance
    moves: list[Move]
    comparisons: int
    fewest_units: int  # of one class, in any corpus


def find_regressions(new: Results, old: Results, matching: Matching) -> Regressions:
    """Equal detectors get different thresholds by chance, which trades one error for the other.

    So where that may have happened, one of that condition's errors must also rise when both runs are equally strict.
    """
    changes, own, alike, moves = [], [], [], []
    for pair in matching.pairs:
        move = move_of(new, old, pair)
        moves += [move] * (move.new.threshold.value != move.old.threshold.value)
        for change, at_own, at_alike in _changes(new, old, pair, move):
            changes.append(change)
            own.append(at_own)
            alike.append(at_alike)
    rose, rose_when_alike = (chance_of_rises(_side_by_side(columns)) < TAIL for columns in (own, alike))
    harmed = {(change.side, change.condition) for change in compress(changes, rose_when_alike)}
    stays = [(change.side, change.condition) in harmed or change.rise > LARGEST_TRADE for change in changes]
    by_size = sorted(range(len(changes)), key=lambda n: -changes[n].rise)
    units = (pair.clips.group_by("label").agg(pl.col("unit").n_unique())["unit"] for pair in matching.pairs)
    return Regressions(
        worse=[changes[n] for n in by_size if rose[n] and stays[n]],
        traded=[changes[n] for n in by_size if rose[n] and not stays[n]],
        moves=moves,
        comparisons=len(changes),
        fewest_units=min(min(counts) for counts in units),
    )


def _changes(new: Results, old: Results, pair: Pair, move: Move) -> Iterator[tuple[Change, Floats, Floats]]:
    """Each with the errors that each unit gained: at the runs' own thresholds, and at equally strict ones."""
    is_genuine = (pair.clips["label"] == GENUINE).to_numpy()
    unit = (pair.clips["unit"].rank("dense").to_numpy() - 1) % MOST_UNITS
    classes = dict(zip(ERRORS, (~is_genuine, is_genuine), strict=True))
    for condition in pair.conditions:
        now = abs(is_genuine - _accepted(new, pair.new, condition, pair, move.new_range))
        before = abs(is_genuine - _accepted(old, pair.old, condition, pair, move.old_range))
        old_rates, new_rates = (
            {error: float(wrong[0, chosen].mean()) for error, chosen in classes.items() if chosen.any()}
            for wrong in (before, now)
        )
        for error in new_rates:
            at_own, at_alike = (np.bincount(unit, gained * classes[error]).astype(float) for gained in now - before)
            yield Change(pair.new, condition, error, old_rates, new_rates), at_own, at_alike


def _accepted(run: Results, side: Side, condition: str, pair: Pair, thresholds: Floats | None) -> Floats:
    """For each clip, the share of the detector's seeds that accept it, and the share of `thresholds` that do."""
    rows = run.lazy_clips.filter(corpus=side.corpus, detector=side.detector, condition=condition)
    by_clip = rows.group_by("id").agg(pl.mean("accepted", "score")).collect()
    own, scores = pair.clips.join(by_clip, on="id", maintain_order="left")["accepted", "score"].to_numpy().T
    return np.stack([own, own if thresholds is None else thresholds.searchsorted(scores, "right") / len(thresholds)])


def _side_by_side(columns: list[Floats]) -> Floats:
    """Corpora differ in their number of units."""
    longest = max(map(len, columns))
    return np.stack([np.pad(column, (0, longest - len(column))) for column in columns], axis=1)
