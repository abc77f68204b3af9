"""A wav2vec 2.0 or HuBERT backbone that fairseq stored, as the `Wav2Vec2Model` of `transformers`."""

import re
from typing import Any

from torch import Tensor

_FOR_PRETRAINING = ("mask_emb", "label_embs_concat", "quantizer.", "project_q.", "final_proj.")
_CONV, _LAYER = r"(feature_extractor\.conv_layers\.\d+)", r"(encoder\.layers\.\d+)"
_BEGINNINGS = {
    rf"{_CONV}\.0": r"\1.conv",
    rf"{_CONV}\.2(\.1)?": r"\1.layer_norm",
    r"layer_norm": "feature_projection.layer_norm",
    r"post_extract_proj": "feature_projection.projection",
    r"encoder\.pos_conv\.0\.bias": "encoder.pos_conv_embed.conv.bias",
    r"encoder\.pos_conv\.0\.weight_g": "encoder.pos_conv_embed.conv.parametrizations.weight.original0",
    r"encoder\.pos_conv\.0\.weight_v": "encoder.pos_conv_embed.conv.parametrizations.weight.original1",
    rf"{_LAYER}\.self_attn": r"\1.attention",
    rf"{_LAYER}\.self_attn_layer_norm": r"\1.layer_norm",
    rf"{_LAYER}\.fc1": r"\1.feed_forward.intermediate_dense",
    rf"{_LAYER}\.fc2": r"\1.feed_forward.output_dense",
}
_BASE_WIDTH = 768


def from_fairseq(tensors: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The settings of a `Wav2Vec2Config`, and the tensors by their new names. Raises KeyError if they are no such."""
    width = len(tensors["post_extract_proj.weight"])
    has_layer_norms = "feature_extractor.conv_layers.0.2.1.weight" in tensors
    config = {
        "hidden_size": width,
        "num_hidden_layers": len({found[1] for name in tensors if (found := re.match(_LAYER, name))}),
        "intermediate_size": len(tensors["encoder.layers.0.fc1.weight"]),
        "conv_bias": "feature_extractor.conv_layers.0.0.bias" in tensors,
        "feat_extract_norm": "layer" if has_layer_norms else "group",
        # No tensor shows these two. They hold for every published size of wav2vec 2.0, XLS-R, MMS and HuBERT.
        "num_attention_heads": 12 if width == _BASE_WIDTH else 16,
        "do_stable_layer_norm": has_layer_norms,
        "mask_time_prob": 0.0,
        "mask_feature_prob": 0.0,
    }
    return config, {_renamed(name): tensor for name, tensor in tensors.items() if not name.startswith(_FOR_PRETRAINING)}


def _renamed(name: str) -> str:
    for old, new in _BEGINNINGS.items():
        if found := re.match(rf"{old}\b", name):
            return found.expand(new) + name[found.end() :]
    return name
