"""A stand-in, on any device, for the first layer of wav2vec 2.0 and its kin: convolve, norm each channel, activate."""

from typing import Any

import torch
from torch import Tensor, nn


def is_first_layer(layer: nn.Module) -> bool:
    return type(layer).__name__.endswith("GroupNormConvLayer")  # `transformers` has a copy for each family


class FirstLayer:
    """A channel's variance follows from the covariance of ten samples, so the norm is folded into each clip's filters.

    That spares several passes over 26 MB a window, and leaves the result channels-last.
    """

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self.layer, self.dtype, self.filters = layer, dtype, layer.conv.weight[:, 0].T.double()

    def __call__(self, waveforms: Tensor) -> Tensor:
        conv, norm = self.layer.conv, self.layer.layer_norm
        frames = waveforms[:, 0].double().unfold(1, conv.kernel_size[0], conv.stride[0])
        centred = frames - frames.mean(dim=1, keepdim=True)  # which also cancels the convolution's bias
        covariance = centred.mT @ centred / frames.shape[1]
        variance = (covariance @ self.filters * self.filters).sum(dim=1, keepdim=True)
        filters = self.filters * norm.weight * (variance + norm.eps).rsqrt()
        # The norm's bias rides on a column of ones.
        filters = torch.cat([filters, norm.bias.expand(len(filters), 1, -1)], dim=1)
        normed = nn.functional.pad(centred, (0, 1), value=1).to(self.dtype) @ filters.to(self.dtype)
        return self.layer.activation(normed).mT
