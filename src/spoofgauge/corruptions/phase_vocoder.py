"""Time stretching and pitch shifting by a phase vocoder.

Phases are kept as unit complex numbers, so that advancing them is a product and needs no trigonometry.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, fit_length, resample
from spoofgauge.jit import kernel

FFT_SIZE = 2048
HOP = 512
WINDOW = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)


def time_stretch(audio: Audio, speeds: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return map(_Analysis(audio).stretch, speeds)


def pitch_shift(audio: Audio, semitones: Sequence[float], rng: Generator) -> Iterator[Audio]:
    analysis = _Analysis(audio)
    for shift in semitones:
        ratio = 2 ** (shift / 12)
        yield fit_length(resample(analysis.stretch(1 / ratio), SAMPLE_RATE * ratio, SAMPLE_RATE), len(audio))


class _Analysis:
    """The part of the work that all speeds share."""

    def __init__(self, audio: Audio) -> None:
        self.samples = len(audio)
        frames = sliding_window_view(np.pad(audio, FFT_SIZE // 2), FFT_SIZE)[::HOP]
        self.frames = len(frames)
        # Two silent frames follow, for interpolation past the last one.
        self.magnitude, self.phase = _polar(np.pad(fft.rfft(frames * WINDOW), ((0, 2), (0, 0))))

    def stretch(self, speed: float) -> Audio:
        spectra = _advance(self.magnitude, self.phase, np.arange(0, self.frames, speed, dtype=np.float64))
        stretched = _overlap_add(fft.irfft(spectra, overwrite_x=True), WINDOW)[FFT_SIZE // 2 :]
        return fit_length(stretched, max(1, round(self.samples / speed)))


@kernel
def _polar(spectra: NDArray[np.complex64]) -> tuple[Audio, Audio]:
    """Magnitudes (frame, bin), and phases as cosine and sine (frame, 2, bin)."""
    frames, bins = spectra.shape
    magnitude = np.empty((frames, bins), np.float32)
    phase = np.empty((frames, 2, bins), np.float32)
    for frame in range(frames):
        for index in range(bins):
            real, imaginary = np.float64(spectra[frame, index].real), np.float64(spectra[frame, index].imag)
            size = np.sqrt(real * real + imaginary * imaginary)
            magnitude[frame, index] = size
            phase[frame, 0, index] = real / size if size > 0 else 1.0
            phase[frame, 1, index] = imaginary / size if size > 0 else 0.0
    return magnitude, phase


@kernel
def _advance(magnitude: Audio, phase: Audio, positions: NDArray[np.float64]) -> NDArray[np.complex64]:
    """A spectrum for each fractional frame position: magnitudes interpolated, phases turned on as in the input."""
    bins = magnitude.shape[1]
    parts = np.empty((len(positions), 2 * bins), np.float32)
    cosine, sine = phase[0, 0].copy(), phase[0, 1].copy()
    for step in range(len(positions)):
        frame = int(positions[step])
        weight = np.float32(positions[step] - frame)
        size_now, size_next, now, following = magnitude[frame], magnitude[frame + 1], phase[frame], phase[frame + 1]
        row = parts[step]
        for index in range(bins):
            size = size_now[index] + weight * (size_next[index] - size_now[index])
            row[2 * index], row[2 * index + 1] = size * cosine[index], size * sine[index]
        for index in range(bins):
            turn_cosine = following[0, index] * now[0, index] + following[1, index] * now[1, index]
            turn_sine = following[1, index] * now[0, index] - following[0, index] * now[1, index]
            old_cosine, old_sine = cosine[index], sine[index]
            cosine[index] = old_cosine * turn_cosine - old_sine * turn_sine
            sine[index] = old_cosine * turn_sine + old_sine * turn_cosine
    return parts.view(np.complex64)


@kernel
def _overlap_add(frames: Audio, window: Audio) -> Audio:
    total = np.zeros((len(frames) - 1) * HOP + FFT_SIZE, np.float32)
    weight = np.zeros_like(total)
    for position in range(len(frames)):
        frame, total_here, weight_here = frames[position], total[position * HOP :], weight[position * HOP :]
        for index in range(FFT_SIZE):
            total_here[index] += frame[index] * window[index]
            weight_here[index] += window[index] * window[index]
    for index in range(len(total)):
        # The floor keeps the window's last few samples, where it is all but zero, from becoming a click.
        total[index] /= max(weight[index], np.float32(1e-2))
    return total
