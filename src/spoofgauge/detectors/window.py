"""The parts of a clip that a detector hears."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spoofgauge import seeds
from spoofgauge.audio.activity import frame_samples, speech_frames
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, fit_length

LONGEST_UTTERANCE_S = 16  # a longer clip is a recording, and gets several windows

# Shares of the speech that the clip's best window holds.
_ENOUGH = 0.5  # the usual window stays
_NEARLY_ALL = 0.9  # the windows from which another is chosen
_STRAY = 0.15  # a recording's window with less holds a cough or a knock, and would only dilute the mean


@dataclass(frozen=True)
class Window:
    samples: int | None  # at `sample_rate`; none: the whole clip
    crop: Literal["seeded", "start"] = "seeded"
    padding: Literal["repeat", "zeros"] | None = "repeat"  # none: a shorter clip stays as it is
    sample_rate: int = SAMPLE_RATE

    def places(self, clean: Audio, sample_rate: int, seed: int, clip_id: str) -> tuple[float, ...]:
        """Where the windows start, as fractions of the room that a window has to move in.

        They are found on the clean clip, at any rate, so that all its conditions show the same words.
        """
        is_recording = len(clean) > LONGEST_UTTERANCE_S * sample_rate
        usual = 0.0 if is_recording else self.usual_place(seed, clip_id)
        if self.samples is None:
            return (0.0,)
        frame = frame_samples(sample_rate)
        width = max(1, round(self.samples * sample_rate / self.sample_rate / frame))
        room = len(clean) // frame - width
        if room <= 0:
            return (usual,)
        speech = speech_frames(clean, sample_rate)
        before = np.concatenate([[0], np.cumsum(speech)])
        held = before[width:] - before[:-width]  # by the window that starts at each frame
        best = held.max()
        if is_recording:
            starts = sorted({min(max(start, 0), room) for start in _tiles(speech, width)})
            least = _STRAY * held[starts].max()
            return tuple(start / room for start in starts if held[start] >= least)
        if held[round(usual * room)] >= _ENOUGH * best:
            return (usual,)
        good = np.flatnonzero(held >= _NEARLY_ALL * best)
        return (int(good[int(usual * len(good))]) / room,)

    def usual_place(self, seed: int, clip_id: str) -> float:
        """The place that `crop` gives, whatever the clip holds there."""
        return seeds.fraction(seed, clip_id, "window") if self.crop == "seeded" else 0.0

    def cut(self, audio: Audio, places: Iterable[float]) -> list[Audio]:
        """A window for each place, from audio at this window's rate. They are copies: a view keeps its clip alive."""
        return [self._at(audio, place) for place in places]

    def _at(self, audio: Audio, place: float) -> Audio:
        if self.samples is None or (self.padding is None and len(audio) < self.samples):
            return audio.copy()
        room = len(audio) - self.samples
        if room < 0:
            padded = np.resize(audio, self.samples) if self.padding == "repeat" else fit_length(audio, self.samples)
            return padded.copy()
        start = min(int(place * (room + 1)), room)
        return audio[start : start + self.samples].copy()


def _tiles(speech: NDArray[np.bool_], width: int) -> Iterator[int]:
    """The first frames of the fewest evenly spaced windows that cover each stretch. A short one lies in the middle."""
    for first, end in _stretches(speech, width):
        spare = end - first - width
        if spare <= 0:
            yield first + spare // 2
        else:
            yield from np.linspace(first, first + spare, -(-(end - first) // width)).round().astype(int).tolist()


def _stretches(speech: NDArray[np.bool_], width: int) -> list[tuple[int, int]]:
    """Runs of speech, joined across short pauses and wherever one window can hold both."""
    edges = np.flatnonzero(np.diff(speech, prepend=False, append=False)).tolist()
    stretches: list[tuple[int, int]] = []
    for first, end in zip(edges[::2], edges[1::2], strict=True):
        if stretches and (first - stretches[-1][1] <= width // 4 or end - stretches[-1][0] <= width):
            first = stretches.pop()[0]
        stretches.append((first, end))
    return stretches
