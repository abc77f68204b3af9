"""16-bit samples."""

import io
import math

import numpy as np
import soundfile
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, peak

FULL_SCALE = 32_768
FAINTEST_PEAK = 2**-7  # under it, 16 bits would leave a clip fewer than 9


def to_pcm16(audio: Audio) -> tuple[NDArray[np.int16], float]:
    """16-bit samples, and the gain (at most 1) that kept them from overflowing."""
    overflow = max(float(audio.max()) * FULL_SCALE / (FULL_SCALE - 1), -float(audio.min()))
    gain = 1 / overflow if overflow > 1 else 1.0
    return np.rint(audio * np.float32(gain * FULL_SCALE)).astype(np.int16), gain


def to_stored_pcm16(audio: Audio) -> tuple[NDArray[np.int16], float]:
    """The same, but a faint clip is first raised by a power of two, so that rounding does not silence it."""
    highest = peak(audio)
    raised = 2.0 ** -math.ceil(math.log2(2 * highest)) if 1e-30 < highest < FAINTEST_PEAK else 1.0
    pcm, gain = to_pcm16(audio * np.float32(raised))
    return pcm, gain * raised


def as_stored(audio: Audio) -> Audio:
    """The clip as it comes back from a shard: at its own level, and rounded to 16 bits."""
    return from_pcm16(*to_stored_pcm16(audio))


def from_pcm16(pcm: NDArray[np.int16], gain: float = 1.0) -> Audio:
    return np.multiply(pcm, np.float32(1 / (gain * FULL_SCALE)), dtype=np.float32)


def encode_pcm16(pcm: NDArray[np.int16], container: str = "FLAC", rate: int = SAMPLE_RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm, rate, format=container, subtype="PCM_16")
    return buffer.getvalue()
