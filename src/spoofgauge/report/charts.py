"""The page's line charts. Places are per cent of a chart's size, so that its text keeps one size at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report import det_curves
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.findings import in_words

LETTERS_ACROSS = 30  # of the narrowest chart
LONGEST_LABEL = 12
MOST_MARKS = 40  # more points than this get no dots and no intervals, which would hide the lines
RATES = {"false_accept_rate": "Fakes accepted", "miss_rate": "Genuine clips rejected", "eer": "Equal error rate"}

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Line:
    """As SVG paths."""

    path: str
    dots: str = ""
    intervals: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    x_ticks: Ticks
    y_ticks: Ticks  # from the top
    lines: list[Line]  # for each detector, in the order that gives it its colour in the figures
    shaded: list[tuple[float, float]] = field(default_factory=list)  # the start and the width of each stretch


def level_charts(corpus: CorpusResults, corruption: str) -> list[Chart]:
    """Each rate from clean through the levels. Those that sound acceptable at every sample rate are shaded."""
    levels = corpus.levels[corruption]
    conditions, step = [CLEAN, *(level.name for level in levels)], 100 / (len(levels) + 1)
    labels = [CLEAN, *(_shortened(level.level) for level in levels)]
    every = math.ceil(len(labels) * (max(3, *map(len, labels[1:])) + 1) / LETTERS_ACROSS)
    x_ticks = [((place + 0.5) * step, label) for place, label in enumerate(labels)][::every]
    is_acceptable = [all(corpus.heard_at(rate)[c].acceptable for rate in corpus.sample_rates) for c in conditions]
    shaded = [(place * step, step) for place in range(1, len(conditions)) if is_acceptable[place]]
    y_ticks = [(100.0 - percent, str(percent)) for percent in range(0, 101, 25)]
    charts = []
    for rate, title in RATES.items():
        found = [[getattr(corpus.metrics[row.detector][c], rate) for c in conditions] for row in corpus.detectors]
        if found[0][0].is_defined:
            lines = [_across_levels(rates, number, len(found)) for number, rates in enumerate(found)]
            charts.append(Chart(f"{title} (%)", levels[0].axis, x_ticks, y_ticks, lines, shaded))
    return charts


def det_charts(corpus: CorpusResults) -> list[Chart]:
    ticks, charts = det_curves.ticks(corpus), []
    y_ticks = [(100 - place, label) for place, label in ticks]
    for name in det_curves.conditions_shown(corpus):
        curves = (det_curves.curve(corpus, row.detector, name) for row in corpus.detectors)
        lines = [Line("M" + " ".join(f"{x:.1f} {100 - y:.1f}" for x, y in curve)) for curve in curves]
        title = f"Genuine rejected (%): {in_words(corpus.conditions[name])}"
        charts.append(Chart(title, "fakes accepted (%)", ticks, y_ticks, lines))
    return charts


def _across_levels(rates: Sequence[Estimate], number: int, detectors: int) -> Line:
    """Clean audio stands apart, and each detector a little to the side of the last."""
    nudge = 0.3 * ((number + 0.5) / detectors - 0.5)
    xs = [100 * (place + 0.5 + nudge) / len(rates) for place in range(len(rates))]
    points = [f"{x:.1f} {100 - 100 * rate.value:.1f}" for x, rate in zip(xs, rates, strict=True)]
    bars = [f"M{x:.1f} {100 - 100 * r.low:.1f}V{100 - 100 * r.high:.1f}" for x, r in zip(xs, rates, strict=True)]
    is_sparse = len(rates) * detectors <= MOST_MARKS
    dots = "".join(f"M{point}h.01" for point in (points if is_sparse or len(points) == 2 else points[:1]))
    return Line("M" + " ".join(points[1:]), dots, "".join(bars) if is_sparse and rates[0].has_interval else "")


def _shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
