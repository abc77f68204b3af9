"""Give a clip the tone and dynamics of a real replayed recording.

This is the weight-free baseline of Steinmetz, Bryan and Reiss (2022). It adds no reverberation or noise.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyloudnorm
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from spoofgauge.audio.samples import Audio, peak, rescale
from spoofgauge.corruptions import recordings
from spoofgauge.corruptions.freshness import kept_until_changed
from spoofgauge.jit import kernel

WORKING_PEAK = 10 ** (-12 / 20)
STEP_HZ, BINS_PER_STEP = 15.625, 64  # the spectrum is taken finely, smoothed, and kept in steps
SMOOTHING_BINS = 1025
FILTER_S = 0.004
SPEECH_BAND_HZ = 8000
MOST_GAIN = 100  # where the clip has no energy, matching would only raise rounding noise
THRESHOLDS_DB = np.arange(-8.0, -81, -2)  # the first leaves a clip at the working peak as it is
RATIO, KNEE_DB, ATTACK_S, RELEASE_S = 3.0, 6.0, 0.001, 0.05
TOLERANCE_LU = 0.5


def replay_transfer(
    audio: Audio, sample_rate: int, levels: Sequence[str], rng: Generator, folder: str
) -> Iterator[Audio]:
    spectrum, loudness_lufs = _character(recordings.draw(folder, rng), sample_rate)
    toned = _to_working_peak(_match_tone(_to_working_peak(audio), sample_rate, spectrum))
    # The compressor lets onsets through, so past some threshold the clip gets quieter again at a fixed peak.
    tried = []
    for threshold_db in THRESHOLDS_DB:
        compressed = _to_working_peak(_compress(toned, sample_rate, threshold_db))
        tried.append((_loudness_lufs(compressed, sample_rate), threshold_db))
        if tried[-1][0] >= loudness_lufs - TOLERANCE_LU or tried[-1][0] < max(tried)[0] - TOLERANCE_LU:
            break
    loudest = _compress(toned, sample_rate, max(tried)[1])
    for _ in levels:
        yield rescale(loudest, peak(loudest), peak(audio))


@kept_until_changed(lambda path, sample_rate: [path], most=256)
def _character(path: Path, sample_rate: int) -> tuple[NDArray[np.float64], float]:
    reference = _to_working_peak(recordings.load_recording(path, sample_rate))
    return _smooth_spectrum(reference, sample_rate), _loudness_lufs(reference, sample_rate)


def _to_working_peak(audio: Audio) -> Audio:
    return rescale(audio, peak(audio), WORKING_PEAK)


def _smooth_spectrum(audio: Audio, sample_rate: int) -> NDArray[np.float64]:
    size = 2 * BINS_PER_STEP * round(sample_rate / 2 / STEP_HZ)
    frames = np.pad(audio, (0, -len(audio) % size)).reshape(-1, size)
    magnitude = np.abs(np.fft.rfft(frames)).mean(axis=0, dtype=np.float64)
    smooth = signal.savgol_filter(magnitude, SMOOTHING_BINS, 2)[::BINS_PER_STEP]
    return np.maximum(smooth, 1e-4 * smooth.max() + 1e-12)


def _match_tone(audio: Audio, sample_rate: int, spectrum: NDArray[np.float64]) -> Audio:
    gains = spectrum / _smooth_spectrum(audio, sample_rate)
    gains = np.minimum(gains / np.median(gains[: round(SPEECH_BAND_HZ / STEP_HZ) + 1]), MOST_GAIN)
    gains[-1] = 0
    taps = signal.firwin2(2 * round(FILTER_S / 2 * sample_rate) - 1, np.linspace(0, 1, len(gains)), gains)
    return signal.oaconvolve(audio, taps.astype(np.float32), mode="same")


def _loudness_lufs(audio: Audio, sample_rate: int) -> float:
    # BS.1770 needs more than one block of 400 ms.
    return float(pyloudnorm.Meter(sample_rate).integrated_loudness(np.resize(audio, max(len(audio), sample_rate))))


@kernel
def _compress(audio: Audio, sample_rate: int, threshold_db: float) -> Audio:
    attack, release = np.exp(-1 / (ATTACK_S * sample_rate)), np.exp(-1 / (RELEASE_S * sample_rate))
    result = np.empty_like(audio)
    reduction_db = 0.0
    for index in range(len(audio)):
        over_db = 20 * np.log10(abs(audio[index]) + 1e-9) - threshold_db
        in_knee_db = min(max(over_db + KNEE_DB / 2, 0.0), KNEE_DB)
        wanted_db = (1 - 1 / RATIO) * (in_knee_db**2 / (2 * KNEE_DB) + max(over_db - KNEE_DB / 2, 0.0))
        reduction_db = wanted_db + (attack if wanted_db > reduction_db else release) * (reduction_db - wanted_db)
        result[index] = audio[index] * np.exp(-reduction_db * np.log(10) / 20)
    return result
