"""A condition is clean audio, or one corruption at one level."""

from collections.abc import Iterable
from dataclasses import dataclass

from spoofgauge.corruptions.levels import Level, label
from spoofgauge.corruptions.own import name_of
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.storage.files import key
from spoofgauge.study.privacy import public_settings


@dataclass(frozen=True)
class Condition:
    name: str  # fit for a file: mp3_16
    corruption: str
    level: str
    family: str
    severity: int = 0  # 0 for a corruption's mildest level
    axis: str = "level"  # what the level measures: "bit rate (kbps)"
    keeps_waveform: bool = False  # so that an SNR against the clean clip means something
    always_counts: bool = False  # in the means, whatever its quality: it is a suite's or a deployment's
    outside_suite: bool = False  # a deployment's, beside a suite, whose means stay its own
    definition: str = ""  # a hash of its steps, since a name such as a chain's can come to mean something else
    uses_own_files: bool = False  # which can change while the definition stays

    def counts(self, is_acceptable: bool) -> bool:
        """Whether the means cover it."""
        return (self.always_counts or is_acceptable) and not self.outside_suite


@dataclass(frozen=True)
class SuiteRecord:
    """Means can be compared between two results that agree in all three."""

    name: str
    fingerprint: str
    clips_fingerprint: str


CLEAN_CONDITION = Condition(name=CLEAN, corruption=CLEAN, level="", family=CLEAN)


def conditions_of(recipes: Iterable[Recipe]) -> list[Condition]:
    """Clean first, and then each recipe's levels in its own order."""
    return [CLEAN_CONDITION] + [
        Condition(
            name=recipe.condition(level),
            corruption=recipe.name,
            level=label(level),
            family=recipe.family,
            severity=recipe.mildest_first().index(level),
            axis=recipe.axis,
            keeps_waveform=recipe.keeps_waveform,
            definition=_definition(recipe, level),
            uses_own_files=recipe.uses_own_files,
        )
        for recipe in recipes
        for level in recipe.levels
    ]


def _definition(recipe: Recipe, level: Level) -> str:
    """The same on every machine: a path counts by its last part, and a function by its name."""
    steps = [
        [
            step.corruption,
            step.entry.revision,
            label(level if step.level is None else step.level),
            {name: name_of(value) if callable(value) else value for name, value in step.options.items()},
        ]
        for step in recipe.steps
    ]
    return key(public_settings(steps, is_corruption=True))
