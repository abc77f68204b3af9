"""The figures of the paper's three studies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from spoofgauge.corruptions.catalogue import FAMILIES, PAPER_FAMILIES
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.report.run import CorpusResults, Row, Study
from spoofgauge.report.style import add_legend, column, error_bars, line_style

TITLES = {"model_size": "Model size", "augmentation": "Training with augmentation", "speakers": "Accuracy by speaker"}


def study_rows(corpus: CorpusResults, study: Study) -> dict[str, list[Row]]:
    """For each detector, its accuracy and interval in each category: the families, or the speakers on clean audio."""
    if study.kind == "speakers":
        found, category, prefix = corpus.rows("breakdowns", by="speaker", corruption=CLEAN), "name", ""
        categories = study.speakers or sorted({row["name"] for row in found})
    else:
        found, category, prefix = corpus.rows("families"), "family", "mean_"
        present = {row["family"] for row in found}
        is_radar = study.kind == "model_size"
        categories = list(PAPER_FAMILIES) if is_radar else [family for family in FAMILIES if family in present]
    cells = {(row["detector"], row[category]): row for row in found}
    return {
        detector: [
            {"category": name}
            | {
                f"accuracy{end}": cells.get((detector, name), {}).get(f"{prefix}accuracy{end}")
                for end in ("", "_low", "_high")
            }
            for name in categories
        ]
        for detector in study.detectors
    }


def study_figure(study: Study, rows: dict[str, list[Row]], detectors: Sequence[str]) -> Figure:
    styles = {name: line_style(detectors.index(name)) for name in rows}
    figure = (_radar if study.kind == "model_size" else _points)(rows, styles)
    figure.suptitle(f"{TITLES[study.kind]} on {study.corpus}", fontweight="bold")
    add_legend(figure, styles)
    return figure


def _radar(rows: dict[str, list[Row]], styles: dict[str, Row]) -> Figure:
    figure = Figure(figsize=(6, 5.6), layout="constrained")
    axes: Any = figure.add_subplot(polar=True)
    angles = np.pi / 2 + np.linspace(0, 2 * np.pi, len(PAPER_FAMILIES) + 1)
    lowest = 90.0
    for name, cells in rows.items():
        percent = column([*cells, cells[0]], "accuracy", 100)
        axes.plot(angles, percent, **styles[name])
        lowest = np.fmin.reduce([lowest, *percent])
    axes.set_xticks(angles[:-1] % (2 * np.pi), PAPER_FAMILIES)
    axes.tick_params(axis="x", pad=22)
    centre = max(0, 10 * (lowest // 10) - 10)
    rings = np.arange(100, centre, -10)
    axes.set_yticks(rings, [f"{ring:g} %" for ring in rings])
    axes.set_ylim(centre, 100)
    axes.set_rlabel_position(270)  # between two spokes, clear of the lines
    return figure


def _points(rows: dict[str, list[Row]], styles: dict[str, Row]) -> Figure:
    categories = [cell["category"] for cell in next(iter(rows.values()))]
    width = min(40, max(6, 1 + len(categories) * max(1.0, 0.11 * len(rows))))
    figure = Figure(figsize=(width, 4.6), layout="constrained")
    axes = figure.subplots()
    for number, (name, cells) in enumerate(rows.items()):
        places = np.arange(len(cells)) + 0.7 * ((number + 0.5) / len(rows) - 0.5)
        style: Row = styles[name] | {"linestyle": "", "elinewidth": 1}
        axes.errorbar(places, column(cells, "accuracy", 100), error_bars(cells, "accuracy", 100), **style)
    for place in range(1, len(categories), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#F2F2F2", zorder=0)
    axes.set_xticks(range(len(categories)), categories, rotation=20, ha="right", rotation_mode="anchor")
    axes.set(ylabel="Accuracy (%), with 95 % interval", xlim=(-0.5, max(len(categories), 1) - 0.5))
    return figure
