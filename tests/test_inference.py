"""The quick layers on a processor, against torch's own."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from transformers.models.wav2vec2.modeling_wav2vec2 import Wav2Vec2Config, Wav2Vec2GroupNormConvLayer

from spoofgauge.models import inference
from spoofgauge.models.cpu_winograd import add_selu
from spoofgauge.models.inference import Inference, accelerate
from spoofgauge.models.networks.residual import ResidualBlock

CPU = torch.device("cpu")


def quick(layer):
    layer = copy.deepcopy(layer)
    accelerate(layer, CPU, torch.float32)
    return layer


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("inputs", "outputs", "bands", "steps"),
    [(1, 32, 23, 100), (32, 32, 23, 3), (32, 64, 24, 41), (64, 64, 1, 8), (32, 24, 11, 30), (24, 24, 23, 7)],
)
def test_the_fused_block_equals_torchs_and_keeps_nan_to_its_clip(capsys, three_threads, inputs, outputs, bands, steps):
    torch.manual_seed(0)
    block = ResidualBlock(inputs, outputs, nn.SELU(), first=False, rows=True).eval().requires_grad_(False)
    block.bn2.running_mean.normal_()
    x = 3 * torch.randn(3, inputs, bands, steps)
    x[2, 0, 0, 1] = torch.nan
    result = quick(block)(x)
    torch.testing.assert_close(result[:2], block(x)[:2], atol=2e-5, rtol=0)
    assert result[2].isnan().any()
    assert not capsys.readouterr().err


def test_the_quick_selu_equals_torchs_and_keeps_nan():
    values = np.append(np.linspace(-40, 5, 10_001), np.nan).astype(np.float32)
    expected = torch.selu(torch.tensor(values)).numpy()
    add_selu(values, np.zeros_like(values))
    np.testing.assert_allclose(values, expected, atol=5e-7)


@pytest.mark.parametrize(("level", "offset"), [(1, 0), (0.01, 1), (0, 0)])
def test_wav2vec2s_first_layer_equals_the_librarys_also_on_a_faint_signal_with_an_offset(capsys, level, offset):
    torch.manual_seed(0)
    layer = Wav2Vec2GroupNormConvLayer(Wav2Vec2Config(conv_dim=(16,) * 7, conv_bias=True)).requires_grad_(False)
    layer.layer_norm.weight.normal_(), layer.layer_norm.bias.normal_()
    x = offset + level * torch.randn(2, 1, 64_000) * torch.tensor([1, 3])[:, None, None]
    torch.testing.assert_close(quick(layer)(x), layer.double()(x.double()).float(), atol=1e-5, rtol=1e-5)
    assert not capsys.readouterr().err


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("fault", ["gone", "other arguments", "other result"])
def test_a_private_operator_that_has_changed_gives_way_to_torchs_layer(monkeypatch, capsys, fault):
    operator = torch.ops.mkldnn._convolution_pointwise
    changed = {"gone": None, "other arguments": lambda x: x, "other result": lambda *given: 1.001 * operator(*given)}
    monkeypatch.setattr(torch.ops.mkldnn, "_convolution_pointwise", changed[fault])
    network = nn.Sequential(nn.Conv1d(2, 8, 3), nn.Conv1d(8, 8, 3)).requires_grad_(False)
    x = torch.randn(2, 2, 50)
    assert torch.equal(quick(network)(x), network(x))
    assert capsys.readouterr().err.count("Using torch's own") == 1


def test_bfloat16_is_float32_on_a_processor_without_it(monkeypatch):
    monkeypatch.setattr(inference, "has_bfloat16", lambda device: False)
    network, windows = nn.Linear(500, 2), np.ones((1, 500), np.float32)
    score = Inference(copy.deepcopy(network), "bfloat16", may_use_gpu=False)
    assert (score.device, score.precision) == ("cpu", "float32")
    assert score(windows) == Inference(network, "float32", may_use_gpu=False)(windows)
