"""One pass over a corpus in the caller's process. Memory holds a few clips at a time, and a few numbers for each."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from spoofgauge.audio.pcm import as_stored
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.detectors.detector import Detector, Heard
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.parallel import ahead, usable_cores
from spoofgauge.study.steps import CleanClip, Placement, QualityRow, condition_rate

MOST_WAITING_SAMPLES = 2**26  # 256 MB of audio may wait for a detector's next batch


@dataclass(frozen=True)
class SourceClip:
    id: str
    is_genuine: bool
    is_tested: bool  # a validation clip is only scored, clean and under the deployment's conditions
    load: Callable[[int], Audio]  # at a sample rate


@dataclass(frozen=True)
class _Piece:
    """One corruption of one clip."""

    conditions: list[str]
    versions: list[Audio]
    quality: list[QualityRow]  # none for a validation clip


@dataclass
class Columns:
    """Numbers for each clip, kept compactly."""

    ids: list[str] = field(default_factory=list)
    values: dict[str, "array[float]"] = field(default_factory=lambda: defaultdict(lambda: array("d")))

    def add(self, row: QualityRow) -> None:
        self.ids.append(str(row.pop("id")))
        for name, value in row.items():
            self.values[name].append(float(value))

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"id": self.ids} | {name: pl.Series(values) for name, values in self.values.items()})


@dataclass
class Pass:
    recipes: Sequence[Recipe]
    detectors: Mapping[str, Detector]
    seed: int
    pool: Executor | None  # for corruption and quality
    validation_recipes: Sequence[Recipe] = ()

    def __post_init__(self) -> None:
        self.rates = {name: condition_rate(detector.sample_rate) for name, detector in self.detectors.items()}
        self.quality: dict[tuple[int, str], Columns] = defaultdict(Columns)  # by sample rate and condition
        self.scores: dict[tuple[str, str], Columns] = defaultdict(Columns)  # by detector and condition
        self._waiting: dict[str, list[tuple[str, str, Heard]]] = {name: [] for name in self.detectors}

    def run(self, clips: Iterable[SourceClip]) -> None:
        started: list[tuple[CleanClip, dict[str, Placement], Callable[[], _Piece]]] = []

        def calls() -> Iterator[Callable[[], _Piece | None]]:
            for source in clips:
                for rate in sorted(set(self.rates.values())):
                    clip = CleanClip(source.id, as_stored(source.load(rate)), rate)
                    listeners = (name for name in self.detectors if self.rates[name] == rate)
                    placements = {name: clip.placement(self.detectors[name].window, self.seed) for name in listeners}
                    for recipe in [None, *(self.recipes if source.is_tested else self.validation_recipes)]:
                        make = partial(_make, clip, recipe, self.seed, source.is_tested)
                        started.append((clip, placements, make))
                        # A neural codec runs here: each worker would load a copy, and all on one card.
                        yield _nothing if recipe and recipe.is_neural else make

        for piece in ahead(self.pool, calls(), 2 * usable_cores()):
            clip, placements, make = started.pop(0)
            self._take(clip, placements, piece or make())
        for name in self.detectors:
            self._score(name)

    def _take(self, clip: CleanClip, placements: Mapping[str, Placement], piece: _Piece) -> None:
        for condition, quality in zip(piece.conditions, piece.quality, strict=False):
            self.quality[clip.sample_rate, condition].add(quality | {"id": clip.id})
        for condition, audio in zip(piece.conditions, piece.versions, strict=True):
            for name, placement in placements.items():
                waiting = self._waiting[name]
                waiting.append((clip.id, condition, placement.heard(audio, condition)))
                samples = sum(len(heard.audio) for *_, heard in waiting)
                if len(waiting) >= self.detectors[name].batch_size or samples >= MOST_WAITING_SAMPLES:
                    self._score(name)

    def _score(self, name: str) -> None:
        waiting, self._waiting[name] = self._waiting[name], []
        try:
            scores = list(self.detectors[name].hear(heard for *_, heard in waiting))
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"{name}: {error}") from error.__cause__
        for (clip_id, condition, _), score in zip(waiting, scores, strict=True):
            self.scores[name, condition].add({"id": clip_id, "score": score})


def made_again(
    load: Callable[[str, int], Audio | None], recipes: Sequence[Recipe], seed: int, clip_id: str, name: str, rate: int
) -> Audio | None:
    """A clip under the condition `name`, as the pass made it, if `load` still has the clip."""
    if (audio := load(clip_id, rate)) is None:
        return None
    clip = CleanClip(clip_id, as_stored(audio), rate)
    chosen = [recipe.at([level]) for recipe in recipes for level in recipe.levels if recipe.condition(level) == name]
    return as_stored(clip.corrupted(chosen[0], seed)[0]) if chosen else clip.audio


def _make(clip: CleanClip, recipe: Recipe | None, seed: int, is_tested: bool) -> _Piece:
    conditions = list(map(recipe.condition, recipe.levels)) if recipe else [CLEAN]
    versions = list(map(as_stored, clip.corrupted(recipe, seed))) if recipe else [clip.audio]
    return _Piece(conditions, versions, clip.quality(versions, recipe) if is_tested else [])


def _nothing() -> None:
    return None
