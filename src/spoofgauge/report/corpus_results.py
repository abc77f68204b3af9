"""One corpus's share of the results, as typed rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import polars as pl

from spoofgauge.corruptions.catalogue import FAMILIES
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.study import rows
from spoofgauge.study.columns import from_table
from spoofgauge.study.conditions import Condition
from spoofgauge.study.results import CorpusRecord, Results

Row = TypeVar("Row")


@dataclass
class CorpusResults:
    results: Results
    record: CorpusRecord

    def __post_init__(self) -> None:
        self.name = self.record.name
        self.detectors = self._rows(rows.DetectorRow, self.results.detectors)
        self.conditions = {condition.name: condition for condition in self.record.conditions}
        self.sample_rates = sorted({row.sample_rate for row in self.detectors})

    def _rows(self, kind: type[Row], table: pl.DataFrame) -> list[Row]:
        return from_table(kind, table.filter(corpus=self.name))

    @cached_property
    def metrics(self) -> dict[str, dict[str, rows.MetricRow]]:
        """By detector, and then by condition."""
        found = self._rows(rows.MetricRow, self.results.metrics)
        return {one.detector: {r.condition: r for r in found if r.detector == one.detector} for one in self.detectors}

    @cached_property
    def families(self) -> dict[tuple[str, str], rows.Rates]:
        return {(row.detector, row.family): row.mean for row in self._rows(rows.FamilyRow, self.results.families)}

    @cached_property
    def family_names(self) -> list[str]:
        """Those with a condition that is acceptable for some detector."""
        return [family for family in FAMILIES if any(present == family for _, present in self.families)]

    @cached_property
    def corruptions(self) -> dict[tuple[str, str], rows.CorruptionRow]:
        return {(r.detector, r.corruption): r for r in self._rows(rows.CorruptionRow, self.results.corruptions)}

    @cached_property
    def comparisons(self) -> list[rows.ComparisonRow]:
        """Of each pair's means, or of clean audio where there is no corruption."""
        condition = rows.OVERALL if self.levels else CLEAN
        return self._rows(rows.ComparisonRow, self.results.comparisons.filter(condition=condition))

    @cached_property
    def deployment(self) -> list[rows.DeploymentRow]:
        return self._rows(rows.DeploymentRow, self.results.deployment)

    @cached_property
    def thresholds(self) -> list[rows.ThresholdRow]:
        return self._rows(rows.ThresholdRow, self.results.thresholds)

    @cached_property
    def seeds(self) -> list[rows.SeedRow]:
        """Of each seed's means, or of clean audio where there is no corruption."""
        return self._rows(rows.SeedRow, self.results.seeds.filter(condition=rows.OVERALL if self.levels else CLEAN))

    def operating_points(self, condition: str) -> dict[str, list[rows.OperatingPointRow]]:
        found = self._rows(rows.OperatingPointRow, self.results.operating_points.filter(condition=condition))
        return {detector: [row for row in found if row.detector == detector] for detector in self.metrics}

    def counted(self, detector: str) -> list[rows.MetricRow]:
        """The conditions that its means cover."""
        corrupted = list(self.metrics[detector].values())[1:]
        return [row for row in corrupted if self.conditions[row.condition].counts(row.acceptable)]

    @cached_property
    def defence(self) -> dict[tuple[str, str], list[rows.DefenceRow]]:
        """By the enhanced detector and the plain one."""
        found: dict[tuple[str, str], list[rows.DefenceRow]] = {}
        for row in self._rows(rows.DefenceRow, self.results.defence):
            found.setdefault((row.detector, row.plain), []).append(row)
        return found

    @cached_property
    def shortcuts(self) -> list[rows.ShortcutRow]:
        return self._rows(rows.ShortcutRow, self.results.shortcuts)

    @cached_property
    def breakdowns(self) -> pl.DataFrame:
        """This stays a table, as there may be thousands of speakers."""
        return self.results.breakdowns.filter(corpus=self.name)

    @cached_property
    def levels(self) -> dict[str, list[Condition]]:
        """Each corruption's conditions."""
        found: dict[str, list[Condition]] = {}
        for condition in self.record.conditions[1:]:
            found.setdefault(condition.corruption, []).append(condition)
        return found

    @cached_property
    def ranked(self) -> list[rows.DetectorRow]:
        """Best first: by rank, then by EER over acceptable conditions, or by whatever is defined where that is not."""

        def order(row: rows.DetectorRow) -> list[float]:
            figures = row.mean.eer, row.mean.fixed_error, row.clean.eer, row.clean.fixed_error
            return [row.rank or 0, *(figure.value if figure.is_defined else math.inf for figure in figures)]

        return sorted(self.detectors, key=order)

    def heard_at(self, sample_rate: int) -> dict[str, rows.MetricRow]:
        """A row for each condition, for the columns that all detectors at that rate share."""
        return self.metrics[next(row.detector for row in self.detectors if row.sample_rate == sample_rate)]

    @property
    def clean(self) -> rows.MetricRow:
        return self.heard_at(self.sample_rates[0])[CLEAN]


def by_corpus(results: Results) -> list[CorpusResults]:
    return [CorpusResults(results, record) for record in results.record.corpora]
