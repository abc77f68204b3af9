"""Each backbone's feature extractor as batched torch code."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.audio_utils import mel_filter_bank

from spoofgauge.models.networks.front_ends import SAMPLE_RATE, constant, power, power_spectrogram


class Standardise(nn.Module):
    def forward(self, waveforms: Tensor) -> Tensor:
        return functional.layer_norm(waveforms, waveforms.shape[1:], eps=1e-7)


class WhisperMel(nn.Module):
    """Log-mel bands of the waveform with zeros appended up to `samples`."""

    def __init__(self, bands: int, samples: int) -> None:
        super().__init__()
        self.window = constant(np.hanning(401)[:-1])
        self.filters = constant(mel_filter_bank(201, bands, 0, 8000, SAMPLE_RATE, "slaney", "slaney").T)
        self.samples = samples

    def forward(self, waveforms: Tensor) -> Tensor:
        padded = functional.pad(waveforms, (0, self.samples - waveforms.shape[1]))
        bels = (self.filters @ power_spectrogram(padded, 400, 160, self.window)[..., :-1]).clamp(min=1e-10).log10()
        return (torch.maximum(bels, bels.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4


class KaldiMelPairs(nn.Module):
    """Kaldi's 80 log-mel bands, standardised over the clip, two frames to a row."""

    def __init__(self) -> None:
        super().__init__()
        self.window = constant(np.hanning(400) ** 0.85)
        filters = mel_filter_bank(257, 80, 20, 8000, SAMPLE_RATE, None, "kaldi", triangularize_in_mel_space=True)
        self.filters = constant(filters)

    def forward(self, waveforms: Tensor) -> Tensor:
        frames = (waveforms * 2**15).unfold(1, 400, 160)
        frames = frames - frames.mean(dim=2, keepdim=True)
        frames = frames - 0.97 * functional.pad(frames[..., :-1], (1, 0), mode="replicate")
        bands = (power(torch.fft.rfft(frames * self.window, 512)) @ self.filters).clamp(min=2**-23).log()
        variance, mean = torch.var_mean(bands, dim=1, keepdim=True)
        bands = (bands - mean) / (variance + 1e-7).sqrt()
        return bands[:, : bands.shape[1] // 2 * 2].unflatten(1, (-1, 2)).flatten(2)


class ClapMel(nn.Module):
    """Mel bands in dB of 10 s at 48 kHz. Without `resample`, 16 kHz samples pass for 48 kHz, as the authors' do."""

    RATE = 48_000
    SAMPLES = 10 * RATE

    def __init__(self, bands: int, resample: bool) -> None:
        super().__init__()
        self.window = constant(np.hanning(1025)[:-1])
        self.filters = constant(mel_filter_bank(513, bands, 50, 14_000, self.RATE, "slaney", "slaney").T)
        self.factor = self.RATE // SAMPLE_RATE if resample else 1

    def forward(self, waveforms: Tensor) -> Tensor:
        if self.factor > 1:
            waveforms = self.factor * torch.fft.irfft(torch.fft.rfft(waveforms), self.factor * waveforms.shape[1])
        tiled = waveforms.repeat(1, self.SAMPLES // waveforms.shape[1])
        spectrogram = power_spectrogram(
            functional.pad(tiled, (0, self.SAMPLES - tiled.shape[1])), 1024, 480, self.window
        )
        return 10 * (self.filters @ spectrogram).clamp(min=1e-10).log10().mT[:, None]
