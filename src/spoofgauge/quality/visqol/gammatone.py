"""ViSQOL's spectrogram: the RMS of 21 gammatone filters over Hann-windowed frames of 80 ms, in dB."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import Audio
from spoofgauge.jit import kernel

BANDS, LOWEST_HZ, HIGHEST_HZ = 21, 50, 8000
FRAME_S = 0.08
EAR_Q, LEAST_BANDWIDTH_HZ = 9.26449, 24.7  # Glasberg and Moore
ABSOLUTE_FLOOR_DB = -45
LANES = 64


class FilterBank:
    """Slaney's design: four second-order sections that share their poles and have one zero each."""

    def __init__(self, rate: int) -> None:
        self.rate, self.size = rate, round(rate * FRAME_S)
        self.hop = self.size // 4
        self._window = np.hanning(self.size).astype(np.float32)
        corner_hz = EAR_Q * LEAST_BANDWIDTH_HZ
        centres_hz = (
            np.geomspace(LOWEST_HZ + corner_hz, min(HIGHEST_HZ, rate / 2) + corner_hz, BANDS + 1)[:-1] - corner_hz
        )
        angle = 2 * np.pi * centres_hz[:, None] / rate
        radius = np.exp(-1.019 * 2 * np.pi * (centres_hz[:, None] / EAR_Q + LEAST_BANDWIDTH_HZ) / rate)
        tilts = np.array([1, -1, 1, -1]) * np.sqrt(3 + np.array([1, 1, -1, -1]) * 2**1.5)
        zeros = radius * (np.cos(angle) + tilts * np.sin(angle))
        first, second = 2 * radius * np.cos(angle), -(radius**2)
        delay = np.exp(-1j * angle)
        self._gains = np.abs((1 - zeros * delay) / (1 - first * delay - second * delay**2)).prod(axis=1, keepdims=True)
        self._coefficients = np.hstack([first, second, zeros]).astype(np.float32)

    def frames(self, samples: int) -> int:
        return 1 + (samples - self.size) // self.hop if samples > self.size else 0

    def spectrograms(self, clips: Sequence[Audio]) -> list[NDArray[np.float64]]:
        """Shape (bands, frames) for each clip. All their frames are filtered together."""
        if not clips:
            return []
        counts = [self.frames(len(clip)) for clip in clips]
        offsets = np.cumsum([0, *map(len, clips)])
        starts = np.concatenate([offset + self.hop * np.arange(n) for offset, n in zip(offsets, counts, strict=False)])
        energy = _energies(np.concatenate(clips), starts, self._window, self._coefficients)
        power = energy / (self.size * self._gains**2)
        # Ten times the logarithm of an amplitude, not twenty: ViSQOL's own scale.
        decibels = 5 * np.log10(np.maximum(power, 10 ** (ABSOLUTE_FLOOR_DB / 5)))
        return [np.ascontiguousarray(part) for part in np.split(decibels, np.cumsum(counts)[:-1], axis=1)]


filter_bank = cache(FilterBank)


@kernel
def _energies(audio: Audio, starts: NDArray[np.int64], window: Audio, coefficients: Audio) -> Audio:
    """Every frame is filtered from rest, so frames are independent and serve as the vector lanes."""
    size = len(window)
    energies = np.empty((BANDS, len(starts)), np.float32)
    block = np.zeros((size + 1) * LANES, np.float32)
    state = np.empty(9 * LANES, np.float32)
    for first in range(0, len(starts), LANES):
        lanes = min(LANES, len(starts) - first)
        for lane in range(lanes):
            frame = audio[starts[first + lane] :]
            for time in range(size):
                # The tiny offset keeps a filter that rings into silence clear of slow subnormal numbers.
                block[time * LANES + lane] = frame[time] * window[time] + np.float32(1e-12)
        for band in range(BANDS):
            _filter(block, size, coefficients[band], state)
            energies[band, first : first + lanes] = state[8 * LANES : 8 * LANES + lanes]
    return energies


@kernel
def _filter(block: Audio, size: int, coefficients: Audio, state: Audio) -> None:
    """`state` holds two delayed values for each section, then the output's energy, each for all lanes."""
    pole1, pole2, zeros = (
        coefficients[0],
        coefficients[1],
        (coefficients[2], coefficients[3], coefficients[4], coefficients[5]),
    )
    state[:] = 0
    for time in range(0, size, 2):
        inputs = block[time * LANES :]
        for lane in range(LANES):
            # Two samples a pass halve the loads and stores of the state.
            early, late = inputs[lane], inputs[LANES + lane]
            for section in range(4):
                last, before = state[2 * section * LANES + lane], state[(2 * section + 1) * LANES + lane]
                inner_early = early + pole1 * last + pole2 * before
                inner_late = late + pole1 * inner_early + pole2 * last
                early, late = inner_early - zeros[section] * last, inner_late - zeros[section] * inner_early
                state[2 * section * LANES + lane], state[(2 * section + 1) * LANES + lane] = inner_late, inner_early
            state[8 * LANES + lane] += early * early + late * late
