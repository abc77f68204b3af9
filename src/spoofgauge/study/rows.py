"""The rows of the result tables. docs/metrics.md says what each means."""

from dataclasses import dataclass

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
