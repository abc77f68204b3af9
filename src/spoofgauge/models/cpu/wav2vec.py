"""Stand-ins for the layers of wav2vec 2.0 and its kin. `transformers` has a copy of each for every family."""

from typing import Any

import torch
from torch import Tensor, nn

from spoofgauge.models.cpu import packed


def stand_in_for(layer: nn.Module) -> Any:
    name, parts = type(layer).__name__, dict(layer.named_children())
    if not any(type(part).__name__ == "GELUActivation" for part in parts.values()):
        return None
    if name.endswith("FeedForward") and "intermediate_dense" in parts:
        return _feed_forward
    return _FirstLayer if name.endswith("GroupNormConvLayer") else None


def is_strided(layer: nn.Conv1d) -> bool:
    shape = *layer.kernel_size, *layer.stride, *layer.padding, *layer.dilation, layer.groups
    return shape == (3, 2, 0, 1, 1) and layer.in_channels % 32 == layer.out_channels % 32 == 0


def _feed_forward(layer: Any, dtype: torch.dtype) -> Any:
    widen = packed.Linear(layer.intermediate_dense.weight, layer.intermediate_dense.bias, dtype, then_gelu=True)
    vars(layer.intermediate_dense).pop("forward", None)  # its own stand-in would hold a third copy of the weights
    return lambda x: layer.output_dense(widen(x))


class _FirstLayer:
    """Convolve, norm each channel, activate.

    A channel's variance follows from the covariance of ten samples, so the norm is folded into each clip's filters.
    That leaves one pass over 26 MB a window, and the result channels-last.
    """

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        self.conv, self.norm, self.dtype = layer.conv, layer.layer_norm, dtype
        self.filters = layer.conv.weight[:, 0].double()

    def __call__(self, waveforms: Tensor) -> Tensor:
        return torch.stack([self._of_clip(waveform[0].double()) for waveform in waveforms]).mT

    def _of_clip(self, waveform: Tensor) -> Tensor:
        frames = waveform.unfold(0, self.conv.kernel_size[0], self.conv.stride[0])
        centred = frames - frames.mean(dim=0)  # which also cancels the convolution's bias
        variance = (self.filters @ (centred.T @ centred / len(frames)) * self.filters).sum(dim=1)
        filters = self.filters * (self.norm.weight * (variance + self.norm.eps).rsqrt())[:, None]
        factors = (each.to(self.dtype) for each in (centred, filters, self.norm.bias))
        return torch.ops.mkldnn._linear_pointwise(*factors, *packed.GELU)
