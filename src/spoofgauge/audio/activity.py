"""Where a clip is silent."""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio

FRAME_SAMPLES = SAMPLE_RATE // 100


def sounding_frames(audio: Audio, threshold_db: float = 35) -> NDArray[np.bool_]:
    """For each 10 ms, whether it is within `threshold_db` of the loudest. At least one always is."""
    frames = np.pad(audio, (0, -len(audio) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    energy = np.square(frames).sum(axis=1)
    return energy >= energy.max() * 10 ** (-threshold_db / 10)


def leading_silence_s(audio: Audio) -> float:
    return int(sounding_frames(audio).argmax()) * FRAME_SAMPLES / SAMPLE_RATE
