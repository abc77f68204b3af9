"""Detectors that are random, that depend on their batch, or that have changed."""

import copy
import sys

import numpy as np
import pytest
import torch
from torch import nn

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.probes import Behaviour, probe, probe_windows
from spoofgauge.detectors.window import Window
from spoofgauge.errors import DetectorAbsent


def network(dropout=0.0, batch_norm=False, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(
        nn.Unflatten(1, (1, -1)),
        nn.Conv1d(1, 16, 64, 32),
        nn.BatchNorm1d(16) if batch_norm else nn.Identity(),
        nn.ReLU(),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Linear(16, 32),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(32, 2),
    )


def wrapped(model, **settings):
    """As users write it, where we cannot reach the model to call eval()."""
    return load_detector(lambda batch: model(torch.from_numpy(batch)), genuine_column=1, **settings)


def roughness(batch):
    return np.log(np.abs(np.diff(batch)).mean(axis=1))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("fault", "message"), [({"dropout": 0.1}, "is random.*Dropout"), ({"batch_norm": True}, "its batch.*Batch norm")]
)
def test_a_model_left_in_training_mode_is_refused(fault, message, seed):
    model = network(**fault, seed=seed)
    with pytest.raises(SpoofgaugeError, match=message):
        probe(wrapped(model))
    assert probe(load_detector(model, genuine_column=1)).noise == 0
    assert probe(wrapped(model.eval())).noise == 0


@pytest.mark.parametrize("batch_size", [2, 4, 16])
@pytest.mark.parametrize("level", [np.std, np.max])
def test_normalising_over_the_batch_is_refused(level, batch_size):
    with pytest.raises(SpoofgaugeError, match="normalises over the whole batch"):
        probe(load_detector(lambda batch: roughness(batch / level(batch)), batch_size=batch_size))


def test_a_detector_declared_random_matches_itself_but_not_another():
    planned = probe(wrapped(network(0.1), random=True))
    model = network(0.1)
    for _ in range(10):
        assert planned.matches(probe(wrapped(model, random=True)))
        planned.confirm(wrapped(model, random=True))
    model[-1].bias.data[1] += 2
    assert not planned.matches(probe(wrapped(model, random=True)))


@pytest.mark.parametrize("bits", [24, 11, 8])  # float32, TF32, bfloat16
def test_rounding_is_allowed_for(bits):
    rng = np.random.default_rng(0)
    detector = load_detector(lambda batch: roughness(batch) * (1 + 2.0**-bits * rng.uniform(-1, 1, len(batch))))
    assert probe(detector).matches(probe(detector))
    probe(load_detector(roughness)).confirm(detector)


def test_a_slightly_tuned_model_differs_and_a_replaced_one_stops_a_job():
    model = network()
    planned = Behaviour.model_validate_json(probe(wrapped(model)).model_dump_json())
    assert planned.matches(probe(wrapped(copy.deepcopy(model), batch_size=3)))
    model(torch.ones(1, 1000))[0, 1].backward()
    torch.optim.Adam(model.parameters(), 1e-5).step()
    assert not planned.matches(probe(wrapped(model)))
    with pytest.raises(SpoofgaugeError, match="has changed since this run was planned"):
        planned.confirm(wrapped(network(seed=1)))


@pytest.mark.parametrize("rate", [8_000, 48_000])
def test_probes_fill_the_detectors_band(rate):
    for _, window in probe_windows(Window(rate, sample_rate=rate)):
        power = np.abs(np.fft.rfft(window * np.hanning(rate))) ** 2
        assert len(window) == rate and window.dtype == np.float32
        assert power[-rate // 20 :].sum() > 1e-8 * power.sum()


def test_a_command_is_started_three_times_and_once_more_to_confirm(tmp_path):
    script = f'echo >> {tmp_path}/calls; while read f; do echo "$f" $(cksum < "$f" | cut -c1-3); done < "$0"'
    detector = load_detector(command=["sh", "-c", script])
    probe(detector).confirm(detector)
    assert (tmp_path / "calls").read_text() == "\n" * 4


@pytest.mark.parametrize(
    ("settings", "is_absent"),
    [
        ({"python": "gone.py:load"}, True),
        ({"python": "gone.module:load"}, True),
        ({"python": "own.py:without_weights"}, True),
        ({"python": "own.py:without_library"}, True),
        ({"python": "own.py:loading_late"}, True),
        ({"python": "own.py:broken"}, False),
        ({"python": "own.py:misspelt"}, False),
        ({"onnx": "gone.onnx"}, True),
        ({"onnx": "own.py"}, False),
        ({"command": ["venv/bin/python"]}, True),
        ({"command": [sys.executable, "-S", "gone.py"]}, True),
        ({"command": [sys.executable, "-S", "-m", "gone"]}, True),
        ({"command": ["sh", "-c", "gone"]}, True),
        ({"command": ["sh", "-c", "exit 1"]}, False),
        ({"architecture": "aasist", "checkpoint": "gone.pth"}, True),
        ({"architecture": "aasist", "checkpoint": "own.py"}, False),
        ({"huggingface": "./gone"}, True),
    ],
)
def test_an_absent_detector_is_told_from_a_broken_one(tmp_path, monkeypatch, settings, is_absent):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(
        "def without_weights(): open('gone.npy')\n"
        "def without_library(): import gone\n"
        "def loading_late(): return lambda batch: open('gone.npy')\n"
        "def broken(): 1 / 0\n"
    )
    with pytest.raises(SpoofgaugeError) as caught:
        probe(load_detector(settings))
    assert isinstance(caught.value, DetectorAbsent) == is_absent


@pytest.mark.slow
def test_real_weights_pass_in_bfloat16_and_fail_in_training_mode(reference_data):
    checkpoint = reference_data / "checkpoints" / "AASIST-L.pth"
    planned = probe(load_detector("aasist_l", checkpoint=checkpoint))
    reduced = load_detector("aasist_l", checkpoint=checkpoint, precision="bfloat16")
    probe(reduced)
    planned.confirm(reduced)
    model, _ = checkpoints.load(ArchitectureSettings(architecture="aasist_l", checkpoint=str(checkpoint)))
    with pytest.raises(SpoofgaugeError, match="is random"):
        probe(wrapped(model.train().requires_grad_(False), window=16_000))
