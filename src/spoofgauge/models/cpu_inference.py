"""Make any torch network quicker to score on a CPU, without a second copy of its code.

Batch norms are folded into the convolutions before them. Convolutions and large linear layers go to oneDNN
with their weights packed once and activations channels-last, instead of being repacked on every call.
"""

import platform
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, parametrize

SMALLEST_PACKED_LINEAR = 96 * 96  # the narrowest of CLAP already gains


def accelerate(network: nn.Module) -> nn.Module:
    """Change `network`, in evaluation mode, in place. It can no longer be trained or saved."""
    if not (torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"):
        return network
    for module in list(network.modules()):
        if parametrize.is_parametrized(module, "weight"):
            parametrize.remove_parametrizations(module, "weight")
        for conv, norm in getattr(module, "conv_then_norm", ()):
            setattr(module, conv, fuse_conv_bn_eval(getattr(module, conv), getattr(module, norm)))
            setattr(module, norm, nn.Identity())
    for module in network.modules():
        # Only `forward` is replaced, so code that reads a layer's attributes keeps working.
        if type(module) is nn.Linear and module.weight.numel() >= SMALLEST_PACKED_LINEAR:
            module.forward = _Linear(module.weight, module.bias)  # type: ignore[method-assign,assignment]
        elif type(module) in (nn.Conv1d, nn.Conv2d) and module.padding_mode == "zeros" and module.padding != "same":
            module.forward = _Convolution(module)
        elif type(module) is nn.GRU and module.batch_first and not module.bidirectional:
            module.forward = _Gru(module)  # type: ignore[method-assign,assignment]
        elif type(module) is nn.GroupNorm and module.num_groups == module.num_channels:
            module.forward = partial(_channel_norm, module)  # type: ignore[method-assign]
        elif type(module) is nn.SELU and module.inplace:
            module.forward = _selu_in_place  # type: ignore[method-assign,assignment]
    return network


def _channel_norm(layer: nn.GroupNorm, x: Tensor) -> Tensor:
    """As an image of one row, which torch keeps channels-last. It would transpose a sequence there and back."""
    steps = x.flatten(2)
    centred = steps - steps.mean(dim=2, keepdim=True)  # that kernel's one-pass variance is ruined by an offset
    return nn.GroupNorm.forward(layer, centred[:, :, None]).reshape_as(x)


def _selu_in_place(x: Tensor) -> Tensor:
    from spoofgauge.models.selu import selu_in_place  # numba is slow to import, and few networks need this

    if (
        x.dtype != torch.float32
        or torch.get_num_threads() > 1
        or not x.is_contiguous(memory_format=torch.channels_last)
    ):
        return torch.selu_(x)
    selu_in_place(x.permute(0, 2, 3, 1).view(-1).numpy())
    return x


def _dtype() -> torch.dtype:
    reduced = torch.is_autocast_enabled("cpu") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if reduced else torch.float32


class _Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias = weight, bias
        self.packed: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            # On these older processors, torch's own float32 product is a tenth quicker than oneDNN's.
            with torch.autocast("cpu", enabled=False):
                return nn.functional.linear(x.float(), self.weight, self.bias)
        if self.packed is None:
            self.packed = torch.ops.mkldnn._reorder_linear_weight(self.weight.to(_dtype()), x[..., 0].numel())
            self.bias = None if self.bias is None else self.bias.to(_dtype())
        return torch.ops.mkldnn._linear_pointwise(x.to(self.packed.dtype), self.packed, self.bias, "none", [], "")


class _Convolution:
    def __init__(self, layer: Any) -> None:
        # One-dimensional layers run as images of one row, which is how they get the channels-last kernels.
        self.flat = isinstance(layer, nn.Conv1d)
        self.weight, self.bias = layer.weight[:, :, None] if self.flat else layer.weight, layer.bias
        padding, stride, dilation = layer.padding, layer.stride, layer.dilation
        shape = ([0, *padding], [1, *stride], [1, *dilation]) if self.flat else (padding, stride, dilation)
        self.geometry = (*shape, layer.groups)
        self.packed: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        image = (x[:, :, None] if self.flat else x).to(_dtype()).contiguous(memory_format=torch.channels_last)
        if self.packed is None:
            weight = self.weight.to(_dtype())
            self.packed = torch.ops.mkldnn._reorder_convolution_weight(weight, *self.geometry, image.shape)
            self.bias = None if self.bias is None else self.bias.to(_dtype())
        result = torch.ops.mkldnn._convolution_pointwise(image, self.packed, self.bias, *self.geometry, "none", [], "")
        return result[:, :, 0] if self.flat else result


class _Gru:
    def __init__(self, layer: Any) -> None:
        self.hidden_size = layer.hidden_size
        self.layers = [
            (_Linear(w_in, b_in), _Linear(w_state, b_state)) for w_in, w_state, b_in, b_state in layer.all_weights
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
