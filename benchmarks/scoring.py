"""Scoring a 4 s window, against plain eager float32 at its best batch size."""

import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import soxr
import torch
import transformers
from torch.nn import functional

from benchmarks.timing import clips, least_cpu_s, show
from spoofgauge import load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.models.networks import residual
from spoofgauge.models.networks.base import log_odds
from spoofgauge.models.networks.foundation import BACKBONES as PARTS
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.lcnn import LfccLcnn
from spoofgauge.project.process_tuning import reuse_freed_memory

# The batch sizes that the baseline may choose from.
SMALL = {"lfcc_lcnn": (1, 8), "resnet_spec": (1, 4), "rawnet2": (8, 32), "aasist": (1,), "rawgat_st": (1,)}
BACKBONES = {
    "whisper-tiny": "openai/whisper-tiny",
    "wav2vec2-base": "facebook/wav2vec2-base-960h",
    "wav2vec2_bert": "facebook/w2v-bert-2.0",
}

_LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
_LAYER_NORMS = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
# Time does not depend on the weights' values, so these are built at their full size with random ones.
BY_SHAPE = {
    "wav2vec2-large": ("Wav2Vec2Model", _LARGE, transformers.Wav2Vec2FeatureExtractor()),
    "hubert-large": ("HubertModel", _LARGE | _LAYER_NORMS, transformers.Wav2Vec2FeatureExtractor()),
    "clap": ("ClapModel", {}, transformers.ClapFeatureExtractor(truncation="rand_trunc", frequency_min=50)),
}


def save_by_shape(name, folder):
    class_name, config, extractor = BY_SHAPE[name]
    model_class = getattr(transformers, class_name)
    model_class(model_class.config_class(**config)).save_pretrained(folder)
    extractor.save_pretrained(folder)
    return str(folder)


def direct_sinc(bank, waveforms):
    filters = torch.fft.irfft(torch.view_as_complex(bank.spectra))[:, None, : bank.taps]
    return functional.max_pool2d(functional.conv1d(waveforms[:, None], filters).abs(), (bank.pooled_bands, 3))


def as_published(network):
    """Undo our layout of the weights, and our order of LFCC-LCNN's two maxima."""
    for layer in list(network.modules()):
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.data = layer.weight.data.clone(memory_format=torch.contiguous_format)
    for layer in network.children() if isinstance(network, LfccLcnn) else ():
        if isinstance(layer, torch.nn.Sequential) and isinstance(layer[1], torch.nn.MaxPool2d):
            layer[1], layer[2] = layer[2], layer[1]


def plain_eager(network, windows):
    """The same network as it is usually written: a direct sinc convolution, whole activations, torch's pooling."""
    with (
        torch.inference_mode(),
        mock.patch.object(SincBank, "forward", direct_sinc),
        mock.patch.multiple(
            residual, TILE_VALUES=10**12, max_of_three=partial(functional.max_pool2d, kernel_size=(1, 3))
        ),
    ):
        return log_odds(network(torch.from_numpy(np.stack(windows)))).numpy()


def usual_transformers_s(backbone, window):
    model, extractor = (
        kind.from_pretrained(backbone) for kind in (transformers.AutoModel, transformers.AutoFeatureExtractor)
    )
    encoder = model.get_submodule(PARTS[model.config.model_type.replace("-", "_")].part)
    rate = extractor.sampling_rate
    audio = soxr.resample(window, 16_000, rate)
    with torch.inference_mode():
        return least_cpu_s(lambda: encoder(**extractor(audio, sampling_rate=rate, return_tensors="pt")), repeats=2)


def main():
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    window, baselines, expected = clips()["6.5 s"][:64_000], {}, {}
    precisions = ["float32"] + ["bfloat16"] * torch.ops.mkldnn._is_mkldnn_bf16_supported()
    with tempfile.TemporaryDirectory() as folder:
        # Small ones first: a heap grown by a large model changes how often their baselines page-fault.
        for name in (*SMALL, *BACKBONES, *BY_SHAPE):
            backbone = save_by_shape(name, Path(folder, name)) if name in BY_SHAPE else BACKBONES.get(name)
            settings = ArchitectureSettings(architecture=name.partition("-")[0], backbone=backbone)
            network, info = checkpoints.untrained(settings)
            if name in SMALL:  # batch norms that fit speech, so that the scores' agreement means something
                torch.optim.swa_utils.update_bn([torch.from_numpy(clips()["30 s"][:128_000].reshape(2, -1))], network)
            checkpoints.save(Path(folder, f"{name}.safetensors"), network.eval(), info)
            as_published(network)
            [expected[name]] = plain_eager(network, [window])
            times_s = (least_cpu_s(partial(plain_eager, network, [window] * n), 2) / n for n in SMALL.get(name, ()))
            baselines[name] = min(times_s) if name in SMALL else usual_transformers_s(backbone, window)
            del network
        reuse_freed_memory()  # as scoring jobs do; it lasts for the process, so the baselines come first
        for name, baseline_s in baselines.items():
            for precision in precisions:
                checkpoint = Path(folder, f"{name}.safetensors")
                detector = load_detector(name.partition("-")[0], checkpoint=checkpoint, precision=precision)
                batch = [window] * detector.batch_size
                ours_s = least_cpu_s(partial(detector.score, batch), repeats=2) / len(batch)
                show(
                    f"{name}, {precision}, off by {abs(detector.score(batch[:1])[0] - expected[name]):.0e}",
                    baseline_s,
                    ours_s,
                )
                del detector  # the largest take 5 GB each
    if "bfloat16" not in precisions:
        print("  This processor has no bfloat16 arithmetic, so that precision was not timed.")
