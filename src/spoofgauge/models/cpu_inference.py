"""Stand-ins for a network's layers on an x86-64 processor.

Convolutions and large linear layers go to oneDNN with their weights packed once and activations channels-last,
instead of being repacked on every call.
"""

import platform
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spoofgauge.models.networks.residual import ResidualBlock

SMALLEST_PACKED_LINEAR = 96 * 96  # the narrowest of CLAP already gains


def stand_in_for(layer: nn.Module) -> Any:
    if not (torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"):
        return None
    if type(layer) is ResidualBlock and isinstance(layer.conv1, nn.Conv2d):
        return _ImageBlock
    if type(layer) is nn.Linear and layer.weight.numel() >= SMALLEST_PACKED_LINEAR:
        return _linear
    if type(layer) is nn.Conv1d or type(layer) is nn.Conv2d:
        return _convolution if layer.padding_mode == "zeros" and not isinstance(layer.padding, str) else None
    if type(layer) is nn.GRU and layer.batch_first and not layer.bidirectional:
        return _Gru
    return None


class _ImageBlock:
    """In float32 at either precision, which is quicker than the block's layers one by one in bfloat16."""

    def __init__(self, block: ResidualBlock, dtype: torch.dtype) -> None:
        from spoofgauge.models import cpu_winograd  # numba is slow to import, and few networks need it

        self.kernels, self.outputs = cpu_winograd, block.outputs
        layers: list[Any] = [block.conv1, block.conv2, block.conv_downsample]
        self.layers = [layer and cpu_winograd.prepare(layer.weight.numpy(), layer.bias.numpy()) for layer in layers]

    def __call__(self, x: Tensor) -> Tensor:
        batch, channels, bands, steps = x.shape
        images = x.float().permute(0, 3, 2, 1)
        if extra := self.kernels.padded_channels(channels) - channels:
            images = nn.functional.pad(images, (0, extra))
        out = torch.empty(batch, steps // 3, bands, self.kernels.padded_channels(self.outputs), dtype=torch.float32)
        threads = torch.get_num_threads()
        edges = np.linspace(0, steps // 3, threads + 1, dtype=int)
        pieces = [
            (image, *self.layers, its_out[start:end], start)
            for image, its_out in zip(images.contiguous().numpy(), out.numpy(), strict=True)
            for start, end in pairwise(edges)
        ]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda piece: self.kernels.residual_block(*piece), pieces))
        return out[..., : self.outputs].permute(0, 3, 2, 1)


def _linear(layer: nn.Linear, dtype: torch.dtype) -> "_Linear":
    return _Linear(layer.weight, layer.bias, dtype)


class _Linear:
    USUAL_ROWS = 200  # a hint for the packing: one window's frames

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.weight, self.bias = weight.to(dtype), None if bias is None else bias.to(dtype)
        # Without AVX-512, torch's own product is a tenth quicker than oneDNN's.
        if torch.backends.cpu.get_cpu_capability() == "AVX512":
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, self.USUAL_ROWS)

    def __call__(self, x: Tensor) -> Tensor:
        if not self.weight.is_mkldnn:
            return nn.functional.linear(x, self.weight, self.bias)
        return torch.ops.mkldnn._linear_pointwise(x.to(self.weight.dtype), self.weight, self.bias, "none", [], "")


def _convolution(layer: Any, dtype: torch.dtype) -> Any:
    if isinstance(layer, nn.Conv2d):
        return _Convolution(layer.weight, layer.bias, dtype, layer.padding, layer.stride, layer.dilation, layer.groups)
    # One-dimensional layers run as images of one row, which is how they get the channels-last kernels.
    shape = (0, *layer.padding), (1, *layer.stride), (1, *layer.dilation)
    convolve = _Convolution(layer.weight[:, :, None], layer.bias, dtype, *shape, layer.groups)
    return lambda x: convolve(x[:, :, None])[:, :, 0]


class _Convolution:
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, *geometry: Any) -> None:
        """`geometry` is the padding, stride, dilation and number of groups."""
        self.weight, self.bias, self.geometry = weight.to(dtype), None if bias is None else bias.to(dtype), geometry

    def __call__(self, x: Tensor) -> Tensor:
        image = x.to(self.weight.dtype).contiguous(memory_format=torch.channels_last)
        if not self.weight.is_mkldnn:
            self.weight = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *self.geometry, image.shape)
        return torch.ops.mkldnn._convolution_pointwise(image, self.weight, self.bias, *self.geometry, "none", [], "")


class _Gru:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self.hidden_size = layer.hidden_size
        self.layers = [
            (_Linear(w_in, b_in, dtype), _Linear(w_state, b_state, dtype))
            for w_in, w_state, b_in, b_state in layer.all_weights
        ]

    def __call__(self, steps: Tensor) -> tuple[Tensor, None]:
        for from_input, from_state in self.layers:
            states = [steps.new_zeros(len(steps), self.hidden_size)]
            for driven in from_input(steps).unbind(1):
                gates, candidate = from_state(states[-1]).tensor_split([2 * self.hidden_size], dim=1)
                reset, keep = (driven[:, : 2 * self.hidden_size] + gates).sigmoid().chunk(2, dim=1)
                states.append(
                    torch.lerp((driven[:, 2 * self.hidden_size :] + reset * candidate).tanh(), states[-1], keep)
                )
            steps = torch.stack(states[1:], dim=1)
        return steps, None
