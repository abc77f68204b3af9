"""The part of a clip that a detector hears."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spoofgauge import seeds
from spoofgauge.audio.samples import Audio, fit_length


@dataclass(frozen=True)
class Window:
    samples: int | None  # none: the whole clip
    crop: Literal["seeded", "start"] = "seeded"
    padding: Literal["repeat", "zeros"] = "repeat"

    def cut(self, audio: Audio, seed: int, clip_id: str) -> Audio:
        """One window. Its place is a fraction of the clip, so all conditions of a clip show the same words."""
        if self.samples is None:
            return audio
        if len(audio) < self.samples:
            return np.resize(audio, self.samples) if self.padding == "repeat" else fit_length(audio, self.samples)
        place = seeds.fraction(seed, clip_id, "window") if self.crop == "seeded" else 0
        return audio[int(place * (len(audio) - self.samples + 1)) :][: self.samples]

    def cover(self, audio: Audio) -> list[Audio]:
        """The fewest windows that cover the clip, evenly spaced."""
        if self.samples is None or len(audio) <= self.samples:
            return [self.cut(audio, 0, "")]
        starts = np.linspace(0, len(audio) - self.samples, -(-len(audio) // self.samples)).astype(int)
        return [audio[start : start + self.samples] for start in starts]
