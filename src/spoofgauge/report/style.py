"""The look that all figures share, and saving them."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, findSystemFonts, get_font
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from spoofgauge.metrics.intervals import Estimate

Style = dict[str, Any]

# Okabe and Ito's colours, which stay apart under colour blindness. Their yellow is too pale for a line.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vP*X<>hpd"
DASHES = ("-", "--", ":", "-.")
DPI = 130
LETTER_INCHES = 0.075
SETTINGS: Any = {
    "font.size": 9,
    "text.parse_math": False,  # a name with dollar signs is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.bottom": False,  # levels are categories, and each mark costs a draw
    "axes.unicode_minus": False,
    "axes.titley": 1,  # finding a title's place is slow
    "pdf.fonttype": 42,  # which journals ask for
}


class _ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a figure by itself only once pyplot has chosen a backend, which we leave to the caller."""
        png = io.BytesIO()
        with styled():
            self.savefig(png, format="png")
        return png.getvalue()


def new_figure(width_inches: float, height_inches: float) -> Figure:
    return _ShownFigure(figsize=(width_inches, height_inches))


@contextmanager
def styled() -> Iterator[None]:
    """Our settings on top of matplotlib's defaults, whatever the caller's are. Theirs come back afterwards."""
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # no installed font has it; the page shows any script
        yield


def line_styles(detectors: Iterable[str]) -> dict[str, Style]:
    return {
        name: {
            "color": COLOURS[number % len(COLOURS)],
            "marker": MARKERS[number % len(MARKERS)],
            "linestyle": DASHES[number // len(COLOURS) % len(DASHES)],
            "markersize": 4.5,
            "linewidth": 1.4,
        }
        for number, name in enumerate(detectors)
    }


def add_legend(figure: Figure, styles: dict[str, Style], *others: Artist) -> float:
    """Put it along the bottom, and return its height in inches."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [*styles, *(str(handle.get_label()) for handle in others)]
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (0.7 + LETTER_INCHES * max(map(len, labels))))))
    figure.legend([*handles, *others], labels, loc="outside lower center", ncols=columns, frameon=False)
    return 0.15 + 0.2 * math.ceil(len(labels) / columns)


def set_margins(figure: Figure, left: float, right: float, bottom: float, top: float) -> None:
    """In inches. A layout engine would find them too, at the cost of drawing everything twice more."""
    width, height = figure.get_size_inches()
    figure.subplots_adjust(left=left / width, right=1 - right / width, bottom=bottom / height, top=1 - top / height)


def spread(figures: Sequence[Estimate], scale: float) -> NDArray[np.float64]:
    """Three rows: the values, the low ends and the high ends."""
    return scale * np.array([(figure.value, figure.low, figure.high) for figure in figures]).reshape(-1, 3).T


def with_fallback_fonts(figure: Figure) -> Figure:
    """matplotlib's own font has no Chinese, for one. Text that it cannot draw gets an installed font that can."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in figure.axes:  # `findobj` would also make every minor tick
        texts += [axes.title, *(tick.label1 for axis in (axes.xaxis, axes.yaxis) for tick in axis.majorTicks)]
    for text in texts:
        if not text.get_text().isascii() and (font := _font_with(text.get_text().replace("\n", ""))):
            text.get_fontproperties().set_file(font)
    return figure


@cache
def _font_with(letters: str) -> str | None:
    for font in [findfont("DejaVu Sans"), *sorted(findSystemFonts(), key=lambda font: ("Bold" in font, font))]:
        with suppress(RuntimeError, OSError):  # a font that FreeType cannot read
            found = get_font(font)
            if found.scalable and all(found.get_char_index(ord(letter)) for letter in letters):
                return font
    return None


def save(figure: Figure, png: Path, pdf: Path) -> None:
    figure.savefig(png, dpi=DPI)
    figure.set_layout_engine(None)  # if it had one, its work is done
    figure.savefig(pdf, metadata={"CreationDate": None})
