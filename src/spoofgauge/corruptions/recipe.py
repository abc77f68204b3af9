"""A corruption as a user asked for it: checked levels and options, or a chain of them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from spoofgauge import plugins, seeds
from spoofgauge.audio.samples import Audio, as_audio, check_rate
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS, FAMILIES, Corruption
from spoofgauge.corruptions.levels import DEFAULT, Level, OneOf, label, parse
from spoofgauge.corruptions.own import name_of
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.storage.files import safe_name

CLEAN = "clean"
OWN = "python"


@dataclass(frozen=True)
class Step:
    corruption: str  # a name in the catalogue, or OWN
    options: dict[str, Any]
    level: Level | None = None  # fixed in a chain; none takes the recipe's levels

    @property
    def entry(self) -> Corruption:
        if self.corruption == OWN:
            return Corruption("own:apply", "modification", "level", (DEFAULT,))
        return CORRUPTIONS[self.corruption]

    def run(self, audio: Audio, sample_rate: int, levels: Sequence[Level], rng: object) -> list[Audio]:
        module, name = self.entry.function.split(":")
        function: Callable[..., Iterable[Audio]] = getattr(import_module(f"spoofgauge.corruptions.{module}"), name)
        results = function(audio, sample_rate, levels, rng, **self.options)
        return [as_audio(result, f"the result of {self.corruption}") for result in results]


@dataclass(frozen=True)
class Recipe:
    name: str
    family: str
    levels: tuple[Level, ...]
    steps: tuple[Step, ...]

    @property
    def is_chain(self) -> bool:
        return self.steps[0].level is not None

    @property
    def is_neural(self) -> bool:
        return any(step.entry.weights for step in self.steps)

    @property
    def keeps_waveform(self) -> bool:
        return all(step.entry.keeps_waveform for step in self.steps)

    @property
    def axis(self) -> str:
        return "chain" if self.is_chain else self.steps[0].entry.axis

    @property
    def libraries(self) -> tuple[str, ...]:
        return tuple(sorted({library for step in self.steps for library in step.entry.libraries}))

    @property
    def cost(self) -> float:
        """Rough CPU seconds for a second of 16 kHz audio, at one level."""
        return sum(step.entry.cost for step in self.steps)

    def at(self, levels: Iterable[Level]) -> "Recipe":
        """The same corruption at some of its levels, in the order given. Each gives the audio that it gave before."""
        levels = tuple(levels)
        if strangers := [level for level in levels if level not in self.levels]:
            raise unknown(f"level of {self.name}", label(strangers[0]), map(label, self.levels))
        return replace(self, levels=levels)

    def condition(self, level: Level) -> str:
        """The name of this corruption at `level`, fit for a file: mp3_16, echo_0.1, phone_call."""
        text = label(level)
        suffix = "" if level == DEFAULT else f"_{safe_name(text) if isinstance(level, str) else text}"
        return safe_name(self.name) + suffix

    def mildest_first(self) -> list[Level]:
        if self.is_chain or self.steps[0].corruption == OWN:
            return list(self.levels)
        return sorted(self.levels, key=self.steps[0].entry.severity)

    def only_level(self) -> "Recipe":
        if len(self.levels) > 1:
            listed = ", ".join(map(label, self.levels))
            raise SpoofgaugeError(f"{self.name} needs a level: {self.axis}, such as {listed}.")
        return self

    def apply(self, audio: Audio, sample_rate: int, seed: int, clip_id: str) -> list[Audio]:
        """The corrupted clip at each level."""
        sample_rate = check_rate(sample_rate)
        if not self.is_chain:
            return self.steps[0].run(audio, sample_rate, self.levels, seeds.generator(seed, clip_id, self.name))
        for position, step in enumerate(self.steps):
            assert step.level is not None
            [audio] = step.run(
                audio, sample_rate, [step.level], seeds.generator(seed, clip_id, self.name, str(position))
            )
        return [audio]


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
    if others or list(levels or [DEFAULT]) != [DEFAULT]:
        raise SpoofgaugeError("a chain has no levels or settings of its own. Give them in its steps.")
    if not isinstance(links, list | tuple) or not links:
        raise SpoofgaugeError('chain must be a list of steps, such as ["opus:16", "mp3:32"].')
    steps: list[Step] = []
    for link in links:
        part = parse_step(link)
        steps += part.steps if part.is_chain else [replace(part.steps[0], level=part.levels[0])]
    return Recipe(name, "chain", (DEFAULT,), tuple(steps))


def parse_step(step: object) -> Recipe:
    """One corruption at one level: "mp3:16", "smooth:6,window=box", ("mp3", 16), {mp3: 16} or {use: mp3, level: 16}."""
    if isinstance(step, Mapping):
        settings = dict(step)
        if len(settings) == 1 and not settings.keys() & {"use", OWN}:
            name, level = settings.popitem()
        else:
            name, level = settings.get("use", settings.get(OWN)), settings.pop("level", None)
            name = name_of(name) if callable(name) else name
    elif isinstance(step, tuple) and len(step) == 2:
        (name, level), settings = step, {}
    else:
        head, *pairs = str(step).split(",")
        name, _, level = (part.strip() for part in head.partition(":"))
        if not all("=" in pair for pair in pairs):
            raise SpoofgaugeError(f"cannot read '{step}'. Write one level, as in mp3:16 or smooth:6,window=box.")
        settings = {option.strip(): value for option, value in (pair.split("=", 1) for pair in pairs)}
    return make_recipe(str(name), None if level in (None, "") else [level], settings).only_level()


def make_recipes(given: object) -> list[Recipe]:
    """The `corruptions` block of params.yaml: names, each with levels, settings or nothing."""
    if not isinstance(given, Mapping):
        raise SpoofgaugeError("write one corruption a line, with its levels, as in `mp3: [8, 16]`.")
    recipes = []
    for name, value in given.items():
        settings = dict(value) if isinstance(value, Mapping) else {OWN if callable(value) else "levels": value}
        levels = settings.pop("levels", None)
        if isinstance(levels, Iterable) and not isinstance(levels, str):
            levels = list(levels)
        elif levels is not None:
            levels = re.split(r"\s*;\s*|,?\s+", str(levels).strip())
        recipes.append(make_recipe(str(name), levels, settings))
    names = [CLEAN, *(recipe.condition(level).lower() for recipe in recipes for level in recipe.levels)]
    for listed in (names, [recipe.name for recipe in recipes]):
        if repeated := [name for name in listed if listed.count(name) > 1]:
            raise SpoofgaugeError(f"'{repeated[0]}' is given twice. Keep one, or rename it.")
    return recipes
