"""Plain properties of a clean clip that a detector could use as a shortcut, where the classes differ by them."""

import math
from typing import NamedTuple

import numpy as np

from spoofgauge.audio.activity import leading_silence_s
from spoofgauge.audio.samples import Audio, rms

SILENCE_RMS = 1e-6
BAND_HZ = 50
# Fricatives stay within this of the strongest band. A resampler's stop band and the rounding to 16 bits lie below it.
BANDWIDTH_RANGE_DB = 60
BLOCK_FRAMES = 1024  # keeps an hour's spectrogram out of memory


class Traits(NamedTuple):
    duration_s: float
    leading_silence_s: float
    level_dbfs: float
    bandwidth_hz: float


def traits_of(audio: Audio, sample_rate: int) -> Traits:
    return Traits(
        duration_s=len(audio) / sample_rate,
        leading_silence_s=leading_silence_s(audio, sample_rate),
        level_dbfs=20 * math.log10(max(rms(audio), SILENCE_RMS)),
        bandwidth_hz=_bandwidth_hz(audio, sample_rate),
    )


def _bandwidth_hz(audio: Audio, sample_rate: int) -> float:
    """The highest frequency that the long-term spectrum reaches; 0 for silence."""
    size = sample_rate // BAND_HZ
    # A last, partial frame is dropped: the edge of its padding would fill the whole band.
    frames = np.resize(audio - audio.mean(), (max(len(audio) // size, 1), size))
    blocks = np.split(frames, range(BLOCK_FRAMES, len(frames), BLOCK_FRAMES))
    power = np.sum([np.square(np.abs(np.fft.rfft(block * np.blackman(size)))).sum(axis=0) for block in blocks], axis=0)
    bands = np.flatnonzero(power > power.max() * 10 ** (-BANDWIDTH_RANGE_DB / 10))
    return float(bands.max(initial=0) * sample_rate / size)
