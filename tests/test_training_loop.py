"""The stated batch, whatever the memory. A full card is simulated here; test_cuda.py has the real thing."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from spoofgauge import SpoofgaugeError
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.building import build_network
from spoofgauge.models.networks.foundation import describe_backbone
from spoofgauge.models.training import Trainer
from tests.support.models import small_model
from tests.support.signals import noise
from tests.test_model_revisions import Points, Smooth

RECIPE = replace(ARCHITECTURES["aasist"].hyperparameters, epochs=1, batch_size=20, genuine_weight=0.5)


@pytest.fixture(autouse=True)
def on_the_processor(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


class OneBatch:
    def __init__(self, clips, samples):
        self.windows, self.labels = np.stack([noise(samples, n) * (1 + n) for n in range(clips)]), np.arange(clips) % 2

    def __len__(self):
        return len(self.labels)

    def batches(self, size, epoch):
        torch.manual_seed(0)  # so that a test can draw the same dropout
        return [(self.windows, self.labels)] if epoch is not None else [(self.windows[:2], self.labels[:2])]


def fit(network, clips, state, recomputes=False, **changes):
    trainer = Trainer(network, replace(RECIPE, **changes), lambda *_: (0.0, 0.0), state, recomputes=recomputes)
    trainer.fit(clips, clips)
    return trainer


def kept_bytes(call):
    """Of what the call keeps for backward passes."""
    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: sizes.append(x.nbytes) or x, lambda x: x):
        call()
    return sum(sizes)


@pytest.mark.parametrize(
    "architecture", [pytest.param(name, marks=[pytest.mark.slow] * (name == "rawgat_st")) for name in ARCHITECTURES]
)
def test_recomputing_keeps_less_and_gives_the_whole_batchs_gradients_and_statistics(tmp_path, architecture):
    clips, backbone = {"lfcc_lcnn": OneBatch(6, 64_000), "rawgat_st": OneBatch(2, 64_000)}, None
    clips = clips.get(architecture, OneBatch(6, 8000))
    if ARCHITECTURES[architecture].backbone:
        small_model(architecture, tmp_path)
        backbone = describe_backbone(architecture, tmp_path, 8000, authors_input=False)
    network = build_network(architecture, backbone)
    plain = copy.deepcopy(network).train()
    torch.manual_seed(0)
    whole = kept_bytes(
        lambda: cross_entropy(plain(torch.from_numpy(clips.windows)), torch.from_numpy(clips.labels)).backward()
    )
    assert kept_bytes(lambda: fit(network, clips, tmp_path / "state.pt", recomputes=True)) < 0.95 * whole
    gradients = [{name: weight.grad for name, weight in each.named_parameters()} for each in (network, plain)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(dict(network.named_buffers()), dict(plain.named_buffers()), rtol=0, atol=0)


def filling_up(network, last_layer, is_full):
    def check(layer, arguments):
        if layer.training and is_full(len(arguments[0])):
            raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")

    last_layer.register_forward_pre_hook(check)
    return network


def test_a_card_that_fills_up_gives_the_same_weights(tmp_path):
    roomy, clips, tries = build_network("aasist_l"), OneBatch(4, 8000), iter([False, True, False, False])
    cramped = copy.deepcopy(roomy)
    filling_up(cramped, cramped.out_layer, lambda _: next(tries))
    assert fit(cramped, clips, tmp_path / "a.pt", epochs=3).recomputes
    fit(roomy, clips, tmp_path / "b.pt", epochs=3)
    torch.testing.assert_close(cramped.state_dict(), roomy.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("most_clips", "message"), [(7, "20 clips at a time do not fit.*`batch_size: 5`.*batch norms"), (0, "not even one")]
)
def test_a_card_too_small_for_the_batch_says_what_fits(tmp_path, most_clips, message):
    network = Smooth()
    network.layers[1] = network.layers[1] if most_clips else torch.nn.Identity()  # one value has no statistics
    with pytest.raises(SpoofgaugeError, match=message):
        fit(filling_up(network, network.layers[-1], lambda clips: clips > most_clips), Points(), tmp_path / "state.pt")


def test_bfloat16_is_not_quietly_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr("spoofgauge.models.training.has_bfloat16", lambda device: False)
    with pytest.raises(SpoofgaugeError, match="has no bfloat16"):
        fit(Smooth(), Points(), tmp_path / "state.pt", precision="bfloat16")
