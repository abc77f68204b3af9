"""The rows of the search's tables. docs/search.md says what each means."""

from dataclasses import dataclass

from spoofgauge.metrics.estimates import Estimate

EVASION, ACCUSATION = "evasion", "accusation"  # the directions: fakes that pass, and genuine clips that are rejected


@dataclass(frozen=True)
class SearchCurveRow:
    corpus: str
    detector: str
    direction: str
    queries: int  # for each clip; at 0, the share is the grid's
    share: Estimate
    clips: int


@dataclass(frozen=True)
class SearchChainRow:
    """One of the chains that work best on all clips."""

    corpus: str
    detector: str
    seed: int | None
    direction: str
    name: str
    chain: str
    share: Estimate  # of the clips that had no part in finding or choosing it
    clips: int
    choosing_share: float  # of the others

    @property
    def as_yaml(self) -> str:
        """An entry of `corruptions` or of `augment`."""
        steps = ", ".join(f'"{step}"' for step in self.chain.split())
        return f"{self.name}: {{chain: [{steps}]}}"


@dataclass(frozen=True)
class SearchClipRow:
    """A flipped clip."""

    corpus: str
    detector: str
    seed: int | None
    id: str
    label: str
    grid_condition: str | None  # the first that flipped it
    queries: int | None  # this and the rest are of the search's own chain, if it found one
    chain: str | None
    score: float | None
    visqol: float | None
    command: str | None
