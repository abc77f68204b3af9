"""Stand-ins that run kernels of our own. numba is slow to import, so each imports its kernel when it is made."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spoofgauge.models.cpu import packed
from spoofgauge.models.networks.front_ends import SincBank


def image_block(layer: Any, dtype: torch.dtype) -> Any:
    from spoofgauge.models.cpu import block, vectors

    reduced, outputs = dtype == torch.bfloat16 and vectors.HAS_BFLOAT16, block.padded_channels(layer.outputs)
    # The filters around the activation take over its scale and its unit.
    first = block.prepare(layer.conv1.weight.numpy() / block.UNIT, reduced)
    second = block.prepare(layer.conv2.weight.numpy() * block.UNIT * block.SELU_SCALE, reduced)
    skip = layer.conv_downsample
    widen = skip and block.prepare(skip.weight.numpy(), reduced)
    both = torch.stack([layer.conv1.bias / block.UNIT, layer.conv2.bias + (skip.bias if skip else 0)])
    biases = nn.functional.pad(both, (0, outputs - layer.outputs)).numpy()

    def forward(x: Tensor) -> Tensor:
        batch, channels, bands, steps = x.shape
        images = x.float().permute(0, 3, 2, 1)
        if extra := block.padded_channels(channels) - channels:
            images = nn.functional.pad(images, (0, extra))
        out = torch.empty(batch, steps // 3, bands, outputs, dtype=torch.float32)
        pieces = [
            (image, first, second, widen, biases, its_out[start:end], start)
            for image, its_out in zip(images.flatten(2).numpy(), out.flatten(2).numpy(), strict=True)
            for start, end in _spans(steps // 3, 1, torch.get_num_threads())
        ]
        _in_threads(block.residual_block, pieces)
        return out[..., : layer.outputs].permute(0, 3, 2, 1)

    return forward


def square_convolution(layer: Any, dtype: torch.dtype) -> Any:
    if dtype != torch.float32:  # Winograd's method in two directions would swell its rounding too much
        return packed.convolution(layer, dtype)
    from spoofgauge.models.cpu import product, square

    filters, outputs = square.prepare(layer.weight.numpy()), layer.out_channels
    biases = (torch.zeros(outputs) if layer.bias is None else layer.bias).numpy()[None]

    def forward(x: Tensor) -> Tensor:
        images = x.permute(0, 2, 3, 1).contiguous()
        out = torch.empty(*images.shape[:3], outputs, dtype=torch.float32)
        tiles, threads = -(-x.shape[2] // 3) * -(-x.shape[3] // 3), torch.get_num_threads()
        # A small image has too few tiles for all threads, which then share its channels.
        areas = _spans(tiles, square.TILES, threads)
        parts = _spans(outputs, product.COLUMNS, threads // len(areas))
        clips = zip(images.numpy(), out.numpy(), strict=True)
        pieces = [(clip, filters, biases, into, area, part) for clip, into in clips for area in areas for part in parts]
        _in_threads(square.convolve, pieces)
        return out.permute(0, 3, 1, 2)

    return forward


def strided_convolution(layer: Any, dtype: torch.dtype) -> Any:
    if dtype != torch.float32:
        return packed.convolution(layer, dtype)
    from spoofgauge.models.cpu import product, strided

    filters = strided.prepare(layer.weight.numpy())

    def forward(x: Tensor) -> Tensor:
        steps = (x.shape[2] - 1) // 2
        pairs = -(-steps // 2)
        out = torch.empty(len(x), 2 * (pairs + -pairs % product.ROWS), layer.out_channels, dtype=torch.float32)
        pieces = [
            (clip, *filters, into, *span)
            for clip, into in zip((each.T.contiguous().numpy() for each in x), out.numpy(), strict=True)
            for span in _spans(pairs, product.ROWS, torch.get_num_threads())
        ]
        _in_threads(strided.convolve, pieces)
        return (out[:, :steps] if layer.bias is None else out[:, :steps] + layer.bias).mT

    return forward


def sinc_bank(layer: Any, dtype: torch.dtype) -> Any:
    from spoofgauge.models.cpu import product, sinc

    whole = torch.fft.irfft(torch.view_as_complex(layer.spectra.double()))[:, : layer.taps]
    filters = sinc.prepare(whole.float().numpy())

    def forward(waveforms: Tensor) -> Tensor:
        steps = (waveforms.shape[1] - layer.taps + 1) // 3
        if steps < product.COLUMNS:
            return SincBank.forward(layer, waveforms)
        thirds = nn.functional.pad(waveforms, (0, -waveforms.shape[1] % 3)).unflatten(1, (-1, 3)).mT.contiguous()
        out = torch.empty(len(waveforms), len(whole) // 3, steps, dtype=torch.float32)
        starts = np.minimum(np.arange(0, steps, product.COLUMNS), steps - product.COLUMNS)
        shares = np.array_split(starts, torch.get_num_threads())
        clips = zip(thirds.numpy(), out.numpy(), strict=True)
        _in_threads(sinc.filter_and_pool, [(clip, filters, into, some) for clip, into in clips for some in shares])
        return out

    return forward


def plain_attention(layer: nn.Module, dtype: torch.dtype) -> Any:
    """In float32. torch's own multiplies with MKL, which on AMD's processors reaches a third of their speed."""
    from spoofgauge.models.cpu.attention import attend

    def forward(query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        by_frame = [each.transpose(1, 2).float().contiguous() for each in (query, key, value)]
        out = torch.empty_like(by_frame[0])
        clips = zip(*(each.numpy() for each in (*by_frame, out)), strict=True)
        heads = np.array_split(np.arange(query.shape[1]), torch.get_num_threads())
        factor = np.float32(query.shape[3] ** -0.5 if scale is None else scale)
        _in_threads(attend, [(*clip, some, factor) for clip in clips for some in heads])
        return out.to(query.dtype).transpose(1, 2)

    return forward


def _spans(count: int, step: int, most: int) -> list[tuple[int, int]]:
    """`range(count)` in at most that many pieces, which start at multiples of `step`."""
    size = -(-count // (step * most)) * step
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def _in_threads(kernel: Callable[..., None], pieces: list[Any]) -> None:
    with ThreadPoolExecutor(threads := torch.get_num_threads()) as pool:
        list((pool.map if threads > 1 else map)(lambda piece: kernel(*piece), pieces))
