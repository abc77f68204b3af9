"""A speech enhancer in front of a detector. It cleans each whole clip, before a window is cut."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import files
from pathlib import Path
from typing import Any

import numpy as np

from spoofgauge import plugins
from spoofgauge.audio.samples import Audio, as_audio
from spoofgauge.corruptions.own import name_of
from spoofgauge.corruptions.parsing import parse_step
from spoofgauge.corruptions.recipe import Recipe, Step, require
from spoofgauge.detectors.inputs import Input, code_input, requirements_input
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError, unknown

Enhance = Callable[[Audio, int], Audio]

BUILT_IN = {"gtcrn": "gtcrn", "webrtc": "webrtc:2"}  # as the corruptions that they are, where no level is given
UNKNOWN_COST = 0.05


@dataclass(frozen=True)
class Enhancer:
    given: str | Callable[..., Any]  # a name, file.py:function, or a function

    def __post_init__(self) -> None:
        if isinstance(self.given, str) and self._recipe is None:
            if ":" not in self.given and not self.given.endswith(".py"):
                raise SpoofgaugeError(f"{unknown('enhancer', self.given, BUILT_IN)} Or give file.py:function.")
            plugins.split_target(self.given)

    @property
    def name(self) -> str:
        return self.given if isinstance(self.given, str) else name_of(self.given)

    @property
    def cost(self) -> float:
        """Rough CPU seconds for a second of audio."""
        return self._recipe.cost if self._recipe else UNKNOWN_COST

    def inputs(self) -> list[Input]:
        if self._recipe:
            [step] = self._recipe.steps
            needed = requirements_input(step)
            # Without weights, the package is the enhancer, and the file that names its version stands for it.
            return [replace(needed, find=lambda: needed.find() or ([] if step.entry.pinned_files else _metadata(step)))]
        return [code_input(self.given)] if isinstance(self.given, str) else []

    def described(self) -> list[object]:
        """With the content of `inputs`, all that decides its output."""
        if self._recipe is None:
            return [self.name.rpartition(":")[2]]
        [step] = self._recipe.steps
        return [step.corruption, step.entry.revision, self._recipe.levels[0], step.options]

    def load(self) -> Enhance:
        if recipe := self._recipe:
            try:
                require([recipe])
            except SpoofgaugeError as error:
                raise DetectorAbsent(str(error)) from None
            return lambda audio, sample_rate: recipe.apply(audio, sample_rate, 0, "")[0]
        return self._checked(plugins.load_function(self.given) if isinstance(self.given, str) else self.given)

    @property
    def _recipe(self) -> Recipe | None:
        head, comma, settings = self.given.strip().lower().partition(",") if isinstance(self.given, str) else ("",) * 3
        return parse_step(BUILT_IN.get(head, head) + comma + settings) if head.partition(":")[0] in BUILT_IN else None

    def _checked(self, function: Callable[..., Any]) -> Enhance:
        takes_rate = "sample_rate" in inspect.signature(function).parameters

        def enhance(audio: Audio, sample_rate: int) -> Audio:
            try:
                # A copy, since other detectors hear the same array.
                result = np.asarray(function(audio.copy(), **{"sample_rate": sample_rate} if takes_rate else {}))
            except Exception as error:
                raise SpoofgaugeError(
                    f"the enhancer {self.name} failed: {plugins.describe(error)}. "
                    "It is called with `audio`, and with `sample_rate` if it has an argument of that name."
                ) from error
            cleaned = as_audio(result, f"the result of the enhancer {self.name}")
            if len(cleaned) != len(audio):
                raise SpoofgaugeError(
                    f"the enhancer {self.name} turned {len(audio):,} samples into {len(cleaned):,}. Make it keep a "
                    "clip's length and timing, so that the windows stay in place."
                )
            return cleaned

        return enhance


def _metadata(step: Step) -> list[Path]:
    return [
        Path(str(file.locate()))
        for name in step.entry.libraries
        for file in files(name) or ()
        if file.name == "METADATA"
    ]
