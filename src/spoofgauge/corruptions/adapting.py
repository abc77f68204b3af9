"""Fit a clip to a codec or an enhancer that has its own sample rate, delay, frames and full scale."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import Audio, peak, resample
from spoofgauge.errors import SpoofgaugeError

HIGHEST_PEAK = 0.8  # integer decoders saturate, and coding noise overshoots the input
TAIL_S = 0.004  # keeps the clip's end clear of the resamplers' edges


def through(
    process: Callable[[Audio], Audio],
    audio: Audio,
    sample_rate: int,
    rate: int,
    delay_samples: int = 0,
    *,
    output_rate: int | None = None,
    highest_peak: float = HIGHEST_PEAK,
) -> Audio:
    """What `process`, which works at `rate`, makes of the clip: at the clip's own rate, length and timing."""
    output_rate = output_rate or rate
    spare = math.ceil(delay_samples * sample_rate / rate) + round(TAIL_S * sample_rate)
    padded = resample(np.pad(audio, (0, spare)), sample_rate, rate)
    gain = np.float32(highest_peak / max(peak(padded), highest_peak))
    processed = process(padded * gain)
    # What of the delay is no whole number of the clip's samples is cut before resampling, so that no lag is left.
    ratio = Fraction(sample_rate, output_rate)
    periods, rest = divmod(delay_samples, ratio.denominator)
    aligned = resample(processed[rest:], output_rate, sample_rate)[periods * ratio.numerator :]
    if len(aligned) < len(audio):
        raise SpoofgaugeError("the codec returned too few samples. Install its library again.")
    return aligned[: len(audio)] / gain


def in_frames(samples: NDArray[Any], frame_samples: int) -> NDArray[Any]:
    """A row for each frame. Zeros fill the last."""
    return np.pad(samples, (0, -len(samples) % frame_samples)).reshape(-1, frame_samples)
