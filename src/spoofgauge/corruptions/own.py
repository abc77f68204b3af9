"""A corruption that the user wrote: function(audio, level, rng, **settings) -> audio."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from numpy.random import Generator

from spoofgauge import plugins
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio
from spoofgauge.corruptions.freshness import kept_until_changed, with_contents
from spoofgauge.corruptions.levels import Level
from spoofgauge.errors import SpoofgaugeError


def apply(
    audio: Audio,
    sample_rate: int,
    levels: Sequence[Level],
    rng: Generator,
    /,
    python: str | Callable[..., Any],
    files: Sequence[str] = (),
    **settings: object,
) -> Iterator[Audio]:
    function, name = (python, name_of(python)) if callable(python) else (_load(python, *map(str, files)), python)
    if "sample_rate" in inspect.signature(function).parameters and "sample_rate" not in settings:
        settings["sample_rate"] = sample_rate
    elif sample_rate != SAMPLE_RATE:
        raise SpoofgaugeError(
            f"{name} is written for 16 kHz, and this audio is at {sample_rate} Hz. "
            "Give the function an argument `sample_rate`, which spoofgauge fills in."
        )
    for level in levels:
        given = int(level) if isinstance(level, float) and level.is_integer() else level
        try:
            # Copies, so that a function that works in place cannot reach the next level.
            result = function(audio.copy(), given, copy.deepcopy(rng), **settings)
        except Exception as error:
            raise SpoofgaugeError(f"{name} failed: {plugins.describe(error)}. Fix it and run again.") from error
        yield as_audio(result, f"the result of {name}")


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _code(target: str) -> list[Path]:
    return plugins.with_local_imports(plugins.source_file(target))


def _inputs(target: str, *files: str) -> list[Path]:
    return _code(target) + [path for name in files for path in with_contents(Path(name).expanduser())]


_has_run: set[str] = set()


@kept_until_changed(_inputs, most=64)
def _load(target: str, *files: str) -> Callable[..., Any]:
    if target in _has_run:
        # Python would hand back the old modules.
        edited = set(map(str, _code(target)))
        for name, module in list(sys.modules.items()):
            if name != "__main__" and inspect.ismodule(module) and vars(module).get("__file__") in edited:
                del sys.modules[name]
    _has_run.add(target)
    return plugins.load_function(target)
