"""A corruption that the user wrote: function(audio, level, rng, **settings) -> audio."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from functools import cache

from numpy.random import Generator

from spoofgauge import plugins
from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.corruptions.levels import Level
from spoofgauge.errors import SpoofgaugeError

_load = cache(plugins.load_function)


def apply(
    audio: Audio, sample_rate: int, levels: Sequence[Level], rng: Generator, python: str, **settings: object
) -> Iterator[Audio]:
    function = _load(python)
    settings.pop("files", None)
    if "sample_rate" in inspect.signature(function).parameters and "sample_rate" not in settings:
        settings["sample_rate"] = sample_rate
    elif sample_rate != SAMPLE_RATE:
        raise SpoofgaugeError(
            f"{python} is written for 16 kHz, and this audio is at {sample_rate} Hz. "
            "Give the function an argument `sample_rate`, which spoofgauge fills in."
        )
    for level in levels:
        given = int(level) if isinstance(level, float) and level.is_integer() else level
        try:
            # Copies, so that a function that works in place cannot reach the next level.
            result = function(audio.copy(), given, copy.deepcopy(rng), **settings)
        except Exception as error:
            raise SpoofgaugeError(f"{python} failed: {plugins.describe(error)}. Fix it and run again.") from error
        yield result
