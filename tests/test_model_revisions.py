"""Cached scores and checkpoints are keyed by revisions. If a test here fails, raise the revision and record anew."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from spoofgauge.models import hyperparameters, training
from spoofgauge.models.architectures import ARCHITECTURES, WINDOW_SAMPLES
from spoofgauge.models.building import build_network
from spoofgauge.models.inference import Inference
from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.foundation import describe_backbone
from tests.support.models import by_formula, small_model
from tests.support.signals import noise, probes

SCORES = {
    "lfcc_lcnn": (1, [-0.39284, -2.27236]),
    "resnet_spec": (1, [0.173, -10.86056]),
    "rawnet2": (1, [-0.98313, -0.98408]),
    "rawgat_st": (1, [-0.05979, -0.10922]),
    "aasist": (1, [-0.01678, 0.18413]),
    "aasist_l": (1, [0.26321, 2.0969]),
    "wav2vec2": (1, [0.16423, -0.03617]),
    "hubert": (1, [0.16423, -0.03617]),
    "wav2vec2_bert": (1, [0.48649, 0.33971]),
    "clap": (1, [-0.01179, 0.01684]),
    "whisper": (1, [-0.30522, 0.91418]),
}
TRAINING = (3, [0.28878, 0.53251, -0.61758, 0.52604, 0.21435, 0.25485, -0.71547, 0.51023])


def fill(network):
    """By formula, since torch's own random weights change with its version."""
    described = [
        (name, tensor.shape, "fan_in" if tensor.ndim > 1 else "small" if "bias" in name else "positive")
        for name, tensor in network.named_parameters()
    ]
    network.load_state_dict(network.state_dict() | by_formula(described))
    return network


def scores_of(architecture, folder):
    backbone = None
    if ARCHITECTURES[architecture].backbone:
        small_model(architecture, folder)
        backbone = describe_backbone(architecture, folder, WINDOW_SAMPLES, authors_input=False)
    # Noise fills the empty bands, whose logarithms would be all rounding.
    windows = probes(WINDOW_SAMPLES, 16_000) * np.float32([[1], [8]]) + noise(WINDOW_SAMPLES) / 10
    return Inference(fill(build_network(architecture, backbone)), "float32", may_use_gpu=False)(windows)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_architectures_revision_stands_for_its_scores(tmp_path, architecture):
    revision, scores = SCORES[architecture]
    assert ARCHITECTURES[architecture].revision == revision
    assert scores_of(architecture, tmp_path).tolist() == pytest.approx(scores, rel=1e-4, abs=1e-4)


class Smooth(Network):
    """It has a batch norm and random draws, but no kink at which rounding could send training another way."""

    def __init__(self):
        super().__init__()
        self.front_end = nn.Identity()
        self.layers = nn.Sequential(nn.Linear(6, 5, bias=False), nn.BatchNorm1d(5), nn.Tanh(), nn.Linear(5, 2))

    def encode(self, features):
        return self.layers(features + self.training * torch.rand(features.shape))

    def decide(self, encoded):
        return encoded


class Points:
    labels = np.arange(20) % 2
    values = (np.random.RandomState(0).standard_normal((20, 6)) + labels[:, None]).astype(np.float32)

    def __len__(self):
        return 20

    def batches(self, size, epoch):
        return ((self.values[at : at + size], self.labels[at : at + size]) for at in range(0, 20, size))


def trained(folder):
    """Losses and outputs after each of the two optimisers."""
    figures = []
    for name in ("aasist", "whisper"):
        recipe = replace(ARCHITECTURES[name].hyperparameters, epochs=3, batch_size=8, micro_batch_size=4)
        recipe, network = replace(recipe, learning_rate=0.05, weight_decay=0.1), fill(Smooth())
        history = training.Trainer(network, recipe, lambda *_: (0.0, 0.0), folder / f"{name}.pt").fit(
            Points(), Points()
        )
        figures += [history[-1]["train_loss"], history[-1]["validation_loss"], *network(torch.ones(1, 6))[0].tolist()]
    return figures


def test_the_training_revision_stands_for_what_the_loop_learns(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # a card draws other numbers
    assert (hyperparameters.REVISION, pytest.approx(trained(tmp_path), abs=1e-4)) == TRAINING
