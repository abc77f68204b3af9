"""Detection error trade-off (DET) curves, for the page and for the figure alike."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.rates import Floats
from spoofgauge.report.corpus_results import CorpusResults

MOST_PANELS = 3
TICKS_PERCENT = (0.1, 1, 5, 20, 50, 80)
HIGHEST_RATE = 0.95


def conditions_shown(corpus: CorpusResults) -> list[str]:
    """Clean audio and the deployment's conditions; without those, the one with the highest EER that counts."""
    if corpus.results.det_points.filter(corpus=corpus.name).is_empty():
        return []
    counted = {row.condition for detector in corpus.metrics for row in corpus.counted(detector)}
    eers = {name: sum(rows[name].eer.value for rows in corpus.metrics.values()) for name in corpus.conditions}
    hardest_first = sorted(eers, key=eers.__getitem__, reverse=True)
    deployed = [name for name in hardest_first if name in {row.condition for row in corpus.deployment} - {CLEAN}]
    return [CLEAN, *(deployed or [name for name in hardest_first if name in counted][:1])][:MOST_PANELS]


def curve(corpus: CorpusResults, detector: str, condition: str) -> Floats:
    """A row for each point: the places of its false-accept rate and of its miss rate."""
    points = corpus.results.det_points.filter(corpus=corpus.name, detector=detector, condition=condition)
    return _places(corpus, points.select("false_accept_rate", "miss_rate").to_numpy())


def ticks(corpus: CorpusResults) -> list[tuple[float, str]]:
    places = _places(corpus, np.divide(TICKS_PERCENT, 100))
    return [(float(place), f"{percent:g}") for place, percent in zip(places, TICKS_PERCENT, strict=True) if place > 0]


def _places(corpus: CorpusResults, rates: ArrayLike) -> Floats:
    """From 0 to 100 along an axis of normal deviates. It ends at the smallest rate that the corpus can show."""
    lowest = float(np.clip(0.5 / max(corpus.clean.n_fake, corpus.clean.n_genuine), 0.0005, 0.005))
    start, end = special.ndtri([lowest, HIGHEST_RATE])
    return np.asarray(100 * (special.ndtri(np.clip(rates, lowest, HIGHEST_RATE)) - start) / (end - start))
