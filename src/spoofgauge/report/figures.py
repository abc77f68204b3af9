"""A corruption's curves, and the heat map of all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.quality import ACCEPTABLE_VISQOL
from spoofgauge.report.run import CorpusResults, Row
from spoofgauge.report.style import ACCEPTABLE_GREEN, add_legend, column, error_bars, line_style

PANELS = (
    ("accuracy", "Accuracy (%)", 100),
    ("auroc", "AUROC", 1),
    ("eer", "EER (%)", 100),
    ("false_accept_rate", "Fakes accepted, fixed threshold (%)", 100),
    ("miss_rate", "Genuine rejected, fixed threshold (%)", 100),
)
CHANCE_PERCENT = 50


def curves(corpus: CorpusResults, recipe: Recipe, detectors: Sequence[str]) -> Figure:
    """The paper's three metrics, the two rates at the fixed threshold, and ViSQOL, from clean through each level."""
    figure = Figure(figsize=(11, 6.4), layout=ConstrainedLayoutEngine(hspace=0.07))
    figure.suptitle(f"{recipe.name} on {corpus.name}", fontweight="bold")
    *metric_axes, quality_axes = figure.subplots(2, 3).flat
    shared = corpus.conditions(corruption=CLEAN) + corpus.conditions(corruption=recipe.name)
    styles = {detector: line_style(number) for number, detector in enumerate(detectors)}
    for number, detector in enumerate(detectors):
        rows = [
            row for name in (CLEAN, recipe.name) for row in corpus.rows("metrics", detector=detector, corruption=name)
        ]
        nudge = 0.5 * ((number + 0.5) / len(detectors) - 0.5)
        for axes, (metric, _, scale) in zip(metric_axes, PANELS, strict=True):
            _draw(axes, rows, metric, scale, nudge, styles[detector], band_opacity=min(0.15, 0.6 / len(detectors)))
    for axes, (_, title, scale) in zip(metric_axes, PANELS, strict=True):
        axes.set_title(title)
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -0.03 * scale), min(high, 1.03 * scale))
    quality = column(shared, "visqol")
    quality_axes.plot([0], quality[:1], "o", range(1, len(shared)), quality[1:], "o-", color="#444444", markersize=4.5)
    quality_axes.axhline(ACCEPTABLE_VISQOL, color="#444444", linewidth=0.8, linestyle=":")
    quality_axes.set(title="ViSQOL", ylim=(0.9, 5.15))
    for axes in (*metric_axes, quality_axes):
        axes.set_xticks(range(len(shared)), [row["level"] or CLEAN for row in shared], rotation=45 * (len(shared) > 10))
        axes.set(xlim=(-0.5, len(shared) - 0.5), xlabel=recipe.axis)
        for place in (place for place, row in enumerate(shared) if place and row["acceptable"]):
            axes.axvspan(place - 0.5, place + 0.5, color=ACCEPTABLE_GREEN, linewidth=0, zorder=0)
    add_legend(figure, styles, Patch(color=ACCEPTABLE_GREEN, label="ViSQOL ≥ 3"))
    return figure


def _draw(axes: Any, rows: list[Row], metric: str, scale: float, nudge: float, style: Row, band_opacity: float) -> None:
    # Clean audio, and a corruption's only level, are points with bars; several levels are a line with a band.
    points, line = (rows, []) if len(rows) == 2 else (rows[:1], rows[1:])
    bars = {"yerr": error_bars(points, metric, scale), "elinewidth": 0.8}
    axes.errorbar(np.arange(len(points)) + nudge, column(points, metric, scale), **bars, **style | {"linestyle": ""})
    if line:
        places = np.arange(1, len(rows))
        axes.plot(places, column(line, metric, scale), **style)
        band = column(line, f"{metric}_low", scale), column(line, f"{metric}_high", scale)
        axes.fill_between(places, *band, color=style["color"], alpha=band_opacity, linewidth=0)


def heat_map(corpus: CorpusResults, metric: str, title: str) -> Figure:
    """Each detector's mean over each corruption's acceptable levels."""
    ranked, names = corpus.ranked(), [recipe.name for recipe in corpus.recipes]
    detectors = [row["detector"] for row in ranked]
    by_detector = [column(corpus.rows("corruptions", detector=name), f"mean_{metric}", 100) for name in detectors]
    percent = np.column_stack([column(ranked, f"clean_{metric}", 100), np.stack(by_detector)])
    name_inches, heading_inches = (0.075 * max(map(len, labels)) for labels in (detectors, names))
    size = (max(6, name_inches + 1.6 + 0.42 * (1 + len(names))), 0.75 * heading_inches + 0.9 + 0.34 * len(detectors))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    colours = colormaps["YlOrBr"].with_extremes(bad="#E6E6E6")
    axes.pcolormesh(
        np.ma.masked_invalid(percent), cmap=colours, vmin=0, vmax=CHANCE_PERCENT, edgecolors="white", linewidth=1
    )
    for (row, place), value in np.ndenumerate(percent):
        text = "n/a" if np.isnan(value) else f"{value:.{1 if value < 9.95 else 0}f}"
        colour = "white" if value > 0.62 * CHANCE_PERCENT else "black"
        axes.text(place + 0.5, row + 0.5, text, ha="center", va="center", color=colour, in_layout=False)
    axes.set_xticks(np.arange(1 + len(names)) + 0.5, [CLEAN, *names], rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(detectors)) + 0.5, detectors)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title(title, fontweight="bold")
    return figure
