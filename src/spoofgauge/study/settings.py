"""The settings of a study: the part of params.yaml that `measure` shares."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from spoofgauge.corruptions.parsing import make_recipes
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.corruptions.suites import SUITES, suite_named
from spoofgauge.detectors.kinds.base import plain_twins
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.quality import ACCEPTABLE_VISQOL
from spoofgauge.settings import Settings
from spoofgauge.study.deployment import Deployment, merged
from spoofgauge.study.search.records import SearchSettings

DEFAULT_CORRUPTIONS = (
    *("gaussian_noise", "background_noise", "low_pass", "high_pass", "pitch_shift", "time_stretch"),
    *("echo", "smooth", "replay", "quantization", "mp3", "opus"),
)


class Statistics(Settings):
    resamples: int = Field(1000, ge=100, le=10_000)
    break_margin: float = Field(0.1, gt=0, lt=1)


class PaperFigure(Settings):
    """What one figure covers. Left out, that is the first corpus, every detector and every speaker."""

    corpus: str | None = None
    detectors: list[str] | None = None
    speakers: list[str] | None = None


class PaperFigures(Settings):
    """The `studies` block: which of the paper's three special figures to draw, and the defence."""

    model_size: PaperFigure | None = None
    augmentation: PaperFigure | None = None
    speakers: PaperFigure | None = None
    defence: PaperFigure | None = None  # its first detector is the plain one; left out, each one's plain twin

    @field_validator("*", mode="before")
    @classmethod
    def _named_alone(cls, given: Any) -> Any:
        return {} if given is None else given

    def chosen(self) -> dict[str, PaperFigure]:
        return {kind: figure for kind, figure in self if figure and kind != "defence"}


class ReportSettings(Settings):
    title: str = "Detector robustness"
    audio: bool | Literal["beside"] = "beside"  # true also embeds it in the page; false writes none


class StudySettings(Settings):
    corruptions: dict[str, Any] | str = Field(default_factory=lambda: dict.fromkeys(DEFAULT_CORRUPTIONS))  # or a suite
    acceptable_visqol: float = Field(ACCEPTABLE_VISQOL, ge=1, le=5)
    deployment: Deployment | None = None
    search: SearchSettings | None = None
    seed: int = 0
    statistics: Statistics = Statistics()
    studies: PaperFigures = PaperFigures()
    report: ReportSettings = ReportSettings()

    @field_validator("corruptions", mode="before")
    @classmethod
    def _check_corruptions(cls, given: Any) -> Any:
        if isinstance(given, str) and given:
            return suite_named(given)
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            given = dict.fromkeys(given)
        make_recipes(given or {})
        return given or {}

    @model_validator(mode="after")
    def _check_deployment(self) -> Self:
        if self.deployment:
            self.deployment.refuse_empty_keys()
        self.recipes_for(None)
        return self

    @property
    def suite(self) -> str | None:
        return self.corruptions if isinstance(self.corruptions, str) else None

    @cached_property
    def listed(self) -> dict[str, Recipe]:
        """Without the deployment's."""
        return {recipe.name: recipe for recipe in make_recipes(SUITES[self.suite] if self.suite else self.corruptions)}

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return {recipe.name: recipe for recipe in self.recipes_for(None)}

    def recipes_for(self, chosen: Collection[str] | None) -> list[Recipe]:
        """For a corpus that takes only the `chosen` corruptions. A deployment's are measured on every corpus."""
        listed = [recipe for name, recipe in self.listed.items() if chosen is None or name in chosen]
        return merged([*listed, *self.deployment_recipes])

    @cached_property
    def deployment_recipes(self) -> list[Recipe]:
        """Validation clips pass through these too."""
        return self.deployment.recipes(self.listed) if self.deployment else []

    @cached_property
    def deployment_conditions(self) -> list[str]:
        return self.deployment.condition_names(self.listed) if self.deployment else []

    def defaults(self) -> dict[str, Any]:
        """With every corruption's levels, whether they were given or not."""
        levels = {name: list(recipe.levels) for name, recipe in self.recipes.items()}
        return super().defaults() | {"corruptions": levels}

    def check_studies(self, corpora: Collection[str], detectors: Mapping[str, object]) -> None:
        """Refuse `studies` that name a corpus or a detector which is not tested."""
        for kind, figure in ((kind, figure) for kind, figure in self.studies if figure):
            require_known(f"studies.{kind}", "corpus", [figure.corpus] if figure.corpus else [], corpora)
            require_known(f"studies.{kind}", "detector", figure.detectors, detectors)
        if self.studies.defence and not any(self.defence_pairs(corpus, detectors) for corpus in corpora):
            raise SpoofgaugeError(
                "studies.defence has nothing to compare. Give a detector twice, once with `enhance`, or name the "
                "plain one and then the enhanced ones in its `detectors`."
            )

    def defence_pairs(self, corpus: str, detectors: Mapping[str, object]) -> dict[str, str]:
        """For each enhanced detector, the plain one to compare it with."""
        asked = self.studies.defence or PaperFigure()
        if asked.corpus not in (None, corpus):
            return {}
        return dict.fromkeys(asked.detectors[1:], asked.detectors[0]) if asked.detectors else plain_twins(detectors)


def require_known(place: str, kind: str, names: list[str] | None, known: Collection[str]) -> None:
    for name in names or ():
        if name not in known:
            raise SpoofgaugeError(f"{place}: {unknown(kind, name, known)}")
