"""The rows of every table for one corpus, from its measurements."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import Bootstrap, Estimate
from spoofgauge.metrics.rates import Floats
from spoofgauge.quality import ACCEPTABLE_VISQOL, mean_visqol
from spoofgauge.study import rows
from spoofgauge.study.breakdowns import Breakdowns
from spoofgauge.study.conditions import Condition
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.settings import StudySettings
from spoofgauge.study.shortcuts import shortcut_rows
from spoofgauge.study.thresholds import LabelledScores, fixed_threshold

Figures = dict[str, Floats]  # by metric: the value, and then each resample's

AVERAGED = [field.name for field in fields(rows.Rates)]
CHANGING = ("eer", "fixed_error", "false_accept_rate", "miss_rate")


def tables_of(measured: Measurements, settings: StudySettings) -> dict[str, pl.DataFrame]:
    units = measured.clips[measured.resample_by]
    if (units == "").any():
        raise SpoofgaugeError(f"some clips of {measured.corpus} name no speaker. Remove `resample_by: speaker`.")
    statistics, breakdowns = settings.statistics, Breakdowns(measured.clips)
    bootstrap = Bootstrap(units.rank("dense").to_numpy(), measured.is_genuine, statistics.resamples, settings.seed)
    detectors = [_Detector(name, measured, bootstrap, breakdowns) for name in measured.detectors]
    corruption_rows = (row for one in detectors for row in one.corruption_rows(statistics.break_margin))
    comparison_rows = (row for one, other in combinations(detectors, 2) for row in one.comparison_rows(other))
    return {
        "metrics": rows.to_table(rows.MetricRow, (row for one in detectors for row in one.metric_rows)),
        "detectors": rows.to_table(rows.DetectorRow, (one.summary_row for one in detectors)),
        "families": rows.to_table(rows.FamilyRow, (row for one in detectors for row in one.family_rows())),
        "corruptions": rows.to_table(rows.CorruptionRow, corruption_rows),
        "comparisons": rows.to_table(rows.ComparisonRow, comparison_rows),
        "breakdowns": pl.concat(table for one in detectors for table in one.breakdowns),
        "shortcuts": rows.to_table(rows.ShortcutRow, shortcut_rows(measured, bootstrap)),
    }


class _Detector:
    """One detector's figures. Its scores are let go as soon as these are known."""

    def __init__(self, name: str, measured: Measurements, bootstrap: Bootstrap, breakdowns: Breakdowns) -> None:
        given, conditions = measured.detectors[name], measured.conditions
        self.name, self.measured, self.bootstrap = name, measured, bootstrap
        self.corpus, self.is_genuine = measured.corpus, bootstrap.is_genuine
        self.sample_rate, self.quality = given.sample_rate, measured.quality[given.sample_rate]
        loaded = given.load()
        scores = {condition.name: self._checked(condition, loaded[condition.name]) for condition in conditions}
        self.threshold = fixed_threshold(
            user=given.user_threshold,
            validation=given.validation,
            checkpoint=given.checkpoint_threshold,
            clean_test=LabelledScores(scores[CLEAN], self.is_genuine),
        )
        self.figures: dict[str, Figures] = {}
        self.metric_rows: list[rows.MetricRow] = []
        for condition in conditions:
            found = bootstrap.measure(scores[condition.name], self.threshold.log_odds)
            self.figures[condition.name] = {metric: found[metric] for metric in AVERAGED}
            self.metric_rows.append(self._metric_row(condition, found))
        self.breakdowns = [self._breakdown(breakdowns, condition, scores[condition.name]) for condition in conditions]
        # The conditions that the means cover.
        acceptable = {row.condition for row in self.metric_rows if row.acceptable}
        self.counted = [each for each in conditions[1:] if each.always_counts or each.name in acceptable]
        self.summary_row = self._summary_row(scores)

    def _checked(self, condition: Condition, scores: NDArray[np.floating]) -> Floats:
        ids, whose = self.measured.clips["id"], f"{self.name} under {condition.name}"
        if len(scores) != len(ids):
            raise SpoofgaugeError(f"{whose} has {len(scores):,} scores for {len(ids):,} clips. Score them again.")
        if not (is_finite := np.isfinite(scores)).all():
            raise SpoofgaugeError(f"{whose} has no finite score for {ids[int(is_finite.argmin())]}. Score it again.")
        return np.asarray(scores, np.float64)

    def _metric_row(self, condition: Condition, found: Figures) -> rows.MetricRow:
        visqol, clean_visqol = (np.asarray(self.quality.visqol[name], np.float64) for name in (condition.name, CLEAN))
        quality, snr_db = mean_visqol(visqol, clean_visqol), self.quality.snr_db.get(condition.name, np.empty(0))
        snr_db = snr_db[~np.isnan(snr_db)]
        changes = {f"{metric}_change": self._change(metric, condition) for metric in CHANGING}
        return rows.MetricRow(
            corpus=self.corpus,
            detector=self.name,
            condition=condition.name,
            corruption=condition.corruption,
            level=condition.level,
            family=condition.family,
            n_genuine=int(self.is_genuine.sum()),
            n_fake=int((~self.is_genuine).sum()),
            visqol=quality,
            visqol_missing=int(np.isnan(visqol).sum()),
            snr_db=float(snr_db.mean(dtype=np.float64)) if len(snr_db) else math.nan,
            acceptable=quality >= ACCEPTABLE_VISQOL,
            threshold=self.threshold.log_odds,
            threshold_source=self.threshold.source,
            sample_rate=self.sample_rate,
            **self.bootstrap.estimates(found) | changes,
        )

    def _change(self, metric: str, condition: Condition) -> Estimate:
        now, clean = self.figures[condition.name][metric], self.figures[CLEAN][metric]
        if condition.name == CLEAN and not math.isnan(clean[0]):
            return Estimate(0.0, 0.0, 0.0)
        return self.bootstrap.difference(metric, now, clean)

    def _breakdown(self, breakdowns: Breakdowns, condition: Condition, scores: Floats) -> pl.DataFrame:
        names = {"corpus": self.corpus, "detector": self.name, "condition": condition.name}
        names |= {"corruption": condition.corruption, "level": condition.level}
        found = [names | row for row in breakdowns.rows(scores, self.threshold.log_odds)]
        return pl.DataFrame(found, rows.schema_of(rows.BreakdownRow)).fill_nan(None)

    def _summary_row(self, scores: dict[str, Floats]) -> rows.DetectorRow:
        is_right = (scores[CLEAN] >= self.threshold.log_odds) == self.is_genuine
        has_quality = ~np.isnan(self.quality.visqol[CLEAN])
        was_tried, turns = np.zeros_like(is_right), np.zeros_like(is_right)
        for condition in self.measured.conditions[1:]:
            sounds_acceptable = self.quality.visqol[condition.name] >= ACCEPTABLE_VISQOL
            was_tried |= sounds_acceptable
            turns |= sounds_acceptable & ((scores[condition.name] >= self.threshold.log_odds) != self.is_genuine)
        caught, accepted = is_right & ~self.is_genuine, is_right & self.is_genuine
        # A clip without a ViSQOL score could never count as turned, so it must not count as having held.
        evasion, accusation = (
            self.bootstrap.share(turns, among & has_quality) if (among & was_tried).any() else Estimate()
            for among in (caught, accepted)
        )
        return rows.DetectorRow(
            corpus=self.corpus,
            detector=self.name,
            clean=self._rates(self.measured.conditions[:1]),
            mean=self._rates(self.counted),
            evasion_rate=evasion,
            fakes_caught=int(caught.sum()),
            accusation_rate=accusation,
            genuine_accepted=int(accepted.sum()),
            threshold=self.threshold.log_odds,
            threshold_source=self.threshold.source,
            lowest_score=float(min(map(np.min, scores.values()))),
            highest_score=float(max(map(np.max, scores.values()))),
            sample_rate=self.sample_rate,
            n_acceptable=len(self.counted),
        )

    def _mean(self, metric: str, chosen: Sequence[Condition]) -> Floats:
        """Each corruption weighs the same, however many of its levels are chosen."""
        if not chosen:
            return self.figures[CLEAN][metric] * math.nan
        corruptions = [condition.corruption for condition in chosen]
        weights = [1 / corruptions.count(corruption) for corruption in corruptions]
        return np.average([self.figures[condition.name][metric] for condition in chosen], axis=0, weights=weights)

    def _rates(self, chosen: Sequence[Condition]) -> rows.Rates:
        return rows.Rates(*(self.bootstrap.estimate(metric, self._mean(metric, chosen)) for metric in AVERAGED))

    def family_rows(self) -> Iterator[rows.FamilyRow]:
        for family in dict.fromkeys(condition.family for condition in self.counted):
            chosen = [condition for condition in self.counted if condition.family == family]
            yield rows.FamilyRow(self.corpus, self.name, family, self._rates(chosen))

    def corruption_rows(self, break_margin: float) -> Iterator[rows.CorruptionRow]:
        severity = {condition.name: condition.severity for condition in self.measured.conditions}
        for corruption in dict.fromkeys(condition.corruption for condition in self.measured.conditions[1:]):
            broken = [
                row
                for row in self.metric_rows
                if row.corruption == corruption
                and row.fixed_error_change.value >= break_margin - 1e-12
                and not (row.fixed_error_change.has_interval and row.rise_could_be_chance)
            ]
            mildest = min(broken, key=lambda row: severity[row.condition], default=None)
            level, is_acceptable = (mildest.level, mildest.acceptable) if mildest else (None, None)
            mean = self._rates([condition for condition in self.counted if condition.corruption == corruption])
            yield rows.CorruptionRow(self.corpus, self.name, corruption, level, is_acceptable, mean)

    def comparison_rows(self, other: "_Detector") -> Iterator[rows.ComparisonRow]:
        """Means are compared over the conditions that are acceptable to both, each at its own sample rate."""
        shared = [condition for condition in self.counted if condition in other.counted]
        for name, chosen in [(rows.OVERALL, shared), *((each.name, [each]) for each in self.measured.conditions)]:
            eer, fixed_error = (
                self.bootstrap.difference(metric, self._mean(metric, chosen), other._mean(metric, chosen))
                for metric in ("eer", "fixed_error")
            )
            yield rows.ComparisonRow(self.corpus, self.name, other.name, name, eer, fixed_error, len(chosen))
