"""Weights for tests: by formula in the published layouts, or random in small configurations of the real classes."""

import json
import zlib

import numpy as np
import pytest
import torch
import transformers

from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.storage.weights import Weights

_HALF_FILTER = [0.00202896, 0.00938947, -0.02554346, -0.05765738, 0.12857258, 0.44320980]
_WAVEFORM = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": (8,) * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
}
_TRANSFORMER = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
_WHISPER = {
    f"{side}_{name}": n
    for side in ("encoder", "decoder")
    for name, n in [("layers", 1), ("attention_heads", 2), ("ffn_dim", 32)]
}
_CLAP_AUDIO = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4, "num_attention_heads": [1] * 4}
SMALL = {
    "wav2vec2": ("Wav2Vec2ForCTC", _WAVEFORM),
    "hubert": ("HubertForCTC", _WAVEFORM),
    "wav2vec2_bert": ("Wav2Vec2BertModel", _TRANSFORMER),
    "whisper": ("WhisperForConditionalGeneration", {"d_model": 16, **_WHISPER}),
    "clap": ("ClapModel", {"text_config": {"vocab_size": 8, **_TRANSFORMER}, "audio_config": _CLAP_AUDIO}),
    "encodec": ("EncodecModel", {"num_filters": 2, "hidden_size": 8, "num_lstm_layers": 1}),
    "dac": (
        "DacModel",
        {
            "encoder_hidden_size": 2,
            "decoder_hidden_size": 32,
            "downsampling_ratios": [2, 4, 5, 8],
            "sampling_rate": 24_000,
        },
    ),
    "classifier": ("Wav2Vec2ForSequenceClassification", _WAVEFORM),
}


def needs_model(name):
    if Weights(name).find() is None:
        pytest.skip(f"{name} is not downloaded; `python -m tests.fetch_models` gets it")


def small_model(kind, folder, **changes):
    """Save a model as its makers publish theirs, and return it."""
    class_name, config = SMALL[kind]
    model_class = getattr(transformers, class_name)
    torch.manual_seed(0)
    model = model_class(model_class.config_class(**config, **changes)).eval()
    for name, buffer in model.named_buffers():
        if name.endswith("codebook.embed"):  # they start as zeros
            buffer.normal_(std=0.05)
    model.save_pretrained(folder)
    return model


def by_formula(tensors):
    return {name: torch.as_tensor(_values(name, shape, fill), dtype=torch.float32) for name, shape, fill in tensors}


def _values(name, shape, fill):
    rng = np.random.RandomState(zlib.crc32(name.encode()))
    if fill == "fan_in":
        return rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))
    if fill == "small":
        return 0.02 * rng.standard_normal(shape)
    if fill == "positive":
        return rng.uniform(0.5, 1, shape)
    if fill == "fixed":
        return np.resize([0.0, 1.0] if name.endswith(".pe") else _HALF_FILTER + _HALF_FILTER[::-1], shape)
    return torch.zeros(()).expand(shape)


def publish_codec(name, reference_data, folder):
    """FACodec or AudioDec, with weights by formula, in the makers' files."""
    golden = json.loads((reference_data / "golden" / f"{name}.json").read_text())
    parts = [tensors for part, tensors in golden.items() if part.endswith("_tensors")]
    for member, tensors in zip(CORRUPTIONS[name].weights.members, parts, strict=True):
        (folder / member).parent.mkdir(parents=True, exist_ok=True)
        state = by_formula(tensors)
        torch.save({"model": {"generator": state}} if name == "audiodec" else state, folder / member)
    return folder
