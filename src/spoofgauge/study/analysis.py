"""The rows of every table for one corpus, from its measurements."""

from dataclasses import replace

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.study import rows
from spoofgauge.study.breakdowns import Breakdowns
from spoofgauge.study.columns import to_table
from spoofgauge.study.comparisons import compare
from spoofgauge.study.defence import defence_rows
from spoofgauge.study.detector_figures import DetectorFigures
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.settings import StudySettings
from spoofgauge.study.shortcuts import shortcut_rows


def tables_of(measured: Measurements, settings: StudySettings) -> dict[str, pl.DataFrame]:
    units = measured.clips[measured.resample_by]
    if (units == "").any():
        raise SpoofgaugeError(f"some clips of {measured.corpus} name no speaker. Remove `resample_by: speaker`.")
    statistics, breakdowns = settings.statistics, Breakdowns(measured.clips, measured.resample_by)
    bootstrap = Bootstrap(units.rank("dense").to_numpy(), measured.is_genuine, statistics.resamples, settings.seed)
    detectors = [
        DetectorFigures(name, measured, settings, bootstrap, breakdowns) for name in measured.seeds_by_detector
    ]
    comparisons, ranks = compare(detectors, bootstrap)
    found = {
        "metrics": (row for one in detectors for row in one.metric_rows),
        "detectors": (replace(one.summary_row, rank=ranks[one.name]) for one in detectors),
        "families": (row for one in detectors for row in one.family_rows()),
        "corruptions": (row for one in detectors for row in one.corruption_rows(statistics.break_margin)),
        "comparisons": comparisons,
        "shortcuts": shortcut_rows(measured, bootstrap),
        "operating_points": (row for one in detectors for row in one.operating_point_rows),
        "det_points": (row for one in detectors for row in one.det_point_rows),
        "thresholds": (row for one in detectors for row in one.threshold_rows),
        "deployment": (row for one in detectors for row in one.deployment_rows),
        "seeds": (row for one in detectors for row in one.seed_rows()),
        "defence": defence_rows(detectors, measured.plain_of),
        "search_curve": (row for one in detectors for row in one.search.curve_rows()),
        "search_chains": (row for one in detectors for row in one.search.chain_rows()),
        "search_clips": (row for one in detectors for row in one.search.clip_rows()),
    }
    tables = {name: to_table(rows.TABLES[name], each) for name, each in found.items()}
    return tables | {"breakdowns": pl.concat(table for one in detectors for table in one.breakdowns)}
