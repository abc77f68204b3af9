"""Time stretching and pitch shifting by a phase vocoder.

Phases are kept as unit complex numbers, so that advancing them is a product and needs no trigonometry.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from spoofgauge.audio.samples import Audio, fit_length, resample
from spoofgauge.jit import kernel

HOP_S = 0.032
HOPS_PER_FRAME = 4


def time_stretch(audio: Audio, sample_rate: int, speeds: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return map(_Analysis(audio, sample_rate).stretch, speeds)


def pitch_shift(audio: Audio, sample_rate: int, semitones: Sequence[float], rng: Generator) -> Iterator[Audio]:
    analysis = _Analysis(audio, sample_rate)
    for shift in semitones:
        ratio = 2 ** (shift / 12)
        yield fit_length(resample(analysis.stretch(1 / ratio), sample_rate * ratio, sample_rate), len(audio))


class _Analysis:
    """The part of the work that all speeds share."""

    def __init__(self, audio: Audio, sample_rate: int) -> None:
        hop = fft.next_fast_len(round(HOP_S * sample_rate), real=True)
        size = HOPS_PER_FRAME * hop
        self.window = np.hanning(size + 1)[:-1].astype(np.float32)
        self.samples = len(audio)
        frames = sliding_window_view(np.pad(audio, size // 2), size)[::hop]
        self.frames = len(frames)
        # Two silent frames follow, for interpolation past the last one.
        self.magnitude, self.phase = _polar(np.pad(fft.rfft(frames * self.window), ((0, 2), (0, 0))))

    def stretch(self, speed: float) -> Audio:
        spectra = _advance(self.magnitude, self.phase, np.arange(0, self.frames, speed, dtype=np.float64))
        stretched = _overlap_add(fft.irfft(spectra, overwrite_x=True), self.window)[len(self.window) // 2 :]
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
    hop = len(window) // HOPS_PER_FRAME
    total = np.zeros((len(frames) - 1) * hop + len(window), np.float32)
    weight = np.zeros_like(total)
    for position in range(len(frames)):
        frame, total_here, weight_here = frames[position], total[position * hop :], weight[position * hop :]
        for index in range(len(window)):
            total_here[index] += frame[index] * window[index]
            weight_here[index] += window[index] * window[index]
    for index in range(len(total)):
        # The floor keeps the window's last few samples, where it is all but zero, from becoming a click.
        total[index] /= max(weight[index], np.float32(1e-2))
    return total
