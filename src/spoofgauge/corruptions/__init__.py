"""Corruptions: pure functions of a clip, its sample rate, its levels and a random generator.

Each takes all the levels at once and yields a clip for each, so that they can share work. What it yields
for a level never depends on the other levels.
"""

from numpy.typing import ArrayLike

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio
from spoofgauge.corruptions.levels import Level
from spoofgauge.corruptions.recipe import make_recipe


def corrupt(
    audio: ArrayLike,
    name: str,
    level: Level | None = None,
    *,
    sample_rate: int = SAMPLE_RATE,
    seed: int = 0,
    clip_id: str = "",
    **options: object,
) -> Audio:
    """Apply one corruption, or a built-in chain, to mono audio.

    `level` may be left out where there is only one. With a run's `seed` and a clip's id, the result
    is that run's audio before it is rounded to 16 bits.
    """
    recipe = make_recipe(name, None if level is None else [level], options)
    return recipe.only_level().apply(as_audio(audio), sample_rate, seed, clip_id)[0]
