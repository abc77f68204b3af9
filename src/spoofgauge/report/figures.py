"""A corruption's curves, the heat map of all of them, and the DET curves."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report import det_curves, names
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.findings import in_words, kilohertz
from spoofgauge.report.paper_figures import paper_figure
from spoofgauge.report.paper_tables import paper_tables
from spoofgauge.report.search import Found
from spoofgauge.report.style import (
    DASHES,
    LETTER_INCHES,
    Style,
    add_legend,
    line_styles,
    new_figure,
    set_margins,
    spread,
    with_fallback_fonts,
)

# Our own words avoid "fi" and "≥": for a ligature or a symbol, a PDF embeds the font a second time, which is slow.
PANELS = (
    ("accuracy", "Accuracy, threshold reset per level (%)", 100),
    ("auroc", "AUROC", 1),
    ("eer", "EER (%)", 100),
    ("false_accept_rate", "Fixed threshold: fakes accepted (%)", 100),
    ("miss_rate", "Fixed threshold: genuine rejected (%)", 100),
)
HEAT_MAPS = (("eer", "EER (%)"), ("fixed_error", "Fixed-threshold error (%)"))
CHANCE_PERCENT = 50
MOST_TICKS = 16
PANEL_INCHES = 2.15
GREY, ACCEPTABLE_GREEN, PARTLY_ACCEPTABLE_YELLOW = "#444444", "#DFF2DF", "#FBF5D5"


def all_figures(corpora: list[CorpusResults]) -> Iterator[tuple[str, Figure]]:
    return ((name, with_fallback_fonts(figure)) for corpus in corpora for name, figure in _figures_of(corpus))


def _figures_of(corpus: CorpusResults) -> Iterator[tuple[str, Figure]]:
    for name, (metric, title) in zip(names.HEAT_MAPS, HEAT_MAPS, strict=True) if corpus.levels else ():
        yield names.figure(corpus.name, name), heat_map(corpus, metric, title)
    for corruption in corpus.levels:
        yield names.figure(corpus.name, corruption), curves(corpus, corruption)
    if shown := det_curves.conditions_shown(corpus):
        yield names.figure(corpus.name, names.DET_CURVES), det_figure(corpus, shown)
    if (found := Found(corpus)).detectors:
        yield names.figure(corpus.name, names.SEARCH), found.figure()
    for table in paper_tables(corpus):
        yield names.paper_figure(table.kind), paper_figure(table)


def curves(corpus: CorpusResults, corruption: str) -> Figure:
    """The paper's three metrics, the two rates at the fixed threshold, and ViSQOL, from clean through each level."""
    levels, styles = corpus.levels[corruption], line_styles(corpus.metrics)
    conditions = [CLEAN, *(condition.name for condition in levels)]
    figure = new_figure(11, 6.4)
    figure.suptitle(f"{corruption} on {corpus.name}")
    *metric_axes, quality_axes = figure.subplots(2, 3).flat
    for axes, (metric, title, scale) in zip(metric_axes, PANELS, strict=True):
        for number, (detector, rows) in enumerate(corpus.metrics.items()):
            found = [getattr(rows[name], metric) for name in conditions]
            nudge = 0.5 * ((number + 0.5) / len(styles) - 0.5)
            _draw(axes, found, scale, nudge, styles[detector], band_opacity=min(0.15, 0.6 / len(styles)))
        low, high = axes.get_ylim()
        axes.set(title=title, ylim=(max(low, -0.03 * scale), min(high, 1.03 * scale)))
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    rates = _draw_quality(quality_axes, corpus, conditions)
    shading = _shade([*metric_axes, quality_axes], corpus, conditions)
    step = math.ceil(len(conditions) / MOST_TICKS)
    labels = [CLEAN, *(condition.level for condition in levels)][::step]
    is_crowded = len(labels) * max(map(len, labels[1:])) > 40
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    label_inches = 0.6 + (min(1, 0.6 * LETTER_INCHES * max(map(len, labels))) if is_crowded else 0)
    for axes in (*metric_axes, quality_axes):
        axes.set_xticks(range(0, len(conditions), step), labels, **slant)
        axes.set_xlim(-0.5, len(conditions) - 0.5)
        for axis in (axes.xaxis, axes.yaxis):  # or each draw measures every tick to place a label, even an empty one
            axis.set_label_coords(0.5, (0.3 - label_inches) / PANEL_INCHES)
    for axes in (*metric_axes[3:], quality_axes):
        axes.set_xlabel(levels[0].axis)
    below_inches = add_legend(figure, styles, *rates, *shading) + label_inches
    figure.set_figheight(0.7 + 2 * PANEL_INCHES + below_inches + label_inches)
    set_margins(figure, left=0.55, right=0.15, bottom=below_inches, top=0.7)
    figure.subplots_adjust(wspace=0.17, hspace=label_inches / PANEL_INCHES)
    return figure


def _draw(axes: Any, found: list[Estimate], scale: float, nudge: float, style: Style, band_opacity: float) -> None:
    # Clean audio, and a corruption's only level, are points with bars; several levels are a line with a band.
    values, low, high = spread(found, scale)
    places, points = np.arange(len(found)), 2 if len(found) == 2 else 1
    axes.vlines(places[:points] + nudge, low[:points], high[:points], color=style["color"], linewidth=0.8)
    axes.plot(places[:points] + nudge, values[:points], **style | {"linestyle": ""})
    if len(found) > points:
        axes.plot(places[1:], values[1:], markevery=math.ceil(len(found) / MOST_TICKS), **style)
        axes.fill_between(places[1:], low[1:], high[1:], color=style["color"], alpha=band_opacity, linewidth=0)


def _draw_quality(axes: Any, corpus: CorpusResults, conditions: list[str]) -> list[Line2D]:
    """A line for each sample rate. Returns them for the legend, if there are several."""
    lines = []
    for number, rate in enumerate(corpus.sample_rates):
        visqol = [corpus.heard_at(rate)[name].visqol for name in conditions]
        style = {"color": GREY, "marker": "o", "markersize": 4.5, "fillstyle": "none" if number else "full"}
        style |= {"linestyle": DASHES[number % len(DASHES)], "label": f"ViSQOL at {kilohertz(rate)}"}
        lines += axes.plot([0], visqol[:1], range(1, len(visqol)), visqol[1:], **style)[1:]
    axes.axhline(corpus.results.record.acceptable_visqol, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(title="ViSQOL", ylim=(0.9, 5.15), yticks=range(1, 6))
    return lines if len(lines) > 1 else []


def _shade(panels: list[Any], corpus: CorpusResults, conditions: list[str]) -> list[Patch]:
    """Mark the acceptable levels, and return the legend's entries for that."""
    verdicts = [[corpus.heard_at(rate)[name].acceptable for rate in corpus.sample_rates] for name in conditions]
    entries = []
    for colour, label, is_marked in (
        (ACCEPTABLE_GREEN, f"ViSQOL {corpus.results.record.acceptable_visqol:g} or more", all),
        (PARTLY_ACCEPTABLE_YELLOW, "at some sample rates", lambda found: any(found) and not all(found)),
    ):
        if spans := [(place - 0.5, 1) for place, found in enumerate(verdicts) if place and is_marked(found)]:
            entries.append(Patch(color=colour, label=label))
            for axes in panels:
                across = axes.get_xaxis_transform()
                axes.broken_barh(
                    spans, (0, 1), transform=across, color=colour, linewidth=0, antialiased=False, zorder=0
                )
    return entries


def det_figure(corpus: CorpusResults, conditions: list[str]) -> Figure:
    figure, styles = new_figure(0.6 + 3.4 * len(conditions), 4), line_styles(corpus.metrics)
    places, labels = zip(*det_curves.ticks(corpus), strict=True)
    for axes, name in zip(figure.subplots(1, len(conditions), squeeze=False).flat, conditions, strict=True):
        for detector, style in styles.items():
            axes.plot(*det_curves.curve(corpus, detector, name).T, markevery=0.2, clip_on=False, **style)
        axes.set_xticks(places, labels)
        axes.set_yticks(places, labels)
        axes.set(title=in_words(corpus.conditions[name]), xlim=(0, 100), ylim=(0, 100), xlabel="Fakes accepted (%)")
        axes.grid(color="#E6E6E6")
    figure.axes[0].set_ylabel("Genuine rejected (%)")
    below_inches = add_legend(figure, styles) + 0.5
    figure.set_figheight(3.35 + below_inches)
    set_margins(figure, left=0.65, right=0.15, bottom=below_inches, top=0.35)
    return figure


def heat_map(corpus: CorpusResults, metric: str, title: str) -> Figure:
    """Each detector's mean over each corruption's acceptable levels."""
    detectors, headings = [row.detector for row in corpus.ranked], [CLEAN, *corpus.levels]
    rates = [[row.clean, *(corpus.corruptions[row.detector, c].mean for c in corpus.levels)] for row in corpus.ranked]
    percent = np.array([[100 * getattr(cell, metric).value for cell in line] for line in rates])
    name_inches, heading_inches = (0.25 + LETTER_INCHES * max(map(len, labels)) for labels in (detectors, headings))
    left, bottom = max(1.1 * name_inches, 0.8 * heading_inches - 0.6), 0.7 * heading_inches + 0.1
    figure = new_figure(max(6, left + 0.2 + 0.5 * len(headings)), bottom + 0.4 + 0.36 * len(detectors))
    set_margins(figure, left=left, right=0.2, bottom=bottom, top=0.4)
    axes = figure.subplots()
    colours = colormaps["YlOrBr"].with_extremes(bad="#E6E6E6")
    axes.pcolormesh(
        np.ma.masked_invalid(percent), cmap=colours, vmin=0, vmax=CHANCE_PERCENT, edgecolors="white", linewidth=1
    )
    for (row, place), value in np.ndenumerate(percent):
        text = "n/a" if np.isnan(value) else f"{value:.{1 if value < 9.95 else 0}f}"
        colour = "white" if value > 0.62 * CHANCE_PERCENT else "black"
        axes.text(place + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(headings)) + 0.5, headings, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(detectors)) + 0.5, detectors)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title(title)
    return figure
