"""One detector's figures on one corpus. With several training seeds, each figure is the mean of theirs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np
import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Bootstrap, Estimate
from spoofgauge.metrics.rates import Floats
from spoofgauge.quality import mean_visqol
from spoofgauge.study import rows
from spoofgauge.study.breakdowns import Breakdowns
from spoofgauge.study.checkpoint_scores import CheckpointScores
from spoofgauge.study.columns import schema_of
from spoofgauge.study.conditions import Condition
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.operating_points import deployment_row, det_point_rows, operating_point_rows
from spoofgauge.study.search.figures import SearchFigures
from spoofgauge.study.search.rows import ACCUSATION, EVASION
from spoofgauge.study.settings import StudySettings

Figures = dict[str, Floats]  # by metric, a row for each seed: the value, and then each resample's

AVERAGED = [field.name for field in fields(rows.Rates)]
CHANGING = ("eer", "fixed_error", "false_accept_rate", "miss_rate")


class DetectorFigures:
    """Its scores are let go as soon as these are known."""

    def __init__(
        self, name: str, measured: Measurements, settings: StudySettings, bootstrap: Bootstrap, breakdowns: Breakdowns
    ) -> None:
        given, conditions = list(measured.seeds_by_detector[name].values()), measured.conditions
        self.name, self.measured, self.bootstrap = name, measured, bootstrap
        self.corpus, self.is_genuine = measured.corpus, bootstrap.is_genuine
        self.sample_rate, self.quality = given[0].sample_rate, measured.quality[given[0].sample_rate]
        self.acceptable_visqol = settings.acceptable_visqol
        seeds = [CheckpointScores(name, each, measured, settings, bootstrap) for each in given]
        self.threshold_rows, self.threshold = [one.threshold_row() for one in seeds], seeds[0].threshold.log_odds
        self.figures: dict[str, Figures] = {}
        self.metric_rows: list[rows.MetricRow] = []
        self.operating_point_rows: list[rows.OperatingPointRow] = []
        self.det_point_rows: list[rows.DetPointRow] = []
        for condition in conditions:
            by_seed, scores = [one.figures(condition.name) for one in seeds], [s.scores[condition.name] for s in seeds]
            found = {metric: np.array([each[metric] for each in by_seed]) for metric in by_seed[0]}
            self.figures[condition.name] = {metric: found[metric] for metric in AVERAGED}
            self.metric_rows.append(self._metric_row(condition, found))
            self.operating_point_rows += operating_point_rows(self.corpus, name, condition.name, scores, bootstrap)
            self.det_point_rows += det_point_rows(self.corpus, name, condition.name, scores, bootstrap)
        self.breakdowns = [self._breakdown(breakdowns, condition, seeds) for condition in conditions]
        self.deployment_rows = [
            deployment_row(each, seeds, self.threshold_rows[0], bootstrap) for each in settings.deployment_conditions
        ]
        # The conditions that the means cover.
        acceptable = {row.condition for row in self.metric_rows if row.acceptable}
        self.counted = [each for each in conditions[1:] if each.counts(each.name in acceptable)]
        self.search = SearchFigures(name, seeds, measured, settings, bootstrap)
        self.summary_row = self._summary_row(seeds)

    def _pooled(self, by_seed: Floats) -> Floats:
        return self.bootstrap.over_seeds(by_seed, self.name)

    def _metric_row(self, condition: Condition, found: Figures) -> rows.MetricRow:
        visqol, clean_visqol = (np.asarray(self.quality.visqol[name], np.float64) for name in (condition.name, CLEAN))
        quality, snr_db = mean_visqol(visqol, clean_visqol), self.quality.snr_db.get(condition.name, np.empty(0))
        snr_db = snr_db[~np.isnan(snr_db) & condition.keeps_waveform]  # release 0.1 stored one for filters too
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
            acceptable=quality >= self.acceptable_visqol,
            threshold=self.threshold,
            threshold_source=self.threshold_rows[0].threshold_source,
            sample_rate=self.sample_rate,
            **self.bootstrap.estimates({metric: self._pooled(figure) for metric, figure in found.items()}) | changes,
        )

    def _change(self, metric: str, condition: Condition) -> Estimate:
        now, clean = (self._pooled(self.figures[name][metric]) for name in (condition.name, CLEAN))
        if condition.name == CLEAN and not math.isnan(clean[0]):
            return Estimate(0.0, 0.0, 0.0)
        return self.bootstrap.difference(metric, now, clean)

    def _breakdown(self, breakdowns: Breakdowns, condition: Condition, seeds: list[CheckpointScores]) -> pl.DataFrame:
        names = {"corpus": self.corpus, "detector": self.name, "condition": condition.name}
        names |= {"corruption": condition.corruption, "level": condition.level}
        found = breakdowns.rows(
            [one.scores[condition.name] for one in seeds], [one.threshold.log_odds for one in seeds]
        )
        return pl.DataFrame([names | row for row in found], schema_of(rows.BreakdownRow)).fill_nan(None)

    def _summary_row(self, seeds: list[CheckpointScores]) -> rows.DetectorRow:
        is_right, turns = np.array([one.is_right() for one in seeds]), np.array([one.is_ever_wrong() for one in seeds])
        has_quality, was_tried = ~np.isnan(self.quality.visqol[CLEAN]), np.zeros_like(self.is_genuine)
        for condition in self.measured.conditions[1:]:
            was_tried |= self.quality.visqol[condition.name] >= self.acceptable_visqol
        caught, accepted = is_right & ~self.is_genuine, is_right & self.is_genuine
        # A clip without a ViSQOL score could never count as turned, so it must not count as having held.
        evasion, accusation = (
            self.bootstrap.share(turns, among & has_quality, self.name) if (among & was_tried).any() else Estimate()
            for among in (caught, accepted)
        )
        return rows.DetectorRow(
            corpus=self.corpus,
            detector=self.name,
            clean=self._rates(self.measured.conditions[:1]),
            mean=self._rates(self.counted),
            evasion_rate=evasion,
            fakes_caught=round(caught.sum() / len(seeds)),
            accusation_rate=accusation,
            genuine_accepted=round(accepted.sum() / len(seeds)),
            threshold=self.threshold,
            threshold_source=self.threshold_rows[0].threshold_source,
            lowest_score=min(one.lowest for one in seeds),
            highest_score=max(one.highest for one in seeds),
            sample_rate=self.sample_rate,
            n_acceptable=len(self.counted),
            n_seeds=None if self.threshold_rows[0].seed is None else len(seeds),
            search_evasion_rate=self.search.rate(EVASION),
            search_accusation_rate=self.search.rate(ACCUSATION),
        )

    def mean(self, metric: str, chosen: Sequence[Condition]) -> Floats:
        """For each seed. Each corruption weighs the same, however many of its levels are chosen."""
        if len(chosen) < 2:
            return self.figures[chosen[0].name][metric] if chosen else self.figures[CLEAN][metric] * math.nan
        corruptions = [condition.corruption for condition in chosen]
        weights = [1 / corruptions.count(corruption) for corruption in corruptions]
        return np.average([self.figures[condition.name][metric] for condition in chosen], axis=0, weights=weights)

    def _rates(self, chosen: Sequence[Condition]) -> rows.Rates:
        return rows.Rates(*(self.bootstrap.estimate(name, self._pooled(self.mean(name, chosen))) for name in AVERAGED))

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
            # By how it sounds, since a level's number can mislead: a longer echo overlaps less of a clip.
            broken.sort(key=lambda row: severity[row.condition])
            mildest = max(broken, key=lambda row: round(np.nan_to_num(row.visqol), 1), default=None)
            level, is_acceptable = (mildest.level, mildest.acceptable) if mildest else (None, None)
            mean = self._rates([condition for condition in self.counted if condition.corruption == corruption])
            yield rows.CorruptionRow(self.corpus, self.name, corruption, level, is_acceptable, mean)

    def seed_rows(self) -> Iterator[rows.SeedRow]:
        seeds = [row.seed for row in self.threshold_rows if row.seed is not None]
        subjects = {rows.OVERALL: self.counted} | {each.name: [each] for each in self.measured.conditions}
        for number, seed in enumerate(seeds if len(seeds) > 1 else ()):
            for name, chosen in subjects.items():
                rates = (self.bootstrap.estimate(metric, self.mean(metric, chosen)[number]) for metric in AVERAGED)
                yield rows.SeedRow(self.corpus, self.name, seed, name, *rates)
