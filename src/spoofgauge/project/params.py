"""params.yaml, checked before any work."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PositiveInt, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from spoofgauge.corpora import AnyCorpus
from spoofgauge.corruptions.recipe import Recipe, make_recipes
from spoofgauge.detectors.settings import DetectorSettings, TrainSettings
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.settings import Settings
from spoofgauge.storage.files import read_text

DEFAULT_CORRUPTIONS = (
    *("gaussian_noise", "background_noise", "low_pass", "high_pass", "pitch_shift", "time_stretch"),
    *("echo", "smooth", "replay", "quantization", "mp3", "opus"),
)


class Statistics(Settings):
    resamples: int = Field(1000, ge=100, le=10_000)
    break_margin: float = Field(0.1, gt=0, lt=1)


class Study(Settings):
    corpus: str | None = None
    detectors: list[str] | None = None
    speakers: list[str] | None = None


class Studies(Settings):
    model_size: Study | None = None
    augmentation: Study | None = None
    speakers: Study | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _named_alone(cls, given: Any) -> Any:
        return {} if given is None else given


class Report(Settings):
    title: str = "Detector robustness"
    audio: bool = True


class Params(Settings):
    corpora: dict[str, AnyCorpus] = Field(min_length=1)
    detectors: dict[str, DetectorSettings] = Field(min_length=1)
    corruptions: dict[str, Any] = Field(default_factory=lambda: dict.fromkeys(DEFAULT_CORRUPTIONS))
    seed: int = 0
    shard_size: PositiveInt = 500
    statistics: Statistics = Statistics()
    studies: Studies = Studies()
    report: Report = Report()

    @field_validator("corruptions", mode="before")
    @classmethod
    def _check_corruptions(cls, given: Any) -> Any:
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            given = dict.fromkeys(given)
        make_recipes(given or {})
        return given or {}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, corpus in self.corpora.items():
            _require(f"corpora.{name}.corruptions", "corruption", corpus.corruptions, self.recipes)
        for name, detector in self.detectors.items():
            if detector.architecture and not detector.checkpoint:
                _require(f"detectors.{name}.train", "corpus", [self.training(name).corpus or ""], self.corpora)
        for name, study in self.studies:
            if study:
                _require(f"studies.{name}", "corpus", [study.corpus] if study.corpus else [], self.tested_corpora)
                _require(f"studies.{name}", "detector", study.detectors, self.detectors)
        if not self.tested_corpora:
            raise SpoofgaugeError("every corpus has `split: train`. Add one to test on.")
        return self

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return {recipe.name: recipe for recipe in make_recipes(self.corruptions)}

    @property
    def tested_corpora(self) -> list[str]:
        return [name for name, corpus in self.corpora.items() if corpus.split != "train"]

    def recipes_of(self, corpus: str) -> list[Recipe]:
        chosen = self.corpora[corpus].corruptions
        return [recipe for name, recipe in self.recipes.items() if chosen is None or name in chosen]

    def training(self, detector: str) -> TrainSettings:
        """A detector's training settings, with the corpus filled in where there is only one to choose."""
        train = self.detectors[detector].train or TrainSettings()
        candidates = [
            name for name, corpus in self.corpora.items() if corpus.split != "test" and not corpus.is_all_test
        ]
        if train.corpus is None and len(candidates) != 1:
            raise SpoofgaugeError(
                f"detectors.{detector} has no weights. Give it a `checkpoint`, or name a corpus with a training "
                "split in `train`."
            )
        return train.model_copy(update={"corpus": train.corpus or candidates[0]})


def _require(place: str, kind: str, names: list[str] | None, known: Any) -> None:
    for name in names or ():
        if name not in known:
            raise SpoofgaugeError(f"{place}: {unknown(kind, name, known)}")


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
