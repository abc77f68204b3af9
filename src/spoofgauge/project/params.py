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
from spoofgauge.study.settings import StudySettings, require_known


class Params(StudySettings):
    corpora: dict[str, AnyCorpus] = Field(min_length=1)
    detectors: dict[str, DetectorSettings] = Field(default_factory=dict)
    shard_size: PositiveInt = 500
    store_audio: bool = True
    results: str = Field("results", min_length=1)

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
        chosen = self.corpora[corpus].corruptions
        return [recipe for name, recipe in self.recipes.items() if chosen is None or name in chosen]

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
        return self.model_dump_json(exclude_unset=True)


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
        place = f", line {mark.line + 1}" if mark else ""
        raise SpoofgaugeError(
            f"{path}{place}: {cause}. Write `name: value` pairs, indent with spaces, and start a comment with #."
        ) from None
    return Params.check(given, str(path))
