"""From the corruptions that a user asks for to checked recipes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spoofgauge import plugins
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS, FAMILIES
from spoofgauge.corruptions.levels import DEFAULT, Level, OneOf, parse
from spoofgauge.corruptions.notation import OWN, levels_and_settings, read_step
from spoofgauge.corruptions.recipe import CLEAN, Recipe, Step
from spoofgauge.errors import SpoofgaugeError, unknown


def make_recipe(name: str, levels: Sequence[object] | None, settings: Mapping[str, Any]) -> Recipe:
    """Check a corruption's levels and settings. `use`, `chain` or `python` among them says what `name` stands for."""
    settings = dict(settings)
    name = name.lower() if name.lower() in (CLEAN, *CORRUPTIONS, *CHAINS) else name
    if name == CLEAN:
        raise SpoofgaugeError("'clean' is always measured and is no corruption. Remove or rename it.")
    if levels is not None and not levels:
        raise SpoofgaugeError(f"{name} has an empty list of levels. Give some, or remove the corruption.")
    family = settings.pop("family", None)
    if family is not None and family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    used = OWN if OWN in settings else str(settings.pop("use", name)).lower()
    if "chain" not in settings and used not in (OWN, *CORRUPTIONS, *CHAINS):
        raise unknown("corruption", used, [*CORRUPTIONS, *CHAINS])
    try:
        if "chain" in settings or used in CHAINS:
            recipe = _chain(name, settings.pop("chain", CHAINS.get(used)), levels, settings)
        else:
            recipe = _own(name, levels, settings) if used == OWN else _built_in(name, used, levels, settings)
    except SpoofgaugeError as error:
        raise SpoofgaugeError(f"{name}: {error}") from None
    return replace(recipe, family=family or recipe.family)


def _built_in(name: str, used: str, levels: Sequence[object] | None, options: dict[str, Any]) -> Recipe:
    entry = CORRUPTIONS[used]
    paths = [option for option in (entry.folder_option, "weights" if entry.weights else None) if option]
    for option, value in options.items():
        if option in paths:
            options[option] = str(value)
        elif option in entry.options:
            try:
                options[option] = entry.options[option].check(parse(value))
            except SpoofgaugeError as error:
                raise SpoofgaugeError(str(error).replace("level", option)) from None
        else:
            raise unknown("setting", option, ["levels", *entry.options, *paths])
    if entry.needs_folder and entry.folder_option not in options:
        raise SpoofgaugeError(f"it needs recordings to imitate. Set `{entry.folder_option}` to a folder of them.")
    legal = entry.legal or OneOf(entry.levels)
    checked = {legal.check(parse(level)) for level in levels or entry.levels}
    in_order = sorted(checked, key=lambda level: entry.severity(level) if isinstance(level, str) else level)
    return Recipe(name, entry.family, tuple(in_order), (Step(used, options),))


def _own(name: str, levels: Sequence[object] | None, options: dict[str, Any]) -> Recipe:
    if not callable(options[OWN]):
        options[OWN] = str(options[OWN])
        plugins.split_target(options[OWN])
    files = options.get("files", [])
    if not isinstance(files, list):
        options["files"] = [files]
    return Recipe(name, "modification", tuple(dict.fromkeys(map(parse, levels or [DEFAULT]))), (Step(OWN, options),))


def _chain(name: str, links: object, levels: Sequence[object] | None, others: Mapping[str, Any]) -> Recipe:
    if not isinstance(links, list | tuple) or not links:
        raise SpoofgaugeError('chain must be a list of steps, such as ["opus:16", "mp3:32"].')
    steps: list[Step] = []
    swept_levels: tuple[Level, ...] = ()
    for link in links:
        step_name, step_levels, settings = read_step(link)
        if isinstance(step_levels, list):
            if swept_levels:
                raise SpoofgaugeError("only one step of a chain may have several levels. Give the others one.")
            part = make_recipe(step_name, levels or step_levels, settings)
            steps, swept_levels = [*steps, *part.steps], part.levels
        else:
            part = parse_step(link)
            steps += [replace(step, level=part.levels[0]) if step.level is None else step for step in part.steps]
    if others or (not swept_levels and list(levels or [DEFAULT]) != [DEFAULT]):
        raise SpoofgaugeError("a chain has no levels or settings of its own. Give them in its steps.")
    return Recipe(name, "chain", swept_levels or (DEFAULT,), tuple(steps))


def parse_step(step: object, known: Mapping[str, Any] | None = None) -> Recipe:
    """One corruption at one level: "mp3:16", "smooth:6,window=box", ("mp3", 16), {mp3: 16} or {use: mp3, level: 16}.

    `known` is a `corruptions` block, whose names the step may use.
    """
    name, level, settings = read_step(step)
    levels, known_settings = levels_and_settings((known or {}).get(name))
    if level not in (None, ""):
        levels = level if isinstance(level, list) else [level]
    return make_recipe(name, levels, known_settings | settings).only_level()


def make_recipes(given: object) -> list[Recipe]:
    """The `corruptions` block of params.yaml: names, each with levels, settings or nothing."""
    if not isinstance(given, Mapping):
        raise SpoofgaugeError("write one corruption a line, with its levels, as in `mp3: [8, 16]`.")
    recipes = [make_recipe(str(name), *levels_and_settings(value)) for name, value in given.items()]
    names = [CLEAN, *(recipe.condition(level).lower() for recipe in recipes for level in recipe.levels)]
    for listed in (names, [recipe.name for recipe in recipes]):
        if repeated := [name for name in listed if listed.count(name) > 1]:
            raise SpoofgaugeError(f"'{repeated[0]}' is given twice. Keep one, or rename it.")
    return recipes
