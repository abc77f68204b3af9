"""Quicker stand-ins for a network's layers on an x86-64 processor."""

import platform
from typing import Any

import torch
from torch import nn

from spoofgauge.models.cpu import compiled, packed, wav2vec
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.residual import ResidualBlock
from spoofgauge.models.networks.resnet import SquareConv
from spoofgauge.models.plain_attention import PlainAttention

SMALLEST_PACKED_LINEAR = 96 * 96  # the narrowest of CLAP already gains


def stand_in_for(layer: nn.Module) -> Any:
    """What makes its stand-in from the layer and a dtype, if it has one."""
    if not (torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"):
        return None
    if type(layer) is ResidualBlock and isinstance(layer.conv1, nn.Conv2d):
        return compiled.image_block
    if type(layer) is SincBank and layer.pooled_bands == 3:
        return compiled.sinc_bank
    if type(layer) is PlainAttention:
        return compiled.plain_attention
    if type(layer) is nn.Linear and layer.weight.numel() >= SMALLEST_PACKED_LINEAR:
        return packed.linear
    if type(layer) is SquareConv:
        return compiled.square_convolution
    if type(layer) is nn.Conv1d and wav2vec.is_strided(layer):
        return compiled.strided_convolution
    if type(layer) is nn.Conv1d or type(layer) is nn.Conv2d:
        return packed.convolution if layer.padding_mode == "zeros" and not isinstance(layer.padding, str) else None
    if type(layer) is nn.GRU and layer.batch_first and not layer.bidirectional:
        return packed.Gru
    return wav2vec.stand_in_for(layer)
