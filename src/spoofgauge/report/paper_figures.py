"""The paper's three special figures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from spoofgauge.report.paper_tables import PaperTable
from spoofgauge.report.style import Style, add_legend, line_styles, new_figure, spread


def paper_figure(table: PaperTable) -> Figure:
    styles = {name: style for name, style in line_styles(table.corpus.metrics).items() if name in table.accuracy}
    figure = (_radar if table.kind == "model_size" else _points)(table, styles)
    figure.suptitle(f"{table.title} on {table.corpus.name}\nAccuracy with the threshold reset each time")
    add_legend(figure, styles)
    figure.set_layout_engine("constrained")
    return figure


def _radar(table: PaperTable, styles: dict[str, Style]) -> Figure:
    figure = new_figure(6, 5.6)
    axes: Any = figure.add_subplot(polar=True)
    angles = np.pi / 2 + np.linspace(0, 2 * np.pi, len(table.categories) + 1)
    lowest = 90.0
    for name, cells in table.accuracy.items():
        percent, _, _ = spread([*cells, cells[0]], 100)
        axes.plot(angles, percent, **styles[name])
        lowest = np.fmin.reduce([lowest, *percent])
    axes.set_xticks(angles[:-1] % (2 * np.pi), table.categories)
    axes.tick_params(axis="x", pad=22)
    centre = max(0, 10 * (lowest // 10) - 10)
    rings = np.arange(100, centre, -10)
    axes.set_yticks(rings, [f"{ring:g} %" for ring in rings])
    axes.set_ylim(centre, 100)
    axes.set_rlabel_position(270)  # between two spokes, clear of the lines
    return figure


def _points(table: PaperTable, styles: dict[str, Style]) -> Figure:
    categories = table.categories
    figure = new_figure(min(40, max(6, 1 + len(categories) * max(0.35, 0.11 * len(styles)))), 4.6)
    axes = figure.subplots()
    for number, (name, cells) in enumerate(table.accuracy.items()):
        places = np.arange(len(cells)) + 0.7 * ((number + 0.5) / len(styles) - 0.5)
        percent, low, high = spread(cells, 100)
        axes.vlines(places, low, high, color=styles[name]["color"], linewidth=1)
        axes.plot(places, percent, **styles[name])[0].set_linestyle("")
    for place in range(1, len(categories), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#F2F2F2", zorder=0)
    axes.set_xticks(range(len(categories)), categories, rotation=30, ha="right", rotation_mode="anchor")
    axes.set(ylabel="Accuracy (%), with 95 % interval", xlim=(-0.5, max(len(categories), 1) - 0.5))
    return figure
