"""RawGAT-ST as its makers store it. The built-in network has the names of the copy that came with AASIST."""

import re

import torch
from torch import Tensor

_PARTS = {
    **{"encoder1": "encoder_T", "GAT_layer1": "GAT_layer_T", "pool1": "pool_T", "proj1": "proj_T"},
    **{"encoder2": "encoder_S", "GAT_layer2": "GAT_layer_S", "pool2": "pool_S", "proj2": "proj_S"},
    **{"GAT_layer3": "GAT_layer_ST", "pool3": "pool_ST", "proj": "proj_ST", "proj_node": "out_layer"},
}
_FIRST_WIDTH = 32


def is_makers_layout(tensors: dict[str, Tensor]) -> bool:
    return "proj_node.weight" in tensors


def from_makers_layout(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for name, tensor in tensors.items():
        part, _, rest = name.partition(".")
        # Every block stores a `conv_1`, and only the first uses it.
        if not re.match(r"[1-9]\.0\.conv_1\.", rest):
            renamed[f"{_PARTS.get(part, part)}.{rest.replace('conv_1', 'conv1')}"] = tensor
    for encoder in ("encoder_T", "encoder_S"):
        # Their first block adds its one input channel to all its outputs, which this convolution does too.
        renamed[f"{encoder}.0.0.conv_downsample.weight"] = torch.tensor([0.0, 1, 0]).repeat(_FIRST_WIDTH, 1, 1, 1)
        renamed[f"{encoder}.0.0.conv_downsample.bias"] = torch.zeros(_FIRST_WIDTH)
    return renamed
