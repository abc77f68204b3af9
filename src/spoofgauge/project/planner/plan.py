"""A plan: every unit that the parameters imply, and every detector that scores them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.project.identities import Identities
from spoofgauge.project.manifests import Manifest
from spoofgauge.project.params import Params
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.grids import Grid, make_grid
from spoofgauge.study.steps import condition_rate


@dataclass
class Plan:
    params: Params
    identities: Identities
    manifests: Mapping[str, Manifest]
    detectors: Mapping[str, PlannedDetector]
    rates: Mapping[str, int]  # that each detector listens at
    only_rate: int | None = None  # for an export, whatever the detectors' rates
    grids: dict[tuple[str, str, int], Grid] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rates = [self.only_rate] if self.only_rate else sorted(set(map(self.rate_of, self.rates))) or [SAMPLE_RATE]
        for corpus in self.params.tested_corpora:
            for rate in rates:
                self.grid(corpus, "test", rate)
        for name in () if self.only_rate else self.rates:
            for corpus in self.params.tested_corpora:
                if self._needs_threshold(name) and self.manifests[corpus].has_both_classes("validation"):
                    self.grid(corpus, "validation", self.rate_of(name))
            if name in self.params.trained_detectors:
                self.training_grids(name)

    def grid(self, corpus: str, split: str, sample_rate: int) -> Grid:
        if (corpus, split, sample_rate) not in self.grids:
            made = make_grid(self.params, self.identities, corpus, self.manifests[corpus], split, sample_rate)
            self.grids[corpus, split, sample_rate] = made
        return self.grids[corpus, split, sample_rate]

    def training_grids(self, detector: str) -> list[Grid]:
        corpus = str(self.params.training(detector).corpus)
        return [self.grid(corpus, split, SAMPLE_RATE) for split in ("train", "validation")]

    def rate_of(self, detector: str) -> int:
        """Of the conditions that it hears."""
        return condition_rate(self.rates[detector])

    def listeners(self, grid: Grid) -> Iterator[PlannedDetector]:
        """The detectors that have scores of `grid`."""
        has_threshold = grid.split == "validation" and grid.manifest.has_both_classes("validation")
        for name, detector in self.detectors.items() if grid.corpus in self.params.tested_corpora else ():
            is_scored = grid.split == "test" or (has_threshold and self._needs_threshold(name))
            if is_scored and self.rate_of(name) == grid.sample_rate:
                yield detector

    def _needs_threshold(self, detector: str) -> bool:
        settings = self.params.detectors[detector]
        return settings.threshold is None and isinstance(settings, Listening)
