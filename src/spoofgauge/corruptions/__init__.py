"""Corruptions: pure functions of a clip, its sample rate, its levels and a random generator.

Each takes all the levels at once and yields a clip for each, so that they can share work. What it yields
for a level never depends on the other levels.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spoofgauge import seeds
from spoofgauge.audio.samples import SAMPLE_RATE, as_audio
from spoofgauge.corruptions import arrays
from spoofgauge.corruptions.levels import Level
from spoofgauge.corruptions.own import name_of
from spoofgauge.corruptions.parsing import make_recipe, parse_step
from spoofgauge.corruptions.recipe import OWN, Recipe, require
from spoofgauge.errors import SpoofgaugeError

Choice = str | Callable[..., Any] | Sequence[object]


def corrupt(
    audio: Any,
    name: Choice,
    level: Level | None = None,
    *,
    sample_rate: int = SAMPLE_RATE,
    seed: int = 0,
    clip_id: str | None = None,
    **options: object,
) -> Any:
    """Apply a corruption, a chain, a function of your own, or a list of steps such as ["reverb:0.4", "mp3:16"].

    `audio` is one mono clip, and comes back as a float32 array or as a tensor like it. `level` may be left out where
    there is only one. Randomness comes from `seed` and the clip's samples, or from `clip_id` in their place: with
    a run's seed and a clip's id, the result is that run's audio before it is rounded to 16 bits.
    """
    samples = arrays.to_numpy(audio)
    is_mono = samples.size in samples.shape
    clip = as_audio(samples.reshape(-1) if is_mono else samples)
    recipes = _recipes(name, level, options)
    require(recipes)
    for position, recipe in enumerate(recipes):
        # A step that is repeated must not repeat its noise.
        drawn_by = seeds.name_of_samples(clip) if clip_id is None else f"{clip_id}{position or ''}"
        [clip] = recipe.apply(clip, sample_rate, seed, drawn_by)
    shaped = np.moveaxis(np.array(clip, ndmin=samples.ndim), -1, np.argmax(samples.shape))
    return arrays.like(audio, shaped) if arrays.is_tensor(audio) else shaped


def _recipes(name: Choice, level: Level | None, options: dict[str, object]) -> list[Recipe]:
    if callable(name):
        name, options = name_of(name), options | {OWN: name}
    if isinstance(name, str) and (level is not None or options or ":" not in name):
        return [make_recipe(name, None if level is None else [level], options).only_level()]
    steps = name if isinstance(name, list | tuple) else [name]
    if level is not None or options or not steps:
        raise SpoofgaugeError('give one or more steps, each with its own level and settings: ["reverb:0.4", "mp3:16"].')
    return [step.only_level() if isinstance(step, Recipe) else parse_step(step) for step in steps]
