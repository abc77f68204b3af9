"""ViSQOL v3 (Chinen et al., 2020) in speech mode, with the scaled exponential mapping.

The steps: align the degraded clip and match its level; take gammatone spectrograms of both; cut the reference into
patches that hold speech; find each patch's best match, in order; align each pair again by waveform; and map the mean
similarity to a listening score. Where Google's implementation has a quirk that moves the score, it is kept.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample, rescale, rms
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.quality.visqol.alignment import Aligner
from spoofgauge.quality.visqol.gammatone import FilterBank, filter_bank
from spoofgauge.quality.visqol.overlap import Match, shares_only_a_part
from spoofgauge.quality.visqol.similarity import PATCH_FRAMES, above_floor, match_patches, similarity

FIRST_PATCH_FRAME = PATCH_FRAMES // 2 - 1
SPEECH_RMS = 5000 / 32_768  # of a clip scaled to a highest sample of 1
HANGOVER_FRAMES = 2
MAPPING_OFFSET, MAPPING_RATE, MAPPING_ORIGIN, MAPPING_SCALE = -262.847869, 0.0154302525, -361.063949, 1.245063


@overload
def visqol(reference: Audio, degraded: Audio, sample_rate: int = ...) -> float: ...
@overload
def visqol(reference: Audio, degraded: Sequence[Audio], sample_rate: int = ...) -> NDArray[np.float64]: ...
def visqol(reference: Audio, degraded: Any, sample_rate: int = SAMPLE_RATE) -> float | NDArray[np.float64]:
    """The quality of `degraded`, from 1 to 5. A list of clips gives an array, and shares the work on the reference.

    The score is NaN where none exists: for a clip that is silent, or shorter than 0.64 s. So it is where one clip
    is the other with much sound added or cut away, of which ViSQOL would judge only the part that they share.
    """
    if not 8000 <= sample_rate <= 192_000:
        raise SpoofgaugeError(f"ViSQOL cannot use a sample rate of {sample_rate} Hz. Resample both clips to 16 kHz.")
    prepared = _Reference(as_audio(reference, "the reference"), filter_bank(sample_rate), wants_whole=True)
    if len(degraded) and np.ndim(degraded[0]) == 0:
        return prepared.score(as_audio(degraded, "the degraded clip"))
    return np.array([prepared.score(as_audio(clip, f"degraded clip {n}")) for n, clip in enumerate(degraded)])


def speech_visqol(clean: Audio, degraded: Sequence[Audio], sample_rate: int) -> NDArray[np.float64]:
    """A study's score for each version of a clip. It is taken at 16 kHz, the rate that speech mode was fitted at.

    A corruption that changes the length does so on purpose, so every version gets ViSQOL's own score.
    """
    prepared = _Reference(resample(clean, sample_rate, SAMPLE_RATE), filter_bank(SAMPLE_RATE), wants_whole=False)
    return np.array([prepared.score(resample(clip, sample_rate, SAMPLE_RATE)) for clip in degraded])


@dataclass
class _Excerpt:
    """A stretch of audio, and its frames in the whole clip's spectrogram if it starts on one of them."""

    audio: Audio
    spectrogram: NDArray[np.float64] | None

    def cut(self, start: int, samples: int, bank: FilterBank) -> "_Excerpt":
        on_grid = self.spectrogram is not None and start % bank.hop == 0
        known = self.spectrogram[:, start // bank.hop :][:, : bank.frames(samples)] if on_grid else None  # type: ignore[index]
        return _Excerpt(self.audio[start : start + samples], known)


class _Reference:
    def __init__(self, audio: Audio, bank: FilterBank, wants_whole: bool) -> None:
        self.wants_whole = wants_whole
        self.bank, self.audio, self.rms = bank, audio, rms(audio)
        self.starts = _speech_patches(audio, bank)
        if len(self.starts):
            [self.spectrogram] = bank.spectrograms([audio])
            self.aligner = Aligner(audio[None])
            self.patches = [self._patch(audio, self.spectrogram, start) for start in self.starts]
            self.patch_aligner = Aligner(self._stacked(self.patches))

    def score(self, degraded: Audio) -> float:
        if not len(self.starts) or not degraded.any():
            return math.nan
        given = degraded
        lag = int(self.aligner.lags(degraded[None])[0])
        degraded = np.pad(degraded, (lag, 0)) if lag > 0 else degraded[-lag:]
        if len(degraded) <= self.bank.size:
            return math.nan
        level = rms(degraded)
        degraded = rescale(degraded, level, self.rms)
        [spectrogram] = self.bank.spectrograms([degraded])
        starts = self.starts[self.starts - PATCH_FRAMES // 2 <= spectrogram.shape[1]]
        places, coarse = match_patches(*above_floor(self.spectrogram, spectrogram), starts)
        matches = [self._patch(degraded, spectrogram, max(place, 0)) for place in places]
        fine = np.where(places >= 0, self._realigned(matches), 0)
        if self.wants_whole:
            pairs = zip(self.patches, matches, starts - places, np.maximum(coarse, fine), places, strict=False)
            found = [Match(one.audio, other.audio, *rest) for one, other, *rest, place in pairs if place >= 0]
            if shares_only_a_part(self.audio, rescale(given, level, self.rms), found):
                return math.nan
        mapped = MAPPING_OFFSET + math.exp(MAPPING_RATE * (np.maximum(coarse, fine).mean() - MAPPING_ORIGIN))
        return min(max(MAPPING_SCALE * mapped, 1.0), 5.0)

    def _patch(self, audio: Audio, spectrogram: NDArray[np.float64], frame: int) -> _Excerpt:
        # Through seconds and back, as Google does: rounding sometimes moves an end by one sample.
        frame_s = self.bank.hop / self.bank.rate
        start, end = (self.bank.rate * (frame * frame_s + length_s) for length_s in (0, frame_s * PATCH_FRAMES))
        excerpt = _Excerpt(audio, spectrogram).cut(int(start), min(int(end), len(audio) - 1) - int(start), self.bank)
        missing = int(end - len(audio))
        # What lies past the clip's end becomes silence before the patch, not after it.
        return _Excerpt(np.pad(excerpt.audio, (missing, 0)), None) if missing > 0 else excerpt

    def _stacked(self, patches: list[_Excerpt]) -> Audio:
        rows = np.zeros((len(patches), PATCH_FRAMES * self.bank.hop), np.float32)
        for row, patch in zip(rows, patches, strict=True):
            row[: len(patch.audio)] = patch.audio[: len(row)]
        return rows

    def _realigned(self, matches: list[_Excerpt]) -> NDArray[np.float64]:
        """Each pair's similarity once its waveforms are aligned, or 0 where too little overlaps."""
        sides: list[_Excerpt] = []
        for patch, match, lag in zip(
            self.patches, matches, self.patch_aligner.lags(self._stacked(matches)), strict=False
        ):
            start = max(int(lag), 0)
            overlap = min(len(patch.audio) - start, len(match.audio) + min(int(lag), 0))
            sides += [patch.cut(start, overlap, self.bank), match.cut(start - int(lag), overlap, self.bank)]
        fresh = iter(self.bank.spectrograms([side.audio for side in sides if side.spectrogram is None]))
        images = [next(fresh) if side.spectrogram is None else np.ascontiguousarray(side.spectrogram) for side in sides]
        pairs = zip(images[::2], images[1::2], strict=True)
        return np.array([similarity(*above_floor(one, other)) if one.size else 0.0 for one, other in pairs])


def _speech_patches(audio: Audio, bank: FilterBank) -> NDArray[np.int64]:
    """The first frame of each patch that holds speech."""
    patches = max(bank.frames(len(audio)) - FIRST_PATCH_FRAME, 0) // PATCH_FRAMES
    if not patches or not audio.any():
        return np.empty(0, np.int64)
    # The offset is in samples, though it counts frames: so it is in Google's implementation.
    chunks = audio[FIRST_PATCH_FRAME:][: patches * PATCH_FRAMES * bank.hop].reshape(-1, bank.hop)
    loud = np.square(rescale(chunks, abs(float(audio.max())), 1).clip(-1, 1)).mean(axis=1) >= SPEECH_RMS**2
    active = np.convolve(loud, np.ones(HANGOVER_FRAMES + 1))[: len(loud)] > 0
    active[:HANGOVER_FRAMES] = True
    return FIRST_PATCH_FRAME + PATCH_FRAMES * np.flatnonzero(active.reshape(patches, -1).any(axis=1))
