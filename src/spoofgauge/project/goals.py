"""What a run is for. Whatever these need is made too, and nothing else."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from spoofgauge.project.params import Params
from spoofgauge.project.units import Unit


class Goal:
    """The results, and so every score and all quality."""

    reports = True
    scores_any = True
    trains = True

    def wants_audio(self, unit: Unit) -> bool:
        return False

    def wants_quality(self, unit: Unit) -> bool:
        return True

    def wants_scores(self, unit: Unit, model_folder: Path) -> bool:
        return self.scores_any

    def wants_search(self, file: Path | None) -> bool:
        """`file` is none while the scores that decide its name are missing."""
        return True


class Shards(Goal):
    """What others can pull and score. Audio that is not kept must be scored while it is there."""

    reports = False

    def __init__(self, stores_audio: bool) -> None:
        self.scores_any = not stores_audio

    def wants_audio(self, unit: Unit) -> bool:
        return unit.keeps_audio

    def wants_search(self, file: Path | None) -> bool:
        return False


@dataclass
class Conditions(Goal):
    """The audio and quality of some conditions of one corpus's test clips."""

    corpus: str
    names: Collection[str]
    reports = scores_any = False

    def wants_audio(self, unit: Unit) -> bool:
        variant = unit.variant
        return (variant.corpus, variant.split) == (self.corpus, "test") and variant.condition in self.names

    def wants_quality(self, unit: Unit) -> bool:
        return self.wants_audio(unit)


class Files(Goal):
    """Exactly these stored files."""

    reports = trains = False

    def __init__(self, files: Collection[Path], scores_any: bool) -> None:
        self._files, self.scores_any = set(files), scores_any

    def wants_audio(self, unit: Unit) -> bool:
        return unit.tar in self._files

    def wants_quality(self, unit: Unit) -> bool:
        return unit.quality in self._files

    def wants_scores(self, unit: Unit, model_folder: Path) -> bool:
        return unit.scores(model_folder) in self._files

    def wants_search(self, file: Path | None) -> bool:
        return file in self._files


def goal_named(target: str, params: Params) -> Goal:
    """Without a detector there are no results to make, but others can still score the audio."""
    return Shards(params.store_audio) if target == "shards" or not params.detectors else Goal()
