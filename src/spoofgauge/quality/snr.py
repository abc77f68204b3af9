"""Signal-to-noise ratio and change of level, against the clean clip."""

import math

from spoofgauge.audio.samples import Audio, rms, without_offset


def snr_db(reference: Audio, degraded: Audio) -> float:
    """NaN where it is undefined: for clips of different lengths, a silent reference or no difference.

    A DC offset cannot be heard, so it is neither signal nor noise.
    """
    if len(reference) != len(degraded):
        return math.nan
    signal, noise = rms(without_offset(reference)), rms(without_offset(degraded - reference))
    return 20 * math.log10(signal / noise) if signal and noise else math.nan


def gain_db(reference: Audio, degraded: Audio) -> float:
    before, after = rms(reference), rms(degraded)
    return 20 * math.log10(after / before) if before and after else math.nan
