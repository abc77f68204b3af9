"""Stand-ins that run kernels of our own. numba is slow to import, so each imports its kernel when it is made."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spoofgauge.models.networks.residual import ResidualBlock


class ImageBlock:
    def __init__(self, block: ResidualBlock, dtype: torch.dtype) -> None:
        from spoofgauge.models.cpu import product, winograd

        self.kernels, self.outputs = winograd, block.outputs
        layers: list[Any] = [block.conv1, block.conv2, block.conv_downsample]
        reduced = dtype == torch.bfloat16 and product.HAS_BFLOAT16
        self.layers = [one and winograd.prepare(one.weight.numpy(), one.bias.numpy(), reduced) for one in layers]

    def __call__(self, x: Tensor) -> Tensor:
        batch, channels, bands, steps = x.shape
        images = x.float().permute(0, 3, 2, 1)
        if extra := self.kernels.padded_channels(channels) - channels:
            images = nn.functional.pad(images, (0, extra))
        out = torch.empty(batch, steps // 3, bands, self.kernels.padded_channels(self.outputs), dtype=torch.float32)
        edges = np.linspace(0, steps // 3, torch.get_num_threads() + 1, dtype=int)
        pieces = [
            (image, *self.layers, its_out[start:end], start)
            for image, its_out in zip(images.contiguous().numpy(), out.numpy(), strict=True)
            for start, end in pairwise(edges)
        ]
        _in_threads(self.kernels.residual_block, pieces)
        return out[..., : self.outputs].permute(0, 3, 2, 1)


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


def _in_threads(kernel: Callable[..., None], pieces: list[Any]) -> None:
    with ThreadPoolExecutor(threads := torch.get_num_threads()) as pool:
        list((pool.map if threads > 1 else map)(lambda piece: kernel(*piece), pieces))
