"""The chains that the search may try. None of their steps needs weights or a system library, or cuts speech away."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from spoofgauge.corruptions.levels import Level, label
from spoofgauge.corruptions.recipe import Recipe

REVISION = 1  # raise it when the search would try other chains or judge them otherwise; it is part of the cache key
MOST_STEPS = 4


class Ladder(NamedTuple):
    """A corruption's levels, from hardly noticeable to about where it alone brings ViSQOL down to 3."""

    corruption: str
    levels: Sequence[Level]


def _between(mildest: float, harshest: float, decimals: int = 0, *, by_ratio: bool = False) -> list[float]:
    spread = (np.geomspace if by_ratio else np.linspace)(mildest, harshest, 200)
    return list(dict.fromkeys(spread.round(decimals).tolist()))


LADDERS = (
    Ladder("gaussian_noise", _between(55, 10)),
    Ladder("background_noise", _between(45, 5)),
    Ladder("low_pass", _between(0.98, 0.15, 2)),
    Ladder("high_pass", _between(0.005, 0.12, 3)),
    Ladder("pitch_shift", _between(0.05, 2, 2)),
    Ladder("pitch_shift", _between(-0.05, -2, 2)),
    Ladder("time_stretch", _between(1.01, 1.3, 2)),
    Ladder("time_stretch", _between(0.99, 0.7, 2)),
    Ladder("echo", _between(0.002, 0.9, 3, by_ratio=True)),
    Ladder("smooth", _between(2, 18)),
    Ladder("quantization", _between(12, 4)),
    Ladder("mp3", (64, 48, 40, 32, 24, 16, 8)),
    Ladder("opus", (64, 48, 32, 24, 20, 16, 14, 12, 10, 9, 8, 7, 6)),
    Ladder("aac", (48, 40, 32, 28, 24, 20, 16, 14, 12)),
    Ladder("g711", ("mulaw", "alaw")),
    Ladder("g722", (64, 56, 48)),
    Ladder("g726", (40, 32, 24, 16)),
    Ladder("reverb", (0.1, 0.2, 0.3, 0.4, 0.6)),  # few, since each is a bank of rooms to simulate
    Ladder("replay", ("perfect", "high")),
    Ladder("resample", _between(15, 4, 1)),
    Ladder("clipping", _between(1, 22)),
    Ladder("gain", _between(-1, -20)),
    Ladder("gain", _between(1, 12)),
    Ladder("pad_silence", _between(0.05, 1, 2)),
)


class Link(NamedTuple):
    """One step of a chain."""

    ladder: int
    rung: int

    @property
    def corruption(self) -> str:
        return LADDERS[self.ladder].corruption

    @property
    def level(self) -> Level:
        return LADDERS[self.ladder].levels[self.rung]

    @property
    def strength(self) -> float:
        """From 0 to 1."""
        return (self.rung + 0.5) / len(LADDERS[self.ladder].levels)

    def __str__(self) -> str:
        return f"{self.corruption}:{label(self.level)}"


Chain = tuple[Link, ...]

_EVERY_LINK = [Link(number, rung) for number, ladder in enumerate(LADDERS) for rung in range(len(ladder.levels))]
_BY_TEXT = {str(link): link for link in _EVERY_LINK}


def as_text(chain: Chain) -> str:
    """As in "gain:-6 mp3:16"."""
    return " ".join(map(str, chain))


def from_text(text: str) -> Chain:
    return tuple(_BY_TEXT[step] for step in text.split())


def chains_among(recipes: Iterable[Recipe]) -> dict[str, Chain]:
    """The conditions of a grid that the search could have tried itself, by name."""
    found = {}
    for recipe in recipes:
        for level in recipe.levels:
            texts = [f"{step.corruption}:{label(level if step.level is None else step.level)}" for step in recipe.steps]
            is_plain = not any(step.options for step in recipe.steps) and all(text in _BY_TEXT for text in texts)
            if is_plain and _is_allowed(chain := from_text(" ".join(texts))):
                found[recipe.condition(level)] = chain
    return found


def random_chain(rng: Generator) -> Chain:
    while not _is_allowed(chain := tuple(_random_link(rng) for _ in range(1 + _below(MOST_STEPS, rng)))):
        pass
    return chain


def varied(chain: Chain, other: Chain, rng: Generator) -> Chain:
    """`chain` with a step added, borrowed from `other`, replaced, dropped or moved, or with other levels."""
    while True:
        links, change = list(chain), rng.random()
        taken = links.pop(_below(len(links), rng))
        if change < 0.4:
            links = [_nudged(link, rng) if link == taken or rng.random() < 0.3 else link for link in chain]
        elif change < 0.9:
            links = list(chain) if len(chain) < MOST_STEPS and rng.random() < 0.75 else links
            new = other[_below(len(other), rng)] if change < 0.65 else _random_link(rng)
            links.insert(_below(len(links) + 1, rng), new)
        elif change < 0.95:
            links.insert(_below(len(links) + 1, rng), taken)
        if _is_allowed(links):
            return tuple(links)


def _is_allowed(links: Sequence[Link]) -> bool:
    return 0 < len(links) == len({link.corruption for link in links}) <= MOST_STEPS


def _random_link(rng: Generator) -> Link:
    ladder = _below(len(LADDERS), rng)
    return Link(ladder, _below(len(LADDERS[ladder].levels), rng))


def _nudged(link: Link, rng: Generator) -> Link:
    rungs = len(LADDERS[link.ladder].levels)
    return Link(link.ladder, min(max(int((link.strength + rng.normal(0, 0.2)) * rungs), 0), rungs - 1))


def _below(limit: int, rng: Generator) -> int:
    return int(limit * rng.random())  # several times quicker than `integers`
