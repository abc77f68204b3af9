"""The table with a row for each corpus, detector, condition and clip. It can be huge, so it is made as it is read."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.study.measurements import Measurements

SCHEMA = pl.Schema(
    dict.fromkeys(("corpus", "detector", "condition", "corruption", "level", "id", "label"), pl.String)
    | {"score": pl.Float64, "accepted": pl.Boolean, "visqol": pl.Float64, "snr_db": pl.Float64}
    | dict.fromkeys(("group", "speaker", "generator"), pl.String)
    | {"seed": pl.Int64, "digest": pl.String, "gain_db": pl.Float64}
)
MISJUDGED_SCHEMA = pl.Schema(
    dict.fromkeys(("corpus", "detector"), pl.String)
    | {"seed": pl.Int64}
    | dict.fromkeys(("condition", "label", "id", "path", "generator"), pl.String)
    | dict.fromkeys(("score", "threshold", "visqol"), pl.Float64)
)
MOST_MISJUDGED = 1000  # of each class, for one detector in one condition
BATCH_ROWS = 100_000


def scan_clips(corpora: Sequence[Measurements], thresholds: pl.DataFrame) -> pl.LazyFrame:
    """`thresholds` is the table of that name."""
    further = {name: pl.String() for one in corpora for name in one.clips.columns if name.startswith("by_")}
    return _scan(lambda: _by_condition(corpora, thresholds), pl.Schema({**SCHEMA, **further}))


def scan_misjudged(corpora: Sequence[Measurements], thresholds: pl.DataFrame) -> pl.LazyFrame:
    """The worst mistakes first, with the paths of the clean clips."""

    def tables() -> Iterator[pl.DataFrame]:
        for table in _by_condition(corpora, thresholds):
            yield (
                table.filter(label=FAKE, accepted=True)
                .sort("score", descending=True, maintain_order=True)
                .head(MOST_MISJUDGED)
            )
            yield table.filter(label=GENUINE, accepted=False).sort("score", maintain_order=True).head(MOST_MISJUDGED)

    return _scan(tables, MISJUDGED_SCHEMA)


def _scan(tables: Callable[[], Iterator[pl.DataFrame]], schema: pl.Schema) -> pl.LazyFrame:
    def batches(columns: list[str] | None, keep: pl.Expr | None, rows: int | None, _: object) -> Iterator[pl.DataFrame]:
        for table in tables():
            absent = [pl.lit(None).alias(name) for name in schema if name not in table.columns]
            table = table.with_columns(absent).select(schema.names()).cast(schema).fill_nan(None)
            if rows is not None:
                table, rows = table.head(rows), max(0, rows - len(table))
            table = table if keep is None else table.filter(keep)
            yield from table.select(columns or schema.names()).iter_slices(BATCH_ROWS)
            if rows == 0:
                return

    return register_io_source(batches, schema=schema)


def _by_condition(corpora: Sequence[Measurements], thresholds: pl.DataFrame) -> Iterator[pl.DataFrame]:
    by_name = {measured.corpus: measured for measured in corpora}
    for corpus, name, seed, threshold in thresholds["corpus", "detector", "seed", "threshold"].rows():
        measured = by_name[corpus]
        detector = measured.seeds_by_detector[name][seed]
        scores, quality = detector.load(), measured.quality[detector.sample_rate]
        for condition in measured.conditions:
            found = np.asarray(scores[condition.name], np.float64)
            # Hashes do not compress, so only the clean rows have them.
            clips = measured.clips if condition.name == CLEAN else measured.clips.drop("digest", strict=False)
            yield clips.with_columns(
                corpus=pl.lit(measured.corpus),
                detector=pl.lit(name),
                seed=pl.lit(seed),
                condition=pl.lit(condition.name),
                corruption=pl.lit(condition.corruption),
                level=pl.lit(condition.level),
                score=found,
                threshold=pl.lit(threshold),
                accepted=found >= threshold,
                visqol=quality.visqol[condition.name],
                snr_db=quality.snr_db.get(condition.name),
                gain_db=quality.gain_db.get(condition.name),
            )
        del scores  # before the next detector's are loaded
