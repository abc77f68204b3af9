"""What the search found: its curves for the page and as a figure, and its best chains."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spoofgauge.report.charts import Chart, Line
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.columns import from_table
from spoofgauge.study.search.rows import ACCUSATION, EVASION, SearchChainRow, SearchCurveRow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {EVASION: "Caught fakes that pass", ACCUSATION: "Accepted genuine clips that are rejected"}
X_TITLE = "queries for each clip"


@dataclass
class Found:
    """On one corpus."""

    corpus: CorpusResults

    def __post_init__(self) -> None:
        corpus, results = self.corpus, self.corpus.results
        self._points = from_table(SearchCurveRow, results.search_curve.filter(corpus=corpus.name))
        self.chains = from_table(SearchChainRow, results.search_chains.filter(corpus=corpus.name))
        self.detectors = [row.detector for row in corpus.ranked if self.curve(row.detector, EVASION)]
        self.queries = max((point.queries for point in self._points), default=0)

    def curve(self, detector: str, direction: str) -> list[SearchCurveRow]:
        return [point for point in self._points if (point.detector, point.direction) == (detector, direction)]

    def beside_the_table(self) -> Iterator[str]:
        if self.detectors:
            yield f"Evasion and accusation on {self.corpus.name}: grid -> search, of {self.queries:,} queries a clip."
        if self.chains:
            yield "Its best chains, for `corruptions` or `augment`:"
        for row in {row.name: row for row in self.chains}.values():
            measured = f": {row.share.value:.0%} of {row.clips:,} other clips" if row.clips else ""
            yield f"  {row.as_yaml}  # {row.direction} of {row.detector!r}{measured}"

    def charts(self) -> list[Chart]:
        y_ticks = [(100.0 - percent, str(percent)) for percent in range(0, 101, 25)]
        return [
            Chart(f"{title} (%)", X_TITLE, self._ticks(), y_ticks, [self._line(d, direction) for d in self.detectors])
            for direction, title in TITLES.items()
        ]

    def figure(self) -> "Figure":
        from spoofgauge.report import style

        figure, every = style.new_figure(8, 4), style.line_styles(self.corpus.metrics)
        styles = {detector: every[detector] for detector in self.detectors}
        for axes, (direction, title) in zip(figure.subplots(1, 2), TITLES.items(), strict=True):
            for detector, look in styles.items():
                curve = self.curve(detector, direction)
                places = [self._place(point.queries) for point in curve]
                values, low, high = style.spread([point.share for point in curve], 100)
                axes.plot(places, values, clip_on=False, **look)
                axes.fill_between(places, low, high, color=look["color"], alpha=0.15, linewidth=0)
            axes.set_xticks(*zip(*self._ticks(), strict=True))
            axes.set(title=f"{title} (%)", xlabel=X_TITLE, xlim=(0, 100), ylim=(0, 100))
        style.set_margins(figure, left=0.5, right=0.2, bottom=style.add_legend(figure, styles) + 0.5, top=0.35)
        return figure

    def _place(self, queries: int) -> float:
        """In per cent of the axis, which is logarithmic."""
        return 5 + 90 * math.log1p(queries) / math.log1p(self.queries)

    def _ticks(self) -> list[tuple[float, str]]:
        shown = [*(queries for queries in (3, 10, 100, 1000) if 2 * queries <= self.queries), self.queries]
        return [(self._place(0), "grid"), *((self._place(queries), str(queries)) for queries in shown)]

    def _line(self, detector: str, direction: str) -> Line:
        shares = [(self._place(p.queries), p.share) for p in self.curve(detector, direction) if p.share.is_defined]
        points = [f"{x:.1f} {100 - 100 * share.value:.1f}" for x, share in shares]
        bars = [f"M{x:.1f} {100 - 100 * s.low:.1f}V{100 - 100 * s.high:.1f}" for x, s in shares if s.has_interval]
        return Line("M" + " ".join(points) if points else "", "".join(f"M{p}h.01" for p in points), "".join(bars))
