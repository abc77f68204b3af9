"""Check, resample, fit and measure mono audio."""

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from spoofgauge.errors import SpoofgaugeError

Audio = NDArray[np.float32]

SAMPLE_RATE = 16_000
LOWEST_RATE, HIGHEST_RATE = 8000, 384_000
SLIGHT_OFFSET = 0.05  # of a clip's RMS: it adds 0.01 dB to the level


def as_audio(samples: ArrayLike, name: str = "the audio") -> Audio:
    """Check that `samples` is a usable mono clip, and return it as float32."""
    array = np.asarray(samples)
    if array.ndim != 1 or array.dtype.kind != "f":
        raise SpoofgaugeError(
            f"{name} must be a one-dimensional float array with full scale at 1, "
            f"not {array.dtype} of shape {array.shape}. load_audio gives such an array."
        )
    if array.size == 0:
        raise SpoofgaugeError(f"{name} holds no samples. Give a clip that is not empty.")
    if not np.isfinite(array).all():
        raise SpoofgaugeError(f"{name} holds NaN or infinite samples. Replace or repair it.")
    return np.ascontiguousarray(array, dtype=np.float32)


def resample(audio: Audio, from_rate: float, to_rate: float) -> Audio:
    return audio if from_rate == to_rate else soxr.resample(audio, from_rate, to_rate)


def check_rate(sample_rate: float) -> int:
    if (
        not (isinstance(sample_rate, int | float | np.number) and LOWEST_RATE <= sample_rate <= HIGHEST_RATE)
        or sample_rate % 1
    ):
        raise SpoofgaugeError(
            f"the sample rate must be a whole number of Hz from {LOWEST_RATE:,} to {HIGHEST_RATE:,}, "
            f"such as 44100, not {sample_rate!r}."
        )
    return int(sample_rate)


def fit_length(audio: Audio, samples: int) -> Audio:
    """Crop the end, or append zeros."""
    return audio[:samples] if len(audio) >= samples else np.pad(audio, (0, samples - len(audio)))


def rms(audio: Audio) -> float:
    return float(np.sqrt(np.mean(np.square(audio), dtype=np.float64)))


def without_offset(audio: Audio) -> Audio:
    """What can be heard of a clip. The slight mean that any audio has is no DC offset, and stays."""
    mean = audio.mean(dtype=np.float64)
    return audio - np.float32(mean) if abs(mean) > SLIGHT_OFFSET * rms(audio) else audio


def peak(audio: Audio) -> float:
    return float(np.abs(audio).max())


def rescale(audio: Audio, now: float, wanted: float) -> Audio:
    """Scale `audio`, whose level is `now`, to the level `wanted`. Silence stays silence."""
    return audio * np.float32(wanted / now) if now > 1e-20 else audio
