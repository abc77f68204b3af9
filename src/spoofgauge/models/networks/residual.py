"""The residual block of the three raw-waveform networks, and the encoder of the two graph networks."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from spoofgauge.models.networks.front_ends import max_of_three

TILE_VALUES = 400_000  # per activation: a few of them fit a core's cache
TILE_MARGIN = 3  # two convolutions look two steps away, and pooling takes steps in threes


class ResidualBlock(nn.Module):
    """Two convolutions and a skip, pooled by three in time. With `rows`, on a band-by-time image."""

    conv_then_norm = (("conv1", "bn2"),)

    def __init__(
        self, inputs: int, outputs: int, activation: Callable[[Tensor], Tensor], first: bool, rows: bool
    ) -> None:
        super().__init__()
        conv: Any = nn.Conv2d if rows else nn.Conv1d
        norm = nn.BatchNorm2d if rows else nn.BatchNorm1d
        # The published networks store `bn1` and discard its result.
        self.bn1 = None if first else norm(inputs)
        self.conv1 = conv(inputs, outputs, (2, 3) if rows else 3, padding=1)
        self.bn2 = norm(outputs)
        self.conv2 = conv(outputs, outputs, (2, 3) if rows else 3, padding=(0, 1) if rows else 1)
        self.conv_downsample = (
            conv(inputs, outputs, (1, 3) if rows else 1, padding=(0, 1) if rows else 0) if inputs != outputs else None
        )
        self.activation, self.outputs = activation, outputs

    def forward(self, x: Tensor) -> Tensor:
        steps = x.shape[-1]
        tile = max(TILE_VALUES // (x[..., 0].numel() // x.shape[1] * self.outputs) // 3 * 3, 20 * TILE_MARGIN)
        if self.training or not x.is_cpu or steps <= tile:
            return self._whole(x)
        # Whole activations reach 65 MB a clip, and the processor would mostly wait for memory.
        pieces = []
        for start in range(0, steps - 2, tile):
            before = min(start, TILE_MARGIN)
            pooled = self._whole(x[..., start - before : start + tile + TILE_MARGIN])
            pieces.append(pooled[..., before // 3 :][..., : tile // 3])
        return torch.cat(pieces, dim=-1)

    def _whole(self, x: Tensor) -> Tensor:
        skip = x if self.conv_downsample is None else self.conv_downsample(x)
        return max_of_three(self.conv2(self.activation(self.bn2(self.conv1(x)))).add_(skip))


def image_encoder(widths: Sequence[int]) -> nn.Sequential:
    blocks = (
        ResidualBlock(inputs, outputs, nn.SELU(inplace=True), first=inputs == 1, rows=True)
        for inputs, outputs in zip((1, *widths), widths, strict=False)
    )
    # Weights in this layout keep the activations in it, which spares every convolution a reordering in training.
    return nn.Sequential(*map(nn.Sequential, blocks)).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
