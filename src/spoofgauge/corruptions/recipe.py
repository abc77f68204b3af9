"""A corruption as a user asked for it: checked levels and options, or a chain of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from spoofgauge import libraries, plugins, seeds
from spoofgauge.audio.samples import Audio, as_audio, check_rate
from spoofgauge.corruptions import pinned
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS, FAMILIES, Corruption
from spoofgauge.corruptions.levels import DEFAULT, Level, OneOf, in_name, label, parse
from spoofgauge.corruptions.notation import OWN, levels_and_settings, read_step
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.storage.files import safe_name

CLEAN = "clean"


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

    def require(self) -> None:
        """Fetch its pinned files, or say how to install what is missing."""
        try:
            libraries.require(self.entry.libraries)
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"{self.corruption}: {error}") from None
        for file in self.entry.pinned_files:
            pinned.content_of(file)

    def run(self, audio: Audio, sample_rate: int, levels: Sequence[Level], rng: object) -> list[Audio]:
        self.require()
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
        return len(self.steps) > 1 or self.steps[0].level is not None

    @property
    def swept(self) -> Step | None:
        """The step that the levels are for. A chain may have none."""
        return next((step for step in self.steps if step.level is None), None)

    @property
    def is_neural(self) -> bool:
        return any(step.entry.weights for step in self.steps)

    @property
    def uses_own_files(self) -> bool:
        """The user's code, recordings or weights, which can change under the same settings."""
        return any(
            step.corruption == OWN or {step.entry.folder_option, "weights"} & step.options.keys() for step in self.steps
        )

    @property
    def keeps_waveform(self) -> bool:
        return all(step.entry.keeps_waveform for step in self.steps)

    @property
    def axis(self) -> str:
        return self.swept.entry.axis if self.swept else "chain"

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
        return safe_name(self.name) + ("" if level == DEFAULT else f"_{in_name(level)}")

    def mildest_first(self) -> list[Level]:
        if self.swept is None or self.swept.corruption == OWN:
            return list(self.levels)
        return sorted(self.levels, key=self.swept.entry.severity)

    def only_level(self) -> "Recipe":
        if len(self.levels) > 1:
            listed = ", ".join(map(label, self.levels))
            raise SpoofgaugeError(f"{self.name} needs a level: {self.axis}, such as {listed}.")
        return self

    def apply(self, audio: Audio, sample_rate: int, seed: int, clip_id: str) -> list[Audio]:
        """The corrupted clip at each level."""
        sample_rate = check_rate(sample_rate)
        clips = [audio]
        for position, step in enumerate(self.steps):
            names = (clip_id, self.name, str(position)) if self.is_chain else (clip_id, self.name)
            levels = self.levels if step.level is None else [step.level]
            clips = [
                made for clip in clips for made in step.run(clip, sample_rate, levels, seeds.generator(seed, *names))
            ]
        return clips


def require(recipes: Iterable[Recipe]) -> None:
    """Before any work: name all that is missing at once."""
    faults = []
    for step in (step for recipe in recipes for step in recipe.steps):
        try:
            step.require()
        except SpoofgaugeError as error:
            faults.append(str(error))
    if faults:
        raise SpoofgaugeError("\n".join(dict.fromkeys(faults)))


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
