"""Every network at full size, and as it is usually written. This needs only torch, numpy and transformers."""

import copy
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from spoofgauge.devices import exact_arithmetic
from spoofgauge.models.architectures import WINDOW_SAMPLES
from spoofgauge.models.building import build_network
from spoofgauge.models.networks.base import log_odds
from spoofgauge.models.networks.front_ends import SAMPLE_RATE, SincBank
from spoofgauge.models.networks.lcnn import LfccLcnn
from spoofgauge.models.networks.residual import ResidualBlock

PUBLISHED = {"aasist": "AASIST.pth", "aasist_l": "AASIST-L.pth"}
_LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
_LAYER_NORMS = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


def _whisper(width, layers):
    shape = {"encoder_layers": layers, "encoder_attention_heads": width // 64, "encoder_ffn_dim": 4 * width}
    return {"d_model": width, "max_source_positions": 200, **shape}


# A name starts with its architecture. Backbones give what differs from the library's default configuration.
NETWORKS = {
    **dict.fromkeys(["lfcc_lcnn", "resnet_spec", "rawnet2", "rawgat_st", "aasist", "aasist_l"]),
    "whisper-tiny": _whisper(384, 4),
    "whisper-small": _whisper(768, 12),
    "clap": {},
    "wav2vec2-base": {},
    "wav2vec2-large": _LARGE,
    "hubert-large": _LARGE | _LAYER_NORMS,
    "wav2vec2_bert": {},
}


def voices(count, seed=0):
    """Windows of gliding harmonics in syllables, over noise, at levels 30 dB apart."""
    rng, time_s = np.random.default_rng(seed), np.arange(WINDOW_SAMPLES) / SAMPLE_RATE
    windows = []
    for _ in range(count):
        phase = (
            2 * np.pi * np.cumsum(rng.uniform(90, 250) * (1 + 0.2 * np.sin(rng.uniform(2, 9) * time_s))) / SAMPLE_RATE
        )
        voice = sum(rng.uniform() / harmonic * np.sin(harmonic * phase) for harmonic in range(1, 25))
        noise = 10 ** rng.uniform(-3, -1) * rng.standard_normal(WINDOW_SAMPLES)
        windows.append(10 ** rng.uniform(-2, -0.5) * (voice * np.sin(rng.uniform(6, 15) * time_s) ** 2 + noise))
    return np.array(windows, np.float32)


def make(name, checkpoints=None, device="cpu"):
    """The network, and whether it has published weights. Random ones get batch norms that fit the signal."""
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    config = NETWORKS[name]
    backbone = None if config is None else {"config": config, "standardise": True, "authors_input": False}
    with torch.device(device):
        network = build_network(name.partition("-")[0], backbone).to(device)
    for layer in list(network.modules()):
        if parametrize.is_parametrized(layer):  # copies would share its class, and `Inference` changes that
            parametrize.remove_parametrizations(layer, "weight")
    if checkpoints and name in PUBLISHED:
        network.load_state_dict(torch.load(Path(checkpoints, PUBLISHED[name]), device, weights_only=True))
        return network.eval(), True
    torch.optim.swa_utils.update_bn([torch.from_numpy(voices(4, seed=1)).to(device)], network)
    return network.eval(), False


def eager(network, precision, windows):
    """With the precision "tf32", torch is left at its defaults, which round the inputs of convolutions."""
    device = next(network.parameters()).device
    with (
        torch.inference_mode(),
        exact_arithmetic() if precision == "float32" else nullcontext(),
        torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"),
    ):
        return log_odds(network(torch.from_numpy(np.stack(windows)).to(device))).cpu().numpy()


def as_published(network):
    """A copy without our changes: torch's usual layout and pooling, and the sinc filters as a convolution."""
    network = copy.deepcopy(network)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data = layer.weight.data.clone(memory_format=torch.contiguous_format)
        elif isinstance(layer, nn.GRU):
            layer.flatten_parameters()
        elif isinstance(layer, ResidualBlock):
            layer.forward = partial(_plain_block, layer)
        elif isinstance(layer, SincBank):
            filters = torch.fft.irfft(torch.view_as_complex(layer.spectra))[:, None, : layer.taps].contiguous()
            layer.forward = partial(_plain_sinc, filters, layer.pooled_bands)
    for layer in network.children() if isinstance(network, LfccLcnn) else ():
        if isinstance(layer, nn.Sequential) and isinstance(layer[1], nn.MaxPool2d):
            layer[1], layer[2] = layer[2], layer[1]
    return network


def _plain_block(block, x):
    skip = x if block.conv_downsample is None else block.conv_downsample(x)
    summed = block.conv2(block.activation(block.bn2(block.conv1(x)))) + skip
    return functional.max_pool2d(summed, (1, 3)) if x.ndim == 4 else functional.max_pool1d(summed, 3)


def _plain_sinc(filters, pooled_bands, waveforms):
    bands = functional.conv1d(waveforms[:, None], filters).abs()
    return functional.max_pool2d(bands[:, None], (pooled_bands, 3))[:, 0]
