"""Linear, convolving and recurrent layers in oneDNN, with their weights packed once instead of on every call."""

from typing import Any

import torch
from torch import Tensor, nn

# oneDNN's name, numbers and variant for what it does to a layer's output on the way out.
NOTHING: tuple[Any, ...] = ("none", [], "")
GELU: tuple[Any, ...] = ("gelu", [], "none")


def linear(layer: nn.Linear, dtype: torch.dtype) -> "Linear":
    return Linear(layer.weight, layer.bias, dtype)


class Linear:
    USUAL_ROWS = 200  # a hint for the packing: one window's frames

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, then_gelu: bool = False) -> None:
        self.weight, self.bias, self.then_gelu = weight.to(dtype), None if bias is None else bias.to(dtype), then_gelu
        # Without AVX-512, torch's own product is a tenth quicker than oneDNN's.
        if torch.backends.cpu.get_cpu_capability() == "AVX512":
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, self.USUAL_ROWS)

    def __call__(self, x: Tensor) -> Tensor:
        if not self.weight.is_mkldnn:
            product = nn.functional.linear(x, self.weight, self.bias)
            return nn.functional.gelu(product) if self.then_gelu else product
        then = GELU if self.then_gelu else NOTHING
        return torch.ops.mkldnn._linear_pointwise(x.to(self.weight.dtype), self.weight, self.bias, *then)


def convolution(layer: Any, dtype: torch.dtype) -> Any:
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
        return torch.ops.mkldnn._convolution_pointwise(image, self.weight, self.bias, *self.geometry, *NOTHING)


class Gru:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self.hidden_size = layer.hidden_size
        self.layers = [
            (Linear(w_in, b_in, dtype), Linear(w_state, b_state, dtype))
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
