"""The breakdowns as the page shows them: both errors, clean and under corruption, for the names that fare worst."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.columns import from_table
from spoofgauge.study.rows import BreakdownRow

NAMES_SHOWN = 20
_ERRORS = ("false_accept_rate", "miss_rate")


@dataclass(frozen=True)
class Line:
    clean: BreakdownRow
    mean_false_accept_rate: float | None
    mean_miss_rate: float | None
    worst: BreakdownRow | None  # among the conditions that count, if it is worse than clean


@dataclass(frozen=True)
class Breakdown:
    by: str
    names: int
    lines: dict[str, list[Line]]  # by detector, worst first


def breakdowns_of(corpus: CorpusResults) -> Iterator[Breakdown]:
    for (by,), table in corpus.breakdowns.group_by("by", maintain_order=True):
        lines = {row.detector: _lines(corpus, row.detector, table) for row in corpus.ranked}
        yield Breakdown(str(by), table["name"].n_unique(), lines)


def _lines(corpus: CorpusResults, detector: str, table: pl.DataFrame) -> list[Line]:
    table = table.filter(detector=detector).with_columns(error=pl.mean_horizontal(_ERRORS))
    corrupted = table.filter(pl.col("condition").is_in([row.condition for row in corpus.counted(detector)]))
    averaged = pl.col(*_ERRORS, "error").mean()
    # Over levels first, so that each corruption weighs the same.
    means = corrupted.group_by("name", "corruption").agg(averaged).group_by("name").agg(averaged.name.prefix("mean_"))
    shown = table.filter(condition=CLEAN).join(means, "name", "left")
    shown = shown.sort(pl.col("mean_error").round(9), "error", "name", descending=[True, True, False]).head(NAMES_SHOWN)
    worse = corrupted.join(shown.select("name", clean_error="error"), "name", maintain_order="left")
    worse = worse.filter(pl.col("error") > pl.col("clean_error")).sort("error", descending=True, maintain_order=True)
    worst = {row.name: row for row in from_table(BreakdownRow, worse.unique("name", keep="first"))}
    return [
        Line(clean, accepted, missed, worst.get(clean.name))
        for clean, accepted, missed in zip(
            from_table(BreakdownRow, shown), shown["mean_false_accept_rate"], shown["mean_miss_rate"], strict=True
        )
    ]
