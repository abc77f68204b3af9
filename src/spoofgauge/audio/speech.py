"""Whether a clip holds anything like speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spoofgauge.audio.samples import Audio

_FRAME_S = 0.05
_BAND_EDGES_HZ = (150, 400, 700, 1100, 1600, 2400, 3800)  # what a telephone leaves, where speech has its formants
_SMOOTHED_FRAMES = 5  # a median over these hides clicks, and the edges of a beep
_FLOOR = 10 ** (-25 / 10)  # a band so far below the strongest may hold only its leakage
_CHANGE_DB = 6
_CHANGING_FRAMES = 3
_BLOCK_FRAMES = 4096


def holds_speech(audio: Audio, sample_rate: int) -> bool:
    """Speech keeps changing the shape of its spectrum, however quiet it is. Hiss, hum and a tone keep one shape.

    Music and other changing sounds count too.
    """
    power = _band_power(audio, sample_rate)
    if len(power) < _SMOOTHED_FRAMES:
        return False
    power = np.median(sliding_window_view(power, _SMOOTHED_FRAMES, axis=0), axis=2)
    level, top = power.max(axis=1), power.max()
    # Loud and faint frames are judged apart: a beep is unlike the hiss in its pauses, and a bang can dwarf speech.
    layers = ((level > top * _FLOOR ** (n + 1)) & (level <= top * _FLOOR**n) for n in range(2))
    return any(_changes_shape(power[layer]) for layer in layers if layer.any())


def _changes_shape(power: NDArray[np.float64]) -> bool:
    shape_db = 10 * np.log10(np.maximum(power / power.max(axis=1, keepdims=True), _FLOOR))
    change_db = np.ptp(shape_db - np.median(shape_db, axis=0), axis=1)
    return bool((change_db > _CHANGE_DB).sum() >= _CHANGING_FRAMES)


def _band_power(audio: Audio, sample_rate: int) -> NDArray[np.float64]:
    """A row for each frame. They overlap by half, and are taken in blocks to keep an hour's memory small."""
    size = round(_FRAME_S * sample_rate)
    edges = [round(hz * _FRAME_S) for hz in _BAND_EDGES_HZ if 2 * hz < sample_rate]
    if len(audio) < size:
        return np.empty((0, len(edges) - 1))
    frames, taper = sliding_window_view(audio, size)[:: size // 2], np.hanning(size)
    blocks = np.split(frames, range(_BLOCK_FRAMES, len(frames), _BLOCK_FRAMES))
    spectra = (np.abs(np.fft.rfft(block * taper)) ** 2 for block in blocks)
    return np.concatenate([np.add.reduceat(spectrum, edges, axis=1)[:, :-1] for spectrum in spectra])
