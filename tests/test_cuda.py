"""On a real card. Where only torch, numpy and transformers are installed: pytest --noconftest tests/test_cuda.py"""

import copy
import gc
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.gpu import PRECISIONS, bound
from benchmarks.networks import eager, make, voices
from spoofgauge.devices import exact_arithmetic, require_gpu
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.inference import Inference, accelerate
from spoofgauge.models.training import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@contextmanager
def card_with(free_mb):
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(
        (torch.cuda.memory_reserved() + free_mb * 1e6) / torch.cuda.mem_get_info()[1]
    )
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


class Clips:
    """Fakes are voices with their high band raised."""

    def __init__(self):
        self.windows, self.labels = voices(32), np.arange(32) % 2
        self.windows[::2] = 3 * np.diff(self.windows[::2], append=0)

    def __len__(self):
        return len(self.labels)

    def batches(self, size, epoch):
        return ((self.windows[at : at + size], self.labels[at : at + size]) for at in range(0, len(self), size))


def judge(genuine, fake):
    return float(np.mean(genuine[:, None] <= fake)), 0.0


def fit(name, state, judge=judge, recomputes=False, **changes):
    network, _ = make(name)
    recipe = replace(ARCHITECTURES[name.partition("-")[0]].hyperparameters, **{"epochs": 3, "batch_size": 16} | changes)
    trainer = Trainer(network, recipe, judge, state, recomputes=recomputes)
    return trainer, trainer.fit(Clips(), Clips())


def same_weights(first, second):
    return all(map(torch.equal, first.network.state_dict().values(), second.network.state_dict().values()))


def test_the_card_is_accepted():
    require_gpu()


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["lfcc_lcnn", "rawnet2", "aasist_l", "resnet_spec", "whisper-tiny", "wav2vec2-base"])
def test_scores_are_the_processors_in_any_batch(capsys, name, precision):
    network, windows = make(name)[0], list(voices(5))
    expected = eager(network, "float32", windows)
    score = Inference(network, precision)
    assert score(windows) == pytest.approx(expected, abs=bound(precision, expected))
    assert score(windows[1:2]) == pytest.approx(expected[1], abs=bound(precision, expected))
    assert score.device == torch.cuda.get_device_name()
    assert "does not work here" not in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(12))
def test_convolutions_of_any_shape_keep_16_bits_and_keep_nan_to_its_clip(capsys, seed):
    rng = np.random.default_rng(seed)
    groups, inputs, outputs, height, width = map(int, rng.integers([1, 1, 16, 5, 5], [3, 70, 150, 12, 200]))
    size, stride, padding = (tuple(rng.integers(low, high, 2).tolist()) for low, high in [(2, 5), (1, 3), (0, 2)])
    torch.manual_seed(seed)
    layer = nn.Conv2d(groups * inputs, groups * outputs, size, stride, padding, groups=groups).requires_grad_(False)
    x = 10.0 ** rng.integers(-9, 9) * torch.randn(3, groups * inputs, height, width)
    x[2, 0, 1, 1] = torch.nan
    expected = copy.deepcopy(layer).double()(x.double())
    accelerate(layer.cuda(), torch.device("cuda"), torch.float32)
    with exact_arithmetic():
        result = layer(x.cuda()).cpu()
    assert (result - expected)[:2].norm() < 2**-16 * expected[:2].norm()
    assert result[2].isnan().any()
    assert not capsys.readouterr().err


def test_a_model_that_does_not_fit_is_a_plain_error(tmp_path):
    with card_with(free_mb=1), pytest.raises(SpoofgaugeError, match="does not fit the GPU"):
        Inference(nn.Linear(20_000, 10_000), "float32")
    with card_with(free_mb=100), pytest.raises(SpoofgaugeError, match="one clip at a time"):
        fit("aasist", tmp_path / "state.pt")


@pytest.mark.parametrize("precision", ["auto", "float32"])
@pytest.mark.parametrize("name", ["lfcc_lcnn", "resnet_spec", "rawnet2", "aasist", "rawgat_st", "whisper-tiny"])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, name, precision):
    monkeypatch.setattr("spoofgauge.models.training.SAVE_EVERY_S", 0)
    verdicts = []

    def dies_in_the_second_epoch(genuine, fake):
        verdicts.append(judge(genuine, fake))
        if len(verdicts) == 2:
            raise KeyboardInterrupt
        return verdicts[-1]

    undisturbed, history = fit(name, tmp_path / "a.pt", precision=precision)
    with pytest.raises(KeyboardInterrupt):
        fit(name, tmp_path / "b.pt", dies_in_the_second_epoch, precision=precision)
    resumed, its_history = fit(name, tmp_path / "b.pt", precision=precision)
    assert its_history == history
    assert same_weights(resumed, undisturbed)


def test_mixed_precision_learns(tmp_path):
    trainer, history = fit("lfcc_lcnn", tmp_path / "state.pt", epochs=20)
    assert trainer.precision == ("bfloat16" if torch.cuda.get_device_capability() >= (8, 0) else "float32")
    assert history[-1]["validation_eer"] == 0
    assert history[-1]["train_loss"] < history[0]["train_loss"] / 2


@pytest.mark.parametrize("name", ["lfcc_lcnn", "resnet_spec", "aasist", "whisper-tiny"])
def test_recomputing_gives_the_same_weights(tmp_path, name):
    assert same_weights(fit(name, tmp_path / "a.pt")[0], fit(name, tmp_path / "b.pt", recomputes=True)[0])


def test_training_on_a_full_card_keeps_the_batch_or_says_what_fits(tmp_path):
    recipe = {"batch_size": 32, "epochs": 1, "precision": "float32"}
    with card_with(free_mb=2500):
        trainer, _ = fit("resnet_spec", tmp_path / "a.pt", **recipe)
        assert trainer.recomputes
        assert trainer.network.bn1.num_batches_tracked == 2  # `make` saw the first
        with pytest.raises(SpoofgaugeError, match=r"32 clips at a time do not fit.*`batch_size: [248]`"):
            fit("aasist", tmp_path / "b.pt", **recipe)
