"""Linear layers that can be trained, in oneDNN. torch's own use MKL, at half the speed on AMD's processors."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

FEWEST_PRODUCTS = 10**7  # below it, moving the numbers to oneDNN costs more than it saves


@contextmanager
def quick_linear_layers(network: nn.Module) -> Iterator[None]:
    gains = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    layers = [layer for layer in network.modules() if gains and type(layer) is nn.Linear]
    for layer in layers:
        layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def _forward(layer: nn.Linear, x: Tensor) -> Tensor:
    if not x.is_cpu or torch.is_autocast_enabled("cpu") or x.numel() * layer.out_features < FEWEST_PRODUCTS:
        return nn.Linear.forward(layer, x)
    return nn.Linear.forward(layer, x.to_mkldnn()).to_dense()
