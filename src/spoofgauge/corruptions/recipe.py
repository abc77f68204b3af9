"""A corruption as a user asked for it: checked levels and options, or a chain of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from spoofgauge import libraries, seeds
from spoofgauge.audio.samples import Audio, as_audio, check_rate
from spoofgauge.corruptions import pinned
from spoofgauge.corruptions.catalogue import CORRUPTIONS, Corruption
from spoofgauge.corruptions.levels import DEFAULT, Level, in_name, label
from spoofgauge.corruptions.notation import OWN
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
