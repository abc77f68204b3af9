"""The table with a row for each corpus, detector, condition and clip. It can be huge, so it is made as it is read."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from spoofgauge.study.measurements import Measurements

SCHEMA = pl.Schema(
    dict.fromkeys(("corpus", "detector", "condition", "corruption", "level", "id", "label"), pl.String)
    | {"score": pl.Float64, "accepted": pl.Boolean, "visqol": pl.Float64, "snr_db": pl.Float64}
    | dict.fromkeys(("group", "speaker", "generator"), pl.String)
    | {"seed": pl.Int64}
)
BATCH_ROWS = 100_000


def scan_clips(corpora: Sequence[Measurements], thresholds: pl.DataFrame) -> pl.LazyFrame:
    """`thresholds` is the table of that name."""
    further = {name: pl.String() for one in corpora for name in one.clips.columns if name.startswith("by_")}
    schema = pl.Schema({**SCHEMA, **further})

    def batches(columns: list[str] | None, keep: pl.Expr | None, rows: int | None, _: object) -> Iterator[pl.DataFrame]:
        for table in (table for measured in corpora for table in _by_condition(measured, thresholds)):
            absent = [pl.lit(None).alias(name) for name in schema if name not in table.columns]
            table = table.with_columns(absent).select(schema.names()).cast(schema).fill_nan(None)
            if rows is not None:
                table, rows = table.head(rows), max(0, rows - len(table))
            table = table if keep is None else table.filter(keep)
            yield from table.select(columns or schema.names()).iter_slices(BATCH_ROWS)
            if rows == 0:
                return

    return register_io_source(batches, schema=schema)


def _by_condition(measured: Measurements, thresholds: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for name, seed, threshold in thresholds.filter(corpus=measured.corpus)["detector", "seed", "threshold"].rows():
        detector = measured.seeds_by_detector[name][seed]
        scores, quality = detector.load(), measured.quality[detector.sample_rate]
        for condition in measured.conditions:
            found = np.asarray(scores[condition.name], np.float64)
            yield measured.clips.with_columns(
                corpus=pl.lit(measured.corpus),
                detector=pl.lit(name),
                seed=pl.lit(seed),
                condition=pl.lit(condition.name),
                corruption=pl.lit(condition.corruption),
                level=pl.lit(condition.level),
                score=found,
                accepted=found >= threshold,
                visqol=quality.visqol[condition.name],
                snr_db=quality.snr_db.get(condition.name),
            )
        del scores  # before the next detector's are loaded
