"""The lag at which two envelopes agree best, for a batch of pairs."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spoofgauge.audio.samples import Audio
from spoofgauge.jit import kernel


class Aligner:
    """Holds the references' side. Each row of an array is one clip."""

    def __init__(self, references: Audio) -> None:
        self._envelopes = _envelopes(references)
        self._spectra: dict[int, NDArray[np.complex64]] = {}

    def lags(self, degraded: Audio) -> NDArray[np.int64]:
        """How much to delay each degraded clip. A lag beyond half the reference counts as none."""
        envelopes, samples = _envelopes(degraded), self._envelopes.shape[1]
        size = fft.next_fast_len(samples + envelopes.shape[1], real=True)
        if size not in self._spectra:
            self._spectra[size] = fft.rfft(self._envelopes, size)
        spectra = fft.rfft(envelopes, size)
        np.conjugate(spectra, out=spectra)
        spectra *= self._spectra[size][: len(spectra)]
        lags = fft.irfft(spectra, size, overwrite_x=True).argmax(axis=1)
        lags[lags >= samples] -= size
        return np.where(np.abs(lags) > samples / 2, 0, lags)


def _envelopes(clips: Audio) -> Audio:
    samples, mean = clips.shape[1], clips.mean(axis=1, keepdims=True)
    centred = clips - mean
    # The Hilbert transform, at a length that is quick. The few extra zeros touch only the clip's very ends.
    size = fft.next_fast_len(samples, real=True)
    spectra = fft.rfft(centred, size)
    spectra *= np.complex64(-1j)
    return _magnitudes(centred, fft.irfft(spectra, size, overwrite_x=True)) + mean


@kernel
def _magnitudes(real: Audio, imaginary: Audio) -> Audio:
    result = np.empty_like(real)
    for row in range(real.shape[0]):
        for index in range(real.shape[1]):
            result[row, index] = np.sqrt(real[row, index] ** 2 + imaginary[row, index] ** 2)
    return result
