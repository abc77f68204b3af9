"""params.yaml, checked before any work."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveInt, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from spoofgauge.corpora import AnyCorpus
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.kinds.train import TrainSettings
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import read_text
from spoofgauge.study.measurements import TrainingSeed
from spoofgauge.study.settings import StudySettings, require_known


class Params(StudySettings):
    corpora: dict[str, AnyCorpus] = Field(min_length=1)
    detectors: dict[str, DetectorSettings] = Field(default_factory=dict)
    shard_size: PositiveInt = 500
    store_audio: bool = True
    results: str = Field("results", min_length=1)
    _written: dict[str, DetectorSettings]  # `detectors`, before each of several seeds became one
    _written_names: dict[str, str]

    @field_validator("detectors", mode="before")
    @classmethod
    def _none_yet(cls, given: object) -> object:
        return given or {}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, corpus in self.corpora.items():
            require_known(f"corpora.{name}.corruptions", "corruption", corpus.corruptions, self.recipes)
        for name in self.trained_detectors:
            require_known(f"detectors.{name}.train", "corpus", [self.training(name).corpus or ""], self.corpora)
        self.check_studies(self.tested_corpora, self.detectors)
        if not self.tested_corpora:
            raise SpoofgaugeError("every corpus has `split: train`. Add one to test on.")
        return self

    @model_validator(mode="after")
    def _one_detector_for_each_seed(self) -> Self:
        """So that each seed is trained, scored and cached as any detector is. Only the report joins them again."""
        self._written, self._written_names = dict(self.detectors), {}
        self.detectors.clear()
        for written, settings in self._written.items():
            for name, one in _by_seed(written, settings).items():
                if name in self.detectors:
                    raise SpoofgaugeError(f"{name} is also the name of another detector's seed. Rename one.")
                self.detectors[name], self._written_names[name] = one, written
        return self

    @property
    def written_detectors(self) -> dict[str, DetectorSettings]:
        """Under the names of params.yaml and of the results."""
        return self._written

    def seeds_of(self, detector: str) -> list[str]:
        """The names in `detectors` that a name in params.yaml stands for."""
        return [name for name, written in self._written_names.items() if detector in (name, written)]

    def training_seed(self, detector: str) -> TrainingSeed | None:
        if detector not in self.trained_detectors:
            return None
        seed = self.training(detector).hyperparameters(self.trained_detectors[detector].architecture).seed
        return TrainingSeed(self._written_names[detector], seed)

    @property
    def results_folder(self) -> Path:
        return Path(self.results).expanduser()

    @property
    def tested_corpora(self) -> list[str]:
        return [name for name, corpus in self.corpora.items() if corpus.split != "train"]

    @property
    def trained_detectors(self) -> dict[str, ArchitectureSettings]:
        """Those that this project trains."""
        return {
            name: settings
            for name, settings in self.detectors.items()
            if isinstance(settings, ArchitectureSettings) and not settings.checkpoint
        }

    def recipes_of(self, corpus: str) -> list[Recipe]:
        return self.recipes_for(self.corpora[corpus].corruptions)

    def training(self, detector: str) -> TrainSettings:
        """A detector's training settings, with the corpus filled in where there is only one to choose."""
        train = self.trained_detectors[detector].train or TrainSettings()
        candidates = [
            name for name, corpus in self.corpora.items() if corpus.split != "test" and not corpus.is_all_test
        ]
        if train.corpus is None and len(candidates) != 1:
            raise SpoofgaugeError(
                f"detectors.{detector} has no weights. Give it a `checkpoint`, or name a corpus with a training "
                "split in `train`."
            )
        return train.model_copy(update={"corpus": train.corpus or candidates[0]})

    def as_json(self) -> str:
        return self.model_copy(update={"detectors": self._written}).model_dump_json(exclude_unset=True)


def _by_seed(name: str, settings: DetectorSettings) -> dict[str, DetectorSettings]:
    if not (isinstance(settings, ArchitectureSettings) and settings.train and isinstance(settings.train.seed, list)):
        return {name: settings}
    trainings = {seed: settings.train.model_copy(update={"seed": seed}) for seed in settings.train.seed}
    return {f"{name}-seed{seed}": settings.model_copy(update={"train": train}) for seed, train in trainings.items()}


def read_params(path: Path) -> Params:
    if not path.is_file():
        raise SpoofgaugeError(
            f"there is no {path} here. Go to a project folder, or make one with `spoofgauge init DIR`."
        )
    try:
        # YAML 1.2, as DVC reads the same file: 1e-4 is a number, and a repeated key is an error.
        given = YAML(typ="safe").load(read_text(path))
    except YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        cause = str(cause).partition(" with value")[0]  # of a repeated key, whose nested values it shows as empty
        place = f", line {mark.line + 1}" if mark else ""
        raise SpoofgaugeError(
            f"{path}{place}: {cause}. Write `name: value` pairs, indent with spaces, and start a comment with #."
        ) from None
    return Params.check(given, str(path))
