"""Give a clip the tone and dynamics of a real replayed recording.

This is the weight-free baseline of Steinmetz, Bryan and Reiss (2022). It adds no reverberation or noise.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyloudnorm
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, peak, rescale
from spoofgauge.corruptions import recordings
from spoofgauge.jit import kernel

WORKING_PEAK = 10 ** (-12 / 20)
FFT_SIZE = 65_536
SMOOTHING_BINS = 1025
TAPS = 63
MOST_GAIN = 100  # where the clip has no energy, matching would only raise rounding noise
THRESHOLDS_DB = np.arange(-8.0, -81, -2)  # the first leaves a clip at the working peak as it is
RATIO, KNEE_DB, ATTACK_S, RELEASE_S = 3.0, 6.0, 0.001, 0.05
TOLERANCE_LU = 0.5


def replay_transfer(audio: Audio, levels: Sequence[str], rng: Generator, folder: str) -> Iterator[Audio]:
    spectrum, loudness_lufs = _character(recordings.draw(folder, rng))
    toned = _to_working_peak(_match_tone(_to_working_peak(audio), spectrum))
    # The compressor lets onsets through, so past some threshold the clip gets quieter again at a fixed peak.
    tried = []
    for threshold_db in THRESHOLDS_DB:
        compressed = _to_working_peak(_compress(toned, threshold_db))
        tried.append((_loudness_lufs(compressed), threshold_db))
        if tried[-1][0] >= loudness_lufs - TOLERANCE_LU or tried[-1][0] < max(tried)[0] - TOLERANCE_LU:
            break
    loudest = _compress(toned, max(tried)[1])
    for _ in levels:
        yield rescale(loudest, peak(loudest), peak(audio))


@lru_cache(maxsize=256)
def _character(path: Path) -> tuple[NDArray[np.float64], float]:
    reference = _to_working_peak(recordings.load_recording(path))
    return _smooth_spectrum(reference), _loudness_lufs(reference)


def _to_working_peak(audio: Audio) -> Audio:
    return rescale(audio, peak(audio), WORKING_PEAK)


def _smooth_spectrum(audio: Audio) -> NDArray[np.float64]:
    frames = np.pad(audio, (0, -len(audio) % FFT_SIZE)).reshape(-1, FFT_SIZE)
    magnitude = np.abs(np.fft.rfft(frames)).mean(axis=0, dtype=np.float64)
    smooth = signal.savgol_filter(magnitude, SMOOTHING_BINS, 2)[::64]
    return np.maximum(smooth, 1e-4 * smooth.max() + 1e-12)


def _match_tone(audio: Audio, spectrum: NDArray[np.float64]) -> Audio:
    gains = spectrum / _smooth_spectrum(audio)
    gains = np.minimum(gains / np.median(gains), MOST_GAIN)
    gains[-1] = 0
    taps = signal.firwin2(TAPS, np.linspace(0, 1, len(gains)), gains)
    return signal.oaconvolve(audio, taps.astype(np.float32), mode="same")


def _loudness_lufs(audio: Audio) -> float:
    # BS.1770 needs more than one block of 400 ms.
    return float(pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(np.resize(audio, max(len(audio), SAMPLE_RATE))))


@kernel
def _compress(audio: Audio, threshold_db: float) -> Audio:
    attack, release = np.exp(-1 / (ATTACK_S * SAMPLE_RATE)), np.exp(-1 / (RELEASE_S * SAMPLE_RATE))
    result = np.empty_like(audio)
    reduction_db = 0.0
    for index in range(len(audio)):
        over_db = 20 * np.log10(abs(audio[index]) + 1e-9) - threshold_db
        in_knee_db = min(max(over_db + KNEE_DB / 2, 0.0), KNEE_DB)
        wanted_db = (1 - 1 / RATIO) * (in_knee_db**2 / (2 * KNEE_DB) + max(over_db - KNEE_DB / 2, 0.0))
        reduction_db = wanted_db + (attack if wanted_db > reduction_db else release) * (reduction_db - wanted_db)
        result[index] = audio[index] * np.exp(-reduction_db * np.log(10) / 20)
    return result
