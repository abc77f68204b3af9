"""The rows of the result tables, and the columns that they become. docs/metrics.md says what each means.

A nested field is spread over columns: `mean.eer` becomes mean_eer, mean_eer_low and mean_eer_high. An undefined
figure is NaN in a row, and null in a table.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from operator import attrgetter
from typing import Any, TypeVar, get_args

import polars as pl

from spoofgauge.metrics.intervals import Estimate
from spoofgauge.study.search.rows import SearchChainRow, SearchClipRow, SearchCurveRow

OVERALL = "all acceptable"  # the condition of a comparison of means


@dataclass(frozen=True)
class Rates:
    """The figures that are averaged over conditions."""

    eer: Estimate
    accuracy: Estimate
    fixed_error: Estimate
    false_accept_rate: Estimate
    miss_rate: Estimate


@dataclass(frozen=True)
class MetricRow:
    corpus: str
    detector: str
    condition: str
    corruption: str
    level: str
    family: str
    n_genuine: int
    n_fake: int
    visqol: float
    visqol_missing: int
    snr_db: float
    acceptable: bool
    eer: Estimate
    accuracy: Estimate
    auroc: Estimate
    min_dcf: Estimate
    act_dcf: Estimate
    cllr: Estimate
    miss_rate: Estimate
    false_accept_rate: Estimate
    fixed_error: Estimate
    fixed_accuracy: Estimate
    threshold: float
    threshold_source: str
    eer_change: Estimate
    fixed_error_change: Estimate
    false_accept_rate_change: Estimate
    miss_rate_change: Estimate
    sample_rate: int

    @property
    def rise_could_be_chance(self) -> bool:
        """Each class is also judged alone, so that a few clips of one do not hide a plain rise in the other."""
        changes = self.fixed_error_change, self.false_accept_rate_change, self.miss_rate_change
        return not any(change.low > 0 for change in changes)


@dataclass(frozen=True)
class DetectorRow:
    corpus: str
    detector: str
    clean: Rates
    mean: Rates
    evasion_rate: Estimate
    fakes_caught: int
    accusation_rate: Estimate
    genuine_accepted: int
    threshold: float
    threshold_source: str
    lowest_score: float
    highest_score: float
    sample_rate: int
    n_acceptable: int
    search_evasion_rate: Estimate
    search_accusation_rate: Estimate
    rank: int | None = None  # 1 more than the number of detectors that are significantly better
    n_seeds: int | None = None  # of a detector that was trained here. With several, `threshold` is the first one's


@dataclass(frozen=True)
class FamilyRow:
    corpus: str
    detector: str
    family: str
    mean: Rates


@dataclass(frozen=True)
class CorruptionRow:
    corpus: str
    detector: str
    corruption: str
    breaks_at: str | None
    breaks_at_acceptable: bool | None
    mean: Rates


@dataclass(frozen=True)
class ComparisonRow:
    corpus: str
    detector: str
    other: str
    condition: str
    eer_difference: Estimate
    fixed_error_difference: Estimate
    n_conditions: int
    better: str | None = None  # the detector that is, allowing for the number of pairs


@dataclass(frozen=True)
class OperatingPointRow:
    """The lowest `rate` of the other error at which the error `held` is at most `target`."""

    corpus: str
    detector: str
    condition: str
    held: str  # false_accept_rate or miss_rate
    target: float
    rate: Estimate  # undefined with fewer than `clips_needed`
    clips: int  # of the class that `held` counts
    clips_needed: int


@dataclass(frozen=True)
class DetPointRow:
    """A condition's points come in order, from the strictest threshold down."""

    corpus: str
    detector: str
    condition: str
    false_accept_rate: float
    miss_rate: float


@dataclass(frozen=True)
class ThresholdRow:
    corpus: str
    detector: str
    seed: int | None
    threshold: Estimate  # in log-odds; it has an interval if it was fitted on this corpus
    threshold_source: str
    threshold_own_scale: float  # as the detector's `threshold` setting takes it
    own_scale: str  # "log-odds of genuine", "probability of fake" and so on


@dataclass(frozen=True)
class DeploymentRow:
    """Both errors on clips that had no part in the threshold. The intervals include its uncertainty."""

    corpus: str
    detector: str
    condition: str
    false_accept_rate: Estimate
    miss_rate: Estimate
    n_genuine: int
    n_fake: int
    threshold: float
    threshold_source: str
    threshold_own_scale: float
    own_scale: str
    held: str | None  # the error that the threshold was set for, if any
    target: float
    clips: int | None  # of the class that `held` counts, on which it was set
    clips_needed: int | None


@dataclass(frozen=True)
class SeedRow:
    """Only a detector with several training seeds has these."""

    corpus: str
    detector: str
    seed: int
    condition: str  # or OVERALL, for the means
    eer: Estimate
    accuracy: Estimate
    fixed_error: Estimate
    false_accept_rate: Estimate
    miss_rate: Estimate


@dataclass(frozen=True)
class BreakdownRow:
    corpus: str
    detector: str
    condition: str
    corruption: str
    level: str
    by: str
    name: str
    n_genuine: int
    n_fake: int
    eer: Estimate
    accuracy: Estimate
    miss_rate: Estimate
    false_accept_rate: Estimate
    fixed_accuracy: Estimate


@dataclass(frozen=True)
class ShortcutRow:
    corpus: str
    trait: str
    higher_in: str
    eer: Estimate
    sample_rate: int


@dataclass(frozen=True)
class DefenceRow:
    """Each change is the enhanced detector's figure less the plain one's."""

    corpus: str
    detector: str
    plain: str
    family: str  # or CLEAN, or OVERALL
    n_conditions: int
    eer_change: Estimate
    fixed_error_change: Estimate
    false_accept_rate_change: Estimate
    miss_rate_change: Estimate


TABLES: dict[str, type] = {
    "metrics": MetricRow,
    "detectors": DetectorRow,
    "families": FamilyRow,
    "corruptions": CorruptionRow,
    "comparisons": ComparisonRow,
    "breakdowns": BreakdownRow,
    "shortcuts": ShortcutRow,
    "operating_points": OperatingPointRow,
    "det_points": DetPointRow,
    "thresholds": ThresholdRow,
    "deployment": DeploymentRow,
    "seeds": SeedRow,
    "defence": DefenceRow,
    "search_curve": SearchCurveRow,
    "search_chains": SearchChainRow,
    "search_clips": SearchClipRow,
}

Row = TypeVar("Row")


def schema_of(kind: type) -> pl.Schema:
    return pl.Schema({_column(path): plain for path, plain in _leaves(kind)})


def to_table(kind: type[Row], rows: Iterable[Row]) -> pl.DataFrame:
    cells = attrgetter(*(path for path, _ in _leaves(kind)))
    return pl.DataFrame([cells(row) for row in rows], schema_of(kind), orient="row").fill_nan(None)


def from_table(kind: type[Row], table: pl.DataFrame) -> list[Row]:
    cells = table.select(schema_of(kind).names()).with_columns(pl.col(pl.Float64).fill_null(math.nan))
    return [_assemble(kind, iter(values)) for values in cells.iter_rows()]


def _leaves(kind: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted path and the type of each plain value in a row."""
    for field in fields(kind):
        if is_dataclass(field.type):
            yield from _leaves(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, (*get_args(field.type), field.type)[0]


def _column(path: str) -> str:
    return path.removesuffix(".value").replace(".", "_")


def _assemble(kind: Any, values: Iterator[Any]) -> Any:
    return kind(*(_assemble(f.type, values) if is_dataclass(f.type) else next(values) for f in fields(kind)))
