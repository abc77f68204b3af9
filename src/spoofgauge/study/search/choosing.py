"""Choose the next chain for a clip from what its earlier chains gave: Bayesian optimisation.

One Gaussian process predicts the detector's score, and another the quality. Of some variations on the best chains
so far and some random ones, the next is that with the highest expected gain times its chance of sounding acceptable.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from spoofgauge.metrics.rates import Floats
from spoofgauge.study.search.chains import LADDERS, Chain, Link, random_chain, varied

PARENTS, VARIATIONS, RANDOM_CHAINS = 6, 100, 40
REMEMBERED = 160  # trials that a prediction rests on, so that a query's cost does not grow with the budget
_KNOTS = np.linspace(0, 1, 3)


@dataclass(frozen=True)
class Trial:
    chain: Chain
    visqol: float
    is_acceptable: bool
    margin: float | None = None  # by which the verdict is still right; none where the detector was not asked
    is_of_grid: bool = False


def promising_chains(trials: Sequence[Trial], least_visqol: float, rng: Generator) -> Iterator[Chain]:
    """The best first. `trials` starts with the clean clip's."""
    scored = sorted((trial for trial in trials if trial.margin is not None), key=lambda trial: trial.margin or 0)
    yield from (t.chain for t in scored if t.is_of_grid and t.is_acceptable and (t.margin or 0) <= 0)
    parents = [trial.chain for trial in scored if trial.is_acceptable and trial.chain][:PARENTS]
    # A chain that sounds too bad may still have a step that works.
    donors = [trial.chain for trial in scored if trial.chain][: 2 * PARENTS]
    draws = rng.random((VARIATIONS if parents else 0, 2)) ** 2
    chains = [varied(parents[int(a * len(parents))], donors[int(b * len(donors))], rng) for a, b in draws]
    chains += [random_chain(rng) for _ in range(RANDOM_CHAINS)]
    features = _features(chains)
    worth = _expected_gain(scored, features) * _chance_of_quality(trials[-REMEMBERED:], least_visqol, features)
    yield from (chains[number] for number in np.argsort(-worth.round(9), kind="stable"))


def _expected_gain(best_first: Sequence[Trial], features: Floats) -> Floats:
    """Only the order of the scores counts, so that their scale, and how they saturate, do not matter."""
    kept = [*best_first[: REMEMBERED // 2], *best_first[REMEMBERED // 2 :][:: 1 + 2 * len(best_first) // REMEMBERED]]
    margins = np.array([trial.margin for trial in kept], float)
    ranks = (margins.searchsorted(margins, "left") + margins.searchsorted(margins, "right")) / 2
    gains = -ndtri(ranks / len(kept))
    mean, spread = _predict(_features([trial.chain for trial in kept]), gains, features, noise=0.15)
    lead = (mean - max(gains[[trial.is_acceptable for trial in kept]], default=0)) / spread
    return np.asarray(spread * (lead * ndtr(lead) + np.exp(-(lead**2) / 2) / np.sqrt(2 * np.pi)))


def _chance_of_quality(trials: Sequence[Trial], least_visqol: float, features: Floats) -> Floats:
    known = _features([trial.chain for trial in trials])
    visqol = np.nan_to_num([trial.visqol for trial in trials], nan=least_visqol - 1)  # inaudible is a plain miss
    mean, spread = _predict(known, visqol - _usual_visqol(known), features, noise=0.1)
    return np.asarray(ndtr((_usual_visqol(features) + mean - least_visqol) / (0.5 * spread + 0.05)))


def _usual_visqol(features: Floats) -> Floats:
    return np.asarray(5 - 1.6 * np.sqrt(np.square(features).sum(axis=1)))


def _predict(known: Floats, values: Floats, wanted: Floats, noise: float) -> tuple[Floats, Floats]:
    """A Gaussian process's mean and standard deviation."""
    between = _covariance(known @ wanted.T)
    weights = np.linalg.solve(_covariance(known @ known.T) + noise * np.eye(len(known)), between)
    prior = _covariance(np.square(wanted).sum(axis=1))
    return values @ weights, np.sqrt(prior - (weights * between).sum(axis=0))


def _covariance(overlap: Floats) -> Floats:
    """A constant, what each step does alone, and what each pair of steps does together."""
    return 1 + overlap + 0.5 * overlap**2


def _features(chains: Sequence[Chain]) -> Floats:
    """For each ladder, how near the chain's step on it is to each knot. The order of the steps is left out."""
    features = np.zeros((len(chains), len(LADDERS), len(_KNOTS)))
    for row, chain in enumerate(chains):
        for link in chain:
            features[row, link.ladder] = _nearness(link)
    return features.reshape(len(chains), -1)


@cache
def _nearness(link: Link) -> Floats:
    nearness = np.exp(-np.square((link.strength - _KNOTS) / 0.5))
    return np.asarray(nearness / np.linalg.norm(nearness) * (0.35 + 0.65 * link.strength))
