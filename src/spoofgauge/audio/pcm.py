"""16-bit samples."""

import io

import numpy as np
import soundfile
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio

FULL_SCALE = 32_768


def to_pcm16(audio: Audio) -> tuple[NDArray[np.int16], float]:
    """16-bit samples, and the gain (at most 1) that kept them from overflowing."""
    overflow = max(float(audio.max()) * FULL_SCALE / (FULL_SCALE - 1), -float(audio.min()))
    gain = 1 / overflow if overflow > 1 else 1.0
    return np.rint(audio * np.float32(gain * FULL_SCALE)).astype(np.int16), gain


def from_pcm16(pcm: NDArray[np.int16], gain: float = 1.0) -> Audio:
    return np.multiply(pcm, np.float32(1 / (gain * FULL_SCALE)), dtype=np.float32)


def encode_pcm16(pcm: NDArray[np.int16], container: str = "FLAC", rate: int = SAMPLE_RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm, rate, format=container, subtype="PCM_16")
    return buffer.getvalue()
