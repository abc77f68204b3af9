"""Corruptions drawn at random, for training."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np

from spoofgauge import seeds
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, check_rate
from spoofgauge.corruptions import arrays
from spoofgauge.corruptions.parsing import make_recipes
from spoofgauge.corruptions.recipe import Recipe, require
from spoofgauge.errors import SpoofgaugeError

Samples = TypeVar("Samples")

MOST_CHANNELS = 8


class Augment:
    """With `probability`, give a clip one of `corruptions` at one of its levels, all equally likely.

        augment = Augment({"opus": [8, 16], "reverb": None}, probability=0.5)
        batch = augment(batch)

    `corruptions` is written as in params.yaml. Every call draws anew, also in a DataLoader's workers and in each
    epoch. The same program with the same `seed` draws the same again.
    """

    def __init__(
        self,
        corruptions: Mapping[str, Any] | Sequence[str],
        probability: float = 0.5,
        *,
        sample_rate: int = SAMPLE_RATE,
        seed: int = 0,
    ) -> None:
        is_names = isinstance(corruptions, list | tuple) and all(isinstance(name, str) for name in corruptions)
        self.recipes = make_recipes(dict.fromkeys(corruptions) if is_names else corruptions)
        if not self.recipes:
            raise SpoofgaugeError("Augment has no corruptions. Name at least one, as in {'mp3': [16, 32]}.")
        require(self.recipes)
        if not 0 <= probability <= 1:
            raise SpoofgaugeError(f"probability must be a number from 0 to 1, not {probability!r}.")
        self.probability = probability
        self.sample_rate = check_rate(sample_rate)
        self.seed = seed
        self._home_process = os.getpid()
        self._copies = 0
        self._clips_seen = 0
        _LIVE.add(self)

    def __call__(self, audio: Samples) -> Samples:
        """Augment an array or a tensor, into a new one of the same shape, dtype and device.

        Time is the last axis, and each row is a clip with a draw of its own. A clip that a corruption makes longer
        is cut, and one that it makes shorter is repeated.
        """
        samples = arrays.to_numpy(audio)
        if samples.ndim == 0 or (samples.ndim > 1 and samples.shape[-1] <= MOST_CHANNELS):
            raise SpoofgaugeError(f"time must be the last axis of the audio, whose shape is {samples.shape}.")
        augmented = np.empty(samples.shape, np.float32)
        for row in np.ndindex(samples.shape[:-1]):
            clip = as_audio(samples[row], f"clip {', '.join(map(str, row))} of the batch" if row else "the audio")
            name = self._next_name(clip)
            augmented[row] = np.resize(self.apply(self.draw(name), clip, name), len(clip))
        return arrays.like(audio, augmented)

    def draw(self, name: str) -> Recipe | None:
        """A corruption at one level, or none. It depends on the seed and `name` alone."""
        rng = seeds.generator(self.seed, name, "augment")
        if rng.random() >= self.probability:
            return None
        recipe = self.recipes[rng.integers(len(self.recipes))]
        return recipe.at([recipe.levels[rng.integers(len(recipe.levels))]])

    def apply(self, drawn: Recipe | None, clip: Audio, name: str) -> Audio:
        return drawn.apply(clip, self.sample_rate, self.seed, name)[0] if drawn else clip

    def _next_name(self, clip: Audio) -> str:
        # A loader's workers start each epoch from a copy of this object, and report nothing back. So the original
        # counts its copies, and each draws by its number. The samples tell apart the ranks of distributed training.
        copy = 0 if os.getpid() == self._home_process else self._copies
        self._clips_seen += 1
        return f"{copy} {self._clips_seen} {seeds.name_of_samples(clip)}"

    def __getstate__(self) -> dict[str, Any]:
        self._copies += 1
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _LIVE.add(self)

    def __repr__(self) -> str:
        levels = {recipe.name: list(recipe.levels) for recipe in self.recipes}
        return f"Augment({levels}, probability={self.probability}, sample_rate={self.sample_rate}, seed={self.seed})"


def _count_a_fork() -> None:
    for augment in list(_LIVE):
        augment._copies += 1


_LIVE: WeakSet[Augment] = WeakSet()
os.register_at_fork(before=_count_a_fork)
