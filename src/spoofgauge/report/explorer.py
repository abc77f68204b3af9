"""What the page's explorer shows for each detector and condition: both classes' scores, and the worst mistakes.

Named tuples go to the page's script as arrays, which keeps thousands of them small. Clips go by number, not by name.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.metrics.rates import Floats
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.rows import DetectorRow

BINS = 32
MISTAKES_SHOWN = 3  # of each class


class Case(NamedTuple):
    clip: int
    is_genuine: bool
    is_wrong: bool
    score: float
    clean_score: float


class View(NamedTuple):
    """One detector under one condition."""

    genuine: list[int]  # clips in each bin
    fake: list[int]
    cases: list[Case]  # the worst mistakes, by turns from each class; without any, the closest call


class Explored(NamedTuple):
    detector: str
    sample_rate: int
    threshold: float
    bin_width: float
    bins_rejected: int  # the threshold lies between two bins, so that no bar is partly right
    views: list[View]  # for each condition


@dataclass(frozen=True)
class Explorer:
    corpus: CorpusResults
    ids: pl.Series  # by a clip's number
    detectors: list[Explored]

    def worst(self) -> tuple[str, str]:
        """The detector and the condition to open with."""
        rows = [row for one in self.detectors for row in self.corpus.counted(one.detector)]
        worst = max(rows, key=lambda row: row.fixed_error.value, default=self.corpus.clean)
        return worst.detector, worst.condition

    def names(self) -> dict[int, str]:
        cases = (case for one in self.detectors for view in one.views for case in view.cases)
        return {clip: self.ids[clip] for clip in sorted({case.clip for case in cases})}


def explorer_of(corpus: CorpusResults, clips: pl.LazyFrame) -> Explorer:
    """`clips` is the table of that name. Results that lack it have no detector to explore."""
    clips, count = clips.filter(corpus=corpus.name), corpus.clean.n_genuine + corpus.clean.n_fake
    described = clips.select("id", "label").head(count).collect()
    is_genuine, detectors = (described["label"] == GENUINE).to_numpy(), []
    for row in corpus.ranked if len(described) else ():
        first_seed = clips.filter(detector=row.detector).select("score").head(len(corpus.conditions) * count)
        detectors.append(_explored(row, first_seed.collect()["score"].to_numpy().reshape(-1, count), is_genuine))
    return Explorer(corpus, described["id"], detectors)


def _explored(row: DetectorRow, scores: Floats, is_genuine: NDArray[np.bool_]) -> Explored:
    lowest, highest = min(scores.min(), row.threshold), max(scores.max(), row.threshold)
    width = float(highest - lowest) / (BINS - 2) or 1.0
    bins_rejected, views = math.ceil((row.threshold - lowest) / width), []
    for found in scores:
        bins = np.floor((found - row.threshold) / width).astype(np.int64) + bins_rejected
        genuine, fake = (np.bincount(bins[chosen], minlength=BINS).tolist() for chosen in (is_genuine, ~is_genuine))
        views.append(View(genuine, fake, _cases(found, scores[0], is_genuine, row.threshold)))
    return Explored(row.detector, row.sample_rate, row.threshold, width, bins_rejected, views)


def _cases(scores: Floats, clean: Floats, is_genuine: NDArray[np.bool_], threshold: float) -> list[Case]:
    is_wrong = (scores >= threshold) != is_genuine
    margin = np.where(is_genuine, scores - threshold, threshold - scores)
    classes = sorted((np.flatnonzero(is_wrong & chosen) for chosen in (is_genuine, ~is_genuine)), key=len, reverse=True)
    worst = [clips[np.argsort(margin[clips], kind="stable")] for clips in classes]
    chosen = [clips[place] for place in range(MISTAKES_SHOWN) for clips in worst if place < len(clips)]
    return [
        Case(int(n), bool(is_genuine[n]), bool(is_wrong[n]), float(f"{scores[n]:.4g}"), float(f"{clean[n]:.4g}"))
        for n in chosen or [margin.argmin()]
    ]
