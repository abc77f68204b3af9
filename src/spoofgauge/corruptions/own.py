"""A corruption that the user wrote: function(audio, level, rng, **settings) -> audio."""

import copy
from collections.abc import Iterator, Sequence
from functools import cache

from numpy.random import Generator

from spoofgauge import plugins
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.levels import Level
from spoofgauge.errors import SpoofgaugeError

_load = cache(plugins.load_function)


def apply(audio: Audio, levels: Sequence[Level], rng: Generator, python: str, **settings: object) -> Iterator[Audio]:
    function = _load(python)
    settings.pop("files", None)
    for level in levels:
        given = int(level) if isinstance(level, float) and level.is_integer() else level
        try:
            # Copies, so that a function that works in place cannot reach the next level.
            result = function(audio.copy(), given, copy.deepcopy(rng), **settings)
        except Exception as error:
            raise SpoofgaugeError(f"{python} failed: {plugins.describe(error)}. Fix it and run again.") from error
        yield result
