"""The `deployment` settings: what the audio really passes through, and which errors can be borne there."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from spoofgauge.corruptions.levels import Level, label, parse
from spoofgauge.corruptions.parsing import make_recipe, parse_step
from spoofgauge.corruptions.recipe import CLEAN, OWN, Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.settings import Settings


def _fraction(given: object) -> float:
    text = str(given).strip()
    with suppress(ValueError):
        if 0 < (rate := float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)) < 1:
            return rate
    raise SpoofgaugeError(f"{given!r} is no rate between 0 and 1. Write one in a hundred as 0.01 or 1%.")


Rate = Annotated[float, BeforeValidator(_fraction)]


class Limits(Settings):
    false_accept_rate: Rate | None = None
    miss_rate: Rate | None = None

    def left_empty(self) -> list[str]:
        return sorted(self.model_fields_set & Limits.model_fields.keys() - self.given().keys())

    def given(self) -> dict[Any, float]:
        """By the error's name."""
        return self.model_dump(include=set(Limits.model_fields), exclude_none=True)


class Deployment(Limits):
    """The threshold is set for the one rate that is given, or else for equal errors."""

    conditions: list[str] = Field([CLEAN], min_length=1)
    require: Limits = Limits()

    @field_validator("conditions", mode="before")
    @classmethod
    def _as_words(cls, given: Any) -> Any:
        """YAML reads `mp3: 16`, with a space, as a mapping."""
        if given is None:
            raise SpoofgaugeError("it is empty. Name some, such as [clean], or remove it.")
        return [
            ",".join(f"{name}:{level}" for name, level in each.items()) if isinstance(each, Mapping) else each
            for each in (given if isinstance(given, list | tuple) else [given])
        ]

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if len(self.given()) > 1:
            raise SpoofgaugeError("a threshold can be set for one rate only. Move the other under `require`.")
        return self

    def refuse_empty_keys(self) -> None:
        """An unset variable in a template would loosen the gate. Stored records have such keys, so they skip this."""
        empty = [*self.left_empty(), *(f"require.{name}" for name in self.require.left_empty())]
        empty += ["require"] if "require" in self.model_fields_set and not self.require.model_fields_set else []
        if empty:
            raise SpoofgaugeError(f"deployment.{empty[0]} is empty. Give it a value, or remove it.")

    def recipes(self, listed: Mapping[str, Recipe]) -> list[Recipe]:
        """Its corruptions, at its levels. A name among those `listed` in `corruptions` has the settings given there."""
        try:
            return merged(_recipe(word, listed) for word in self.conditions if word.lower() != CLEAN)
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"deployment.conditions: {error}") from None

    def condition_names(self, listed: Mapping[str, Recipe]) -> list[str]:
        clean = [CLEAN] if CLEAN in map(str.lower, self.conditions) else []
        return clean + [recipe.condition(level) for recipe in self.recipes(listed) for level in recipe.levels]


def merged(recipes: Iterable[Recipe]) -> list[Recipe]:
    """One for each name, with the levels of all that have it."""
    found: dict[str, Recipe] = {}
    for recipe in recipes:
        earlier = found.setdefault(recipe.name, recipe)
        if earlier.steps != recipe.steps:
            raise SpoofgaugeError(
                f"{recipe.name} is given with two kinds of settings. Give one its own name under `corruptions`."
            )
        if added := [level for level in recipe.levels if level not in earlier.levels]:
            found[recipe.name] = _at(earlier, [*earlier.levels, *added])
    return list(found.values())


def _recipe(word: str, listed: Mapping[str, Recipe]) -> Recipe:
    name, _, level = (part.strip() for part in word.partition(":"))
    if name in listed and "," not in level:
        recipe = listed[name]
        if not level:
            return recipe
        return recipe.at([parse(level)]) if recipe.is_chain else _at(recipe, [level])
    return parse_step(word)


def _at(recipe: Recipe, levels: list[Level]) -> Recipe:
    """The same corruption at any levels that it can take."""
    if recipe.is_chain:
        return replace(recipe, levels=tuple(levels))
    [step] = recipe.steps
    settings = step.options if step.corruption == OWN else {**step.options, "use": step.corruption}
    return replace(recipe, levels=make_recipe(recipe.name, list(map(label, levels)), settings).levels)
