"""The look that all figures share, and saving them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from spoofgauge.report.run import Row

# Okabe and Ito's colours, which stay apart under colour blindness. Their yellow is too pale for a line.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vP*X<>hpd"
DASHES = ("-", "--", ":", "-.")
ACCEPTABLE_GREEN = "#DFF2DF"
DPI = 130
SETTINGS: Any = {
    "font.size": 9,
    "text.parse_math": False,  # a name with dollar signs is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # which journals ask for
}


def styled() -> Any:
    return matplotlib.rc_context(SETTINGS)


def line_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": MARKERS[number % len(MARKERS)],
        "linestyle": DASHES[number // len(COLOURS) % len(DASHES)],
        "markersize": 4.5,
        "linewidth": 1.4,
    }


def add_legend(figure: Figure, styles: dict[str, dict[str, Any]], *others: Any) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [*styles, *(handle.get_label() for handle in others)]
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (0.7 + 0.07 * max(map(len, labels))))))
    figure.legend([*handles, *others], labels, loc="outside lower center", ncols=columns, frameon=False)


def column(rows: Sequence[Row], name: str, scale: float = 1) -> NDArray[np.float64]:
    return scale * np.array([row[name] for row in rows], dtype=np.float64)


def error_bars(rows: Sequence[Row], name: str, scale: float = 1) -> NDArray[np.float64]:
    ends = np.stack([column(rows, f"{name}_low", scale), column(rows, f"{name}_high", scale)])
    return np.abs(ends - column(rows, name, scale))


def save(figure: Figure, stem: Path) -> bytes:
    """Write PNG and PDF, and return the PNG."""
    png = stem.with_name(f"{stem.name}.png")
    png.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(png, dpi=DPI)
    figure.set_layout_engine("none")  # the layout is half the cost, and is now done
    figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
    return png.read_bytes()
