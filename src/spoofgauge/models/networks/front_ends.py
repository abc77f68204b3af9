"""Front ends of the small networks. None has a learned or stored tensor."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

SAMPLE_RATE = 16_000


def constant(values: ArrayLike) -> Tensor:
    """A float32 tensor that follows its module to a device and stays out of checkpoints."""
    return nn.Buffer(torch.tensor(np.asarray(values), dtype=torch.float32, device="cpu"), persistent=False)


def power(spectrum: Tensor) -> Tensor:
    return spectrum.real.square() + spectrum.imag.square()


def power_spectrogram(waveforms: Tensor, size: int, hop: int, window: Tensor, padding: str = "reflect") -> Tensor:
    """Shape (batch, bins, frames), with frames centred on multiples of the hop."""
    return power(torch.stft(waveforms, size, hop, len(window), window, pad_mode=padding, return_complex=True))


class Lfcc(nn.Module):
    FILTERS = 20

    def __init__(self) -> None:
        super().__init__()
        order = np.arange(self.FILTERS)
        self.window = constant(np.hamming(321)[:-1])
        self.triangles = constant(np.maximum(0, 1 - np.abs(np.linspace(0, self.FILTERS + 1, 257) - order[:, None] - 1)))
        cosines = np.cos(np.pi * order[:, None] * (order + 0.5) / self.FILTERS)
        self.dct = constant(cosines / np.linalg.norm(cosines, axis=1, keepdims=True))

    def forward(self, waveforms: Tensor) -> Tensor:
        emphasised = waveforms - 0.97 * functional.pad(waveforms[:, :-1], (1, 0))
        energy = self.triangles @ power_spectrogram(emphasised, 512, 160, self.window, "constant")
        static = self.dct @ (energy + 2**-23).log10()
        delta = _difference(static)
        return torch.cat([static, delta, _difference(delta)], dim=1)[:, None]


def _difference(frames: Tensor) -> Tensor:
    padded = functional.pad(frames, (1, 1), mode="replicate")
    return padded[..., 2:] - padded[..., :-2]


class Spectrogram(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.window = constant(np.hanning(513)[:-1])

    def forward(self, waveforms: Tensor) -> Tensor:
        return power_spectrogram(waveforms, 512, 256, self.window)[:, None]


class SincBank(nn.Module):
    """Fixed mel-spaced band-pass filters, rectified, then the maximum over three samples and `pooled_bands` bands."""

    FFT_SIZE = 4096

    def __init__(self, bands: int, taps: int, pooled_bands: int = 1) -> None:
        super().__init__()
        edges = 700 * ((1 + SAMPLE_RATE / 2 / 700) ** np.linspace(0, 1, bands + 1)[:, None] - 1) * 2 / SAMPLE_RATE
        filters = np.diff(edges * np.sinc(edges * (np.arange(taps) - taps // 2)), axis=0) * np.hamming(taps)
        spectra = np.fft.rfft(filters[: bands - bands % pooled_bands], self.FFT_SIZE)
        self.spectra = constant(np.stack([spectra.real, spectra.imag], axis=-1))
        self.taps, self.pooled_bands = taps, pooled_bands

    def forward(self, waveforms: Tensor) -> Tensor:
        # Overlap-save, a block at a time, so that the unpooled bands never leave the processor's cache.
        step = (self.FFT_SIZE - self.taps + 1) // 3 * 3
        valid = waveforms.shape[1] - self.taps + 1
        padded = functional.pad(waveforms, (0, self.FFT_SIZE))
        blocks = torch.fft.rfft(padded.unfold(1, self.FFT_SIZE, step)[:, : -(-valid // step)])
        pooled = []
        for block in blocks.unbind(1):
            bands = torch.fft.irfft(block[:, None] * torch.view_as_complex(self.spectra))
            rectified = bands[..., self.taps - 1 : self.taps - 1 + step].abs()
            pooled.append(max_of_three(rectified.unflatten(1, (-1, self.pooled_bands)).amax(dim=2)))
        return torch.cat(pooled, dim=-1)[..., : valid // 3]


def max_of_three(x: Tensor) -> Tensor:
    """Max-pooling along the last axis. torch's own also finds indices, which takes several times longer."""
    end = x.shape[-1] // 3 * 3
    if x.requires_grad:
        return functional.max_pool2d(x, (1, 3))
    return torch.maximum(torch.maximum(x[..., 0:end:3], x[..., 1:end:3]), x[..., 2:end:3])
