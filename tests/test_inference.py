"""The quick layers on a processor, against torch's own."""

import copy
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
import torch
from torch import nn
from transformers.models.wav2vec2.modeling_wav2vec2 import Wav2Vec2Config, Wav2Vec2GroupNormConvLayer, Wav2Vec2Model

from spoofgauge.models import inference
from spoofgauge.models.cpu import attention, stand_in_for
from spoofgauge.models.cpu.block import SELU_SCALE, UNIT, elu
from spoofgauge.models.cpu.learning import quick_linear_layers
from spoofgauge.models.cpu.vectors import HAS_BFLOAT16, LANES, load, store
from spoofgauge.models.inference import Inference, accelerate
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.residual import ResidualBlock
from spoofgauge.models.networks.resnet import SquareConv
from spoofgauge.models.plain_attention import PlainAttention

CPU = torch.device("cpu")


def quick(layer, dtype=torch.float32):
    layer = copy.deepcopy(layer)
    accelerate(layer, CPU, dtype)
    return layer


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("inputs", "outputs", "bands", "steps"),
    [
        (1, 32, 23, 100),
        (1, 32, 24, 9),
        (32, 32, 23, 3),
        (32, 64, 24, 41),
        (64, 64, 1, 8),
        (32, 24, 11, 30),
        (24, 24, 23, 7),
    ],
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
    @numba.njit
    def in_place(rows):
        for row in range(len(rows)):
            store(elu(load(rows, row, 0)), rows, row, 0)
        return rows

    values = np.append(np.linspace(-100, 5, 1000 * LANES - 3), [np.nan, -np.inf, np.inf]).astype(np.float32)
    found = SELU_SCALE * UNIT * in_place(values.reshape(-1, LANES) / UNIT).ravel()
    np.testing.assert_allclose(found, torch.selu(torch.tensor(values)).numpy(), atol=1e-6)


@pytest.mark.parametrize("samples", [131, 223, 224, 8000, 8001, 8002])
def test_the_quick_sinc_filters_equal_the_plain_ones_and_keep_nan_to_its_clip(capsys, three_threads, samples):
    torch.manual_seed(0)
    bank, x = SincBank(70, taps=129, pooled_bands=3), torch.randn(3, samples)
    x[2, 130] = torch.nan
    result = quick(bank)(x)
    torch.testing.assert_close(result[:2], bank(x)[:2], atol=1e-6, rtol=0)
    assert result[2].isnan().any()
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("inputs", "outputs", "rows", "columns"), [(16, 64, 40, 41), (64, 128, 11, 32), (32, 32, 1, 1), (32, 96, 3, 9)]
)
def test_the_square_convolution_equals_torchs_and_keeps_nan_to_its_clip(
    capsys, three_threads, inputs, outputs, rows, columns
):
    torch.manual_seed(0)
    layer, x = SquareConv(inputs, outputs).requires_grad_(False), torch.randn(3, inputs, rows, columns)
    if inputs == 32:
        layer.bias = nn.Parameter(torch.randn(outputs), requires_grad=False)  # as after folding a batch norm
    x[2, 0, 0, 0] = torch.nan
    result = quick(layer)(x)
    torch.testing.assert_close(result[:2], layer(x)[:2], atol=2e-5, rtol=0)
    assert result[2].isnan().any()
    assert not capsys.readouterr().err


@pytest.mark.parametrize("steps", [3, 4, 5, 6, 7, 600, 1001])
def test_the_strided_convolution_equals_torchs_and_keeps_nan_to_its_clip(capsys, three_threads, steps):
    torch.manual_seed(0)
    layer, x = nn.Conv1d(32, 64, 3, 2, bias=steps % 2 == 1).requires_grad_(False), torch.randn(3, 32, steps)
    x[2, 0, 0] = torch.nan
    result = quick(layer)(x)
    torch.testing.assert_close(result[:2], layer(x)[:2], atol=5e-6, rtol=0)
    assert result[2].isnan().any()
    assert not capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(LANES < 16, reason="the other tests already run without AVX-512 here")
def test_the_kernels_are_right_without_avx_512(tmp_path):
    older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-k", "keeps_nan or keep_nan", "-p", "no:cacheprovider"]
    done = subprocess.run(command, env=os.environ | older, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(not HAS_BFLOAT16, reason="this processor has no AVX-512 BF16")
@pytest.mark.parametrize(("inputs", "outputs"), [(1, 32), (32, 64), (24, 24)])
def test_the_fused_block_in_bfloat16_rounds_as_that_type_does(capsys, inputs, outputs):
    torch.manual_seed(0)
    block = ResidualBlock(inputs, outputs, nn.SELU(), first=False, rows=True).eval().requires_grad_(False)
    x = torch.randn(2, inputs, 23, 50)
    with torch.autocast("cpu", torch.bfloat16):
        result = quick(block, torch.bfloat16)(x)
    assert 1e-4 < (result - block(x)).norm() / block(x).norm() < 1e-2
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("frames", "width", "level"), [(1, 32, 1), (31, 64, 1), (199, 64, 1), (64, 32, 30)])
def test_the_quick_attention_equals_torchs_and_keeps_nan_to_its_clip(three_threads, frames, width, level):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 3, frames, 2, width).transpose(2, 3)
    query[2, 0, 0, 0] = torch.nan
    expected = PlainAttention()(level * query.double(), key.double(), value.double(), None).float()
    result = stand_in_for(PlainAttention())(None, torch.float32)(level * query, key, value, None)
    torch.testing.assert_close(result[:2], expected[:2], atol=1e-5 * level, rtol=0)
    assert result[2].isnan().any()


@pytest.mark.parametrize("is_masked", [False, True])
def test_only_attention_without_a_mask_is_taken_over(monkeypatch, capsys, is_masked):
    torch.manual_seed(0)
    config = Wav2Vec2Config(conv_dim=(16,) * 7, hidden_size=64, num_attention_heads=2, num_hidden_layers=1)
    model, calls, attend = Wav2Vec2Model(config).eval().requires_grad_(False), [], attention.attend
    monkeypatch.setattr(attention, "attend", lambda *given: calls.append(attend(*given)))
    x, mask = torch.randn(2, 8000), (torch.arange(8000) < 4000).expand(2, -1) if is_masked else None
    expected = model(x, mask)[0]
    torch.testing.assert_close(quick(model)(x, mask)[0], expected, atol=1e-4, rtol=0)
    assert (bool(calls), capsys.readouterr().err) == (not is_masked, "")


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


@pytest.mark.parametrize("frozen", [(), ("weight", "bias"), ("weight",)])
@pytest.mark.parametrize("has_bias", [True, False])
def test_quick_linear_layers_learn_as_torchs_do(frozen, has_bias):
    torch.manual_seed(0)
    network, x = nn.Sequential(nn.Linear(256, 256), nn.Linear(256, 256, has_bias)), torch.randn(4, 256, 50).mT
    for name, parameter in network[1].named_parameters():
        parameter.requires_grad = name not in frozen
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    expected = torch.autograd.grad(network(x).square().mean(), learned)
    with quick_linear_layers(network):
        torch.testing.assert_close(
            torch.autograd.grad(network(x).square().mean(), learned), expected, atol=1e-7, rtol=0
        )
    assert "forward" not in vars(network[0])


def test_bfloat16_is_float32_on_a_processor_without_it(monkeypatch):
    monkeypatch.setattr(inference, "has_bfloat16", lambda device: False)
    network, windows = nn.Linear(500, 2), np.ones((1, 500), np.float32)
    score = Inference(copy.deepcopy(network), "bfloat16", may_use_gpu=False)
    assert (score.device, score.precision) == ("cpu", "float32")
    assert score(windows) == Inference(network, "float32", may_use_gpu=False)(windows)
