"""What each kind of detector says of itself, models in this process, and probabilities at their ends."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors.loading import settings_for
from tests.support.signals import noise, tone


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "give exactly one of architecture, python"),
        ({"python": "a.py:f", "onnx": "a.onnx"}, "give exactly one"),
        ({"pyton": "a.py:f"}, "Did you mean 'python'"),
        ({"python": "a.py:f", "treshold": 1}, "Did you mean 'threshold'"),
        ({"python": "a.py:f", "checkpoint": "a"}, "checkpoint does not apply with `python`"),
        ({"scores": "a", "gpu": True}, "gpu does not apply with `scores`"),
        ({"onnx": "a", "crop": "strat"}, "^here: crop: unknown value 'strat'. Did you mean 'start'"),
        ({"architecture": "aasist", "train": {"epochs": 0}}, "^here: train.epochs: it should be greater"),
        ("assist", "Did you mean 'aasist'"),
        ("a.py", "file.py:function"),
        ("weights.pth", "give this as `checkpoint`"),
        (nn.Linear, "is no detector"),
    ],
)
def test_wrong_settings_are_explained(given, message):
    with pytest.raises(SpoofgaugeError, match=message):
        settings_for(given, {}, "here")


def test_a_name_finds_its_kind_and_idle_settings_pass(folder):
    (folder / "tuned").mkdir()
    names = ["rawnet2", "a.py:load", "pkg.mod:load", folder / "a.onnx", "tuned", "owner/model"]
    kinds = ["architecture", "python", "python", "onnx", "huggingface", "huggingface"]
    assert [settings_for(name, {}).kind for name in names] == kinds
    assert settings_for({"Architecture": "AASIST", "onnx": None, "sample_rate": 16_000}, {}).architecture == "aasist"
    loaded = load_detector(len)
    assert load_detector(loaded) is loaded
    with pytest.raises(SpoofgaugeError, match="loaded already"):
        load_detector(loaded, threshold=1)


def test_settings_answer_without_torch(folder):
    program = """import sys
from spoofgauge.detectors.loading import settings_for
for given in ({"architecture": "whisper", "checkpoint": "a.pt"}, "a.py:f", "a.onnx", {"command": ["a"]}):
    s = settings_for(given, {})
    s.rate_hz(), s.inputs(), s.scoring_settings(), s.wants_gpu(), s.needed_memory_mb(), s.seconds_per_window()
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_only_what_changes_scores_is_in_the_scoring_settings():
    def described(*words, **settings):
        return json.dumps(settings_for({"command": words, **settings}, {}).scoring_settings())

    usual = described("/home/a/run", "--api-key=one", "--token", "one", "--beam=1")
    assert "home" not in usual
    idle = {"threshold": 1, "gpu": False, "batch_size": 2, "memory_mb": 9, "timeout_s": 1, "files": ["x"]}
    assert usual == described("/home/b/run", "--api-key=two", "--token", "two", "--beam=1", **idle)
    assert usual != described("/home/a/run", "--api-key=one", "--token", "one", "--beam=2")
    assert described("a") != described("a", sample_format="float32") != described("a", crop="start")
    assert settings_for("a.py:f", {}).scoring_settings() != settings_for("a.py:g", {}).scoring_settings()


@pytest.mark.parametrize(
    ("helper", "wants_gpu"), [("import os, scipy.signal", False), ("def f():\n import torch", True), ("import x", True)]
)
def test_python_code_asks_for_a_card_unless_its_imports_cannot_use_one(folder, helper, wants_gpu):
    (folder / "own.py").write_text("import numpy\nfrom parts import helper")
    (folder / "parts").mkdir()
    (folder / "parts" / "helper.py").write_text(helper)
    settings = settings_for("own.py:load", {})
    assert settings.wants_gpu() == wants_gpu == (settings.needed_memory_mb() > 1000)
    assert [file.name for each in settings.inputs() for file in each.find()] == ["own.py", "helper.py"]
    assert settings_for(settings, {"gpu": not wants_gpu}).wants_gpu() != wants_gpu


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine on which torch has no card")
def test_a_card_that_cannot_be_used_is_an_error_with_its_remedy(folder):
    (folder / "own.py").write_text("import torch\ndef load(): return len")
    (folder / "plain.py").write_text("def load(): return len")
    (folder / "a.pth").touch()
    for model in ("own.py:load", {"architecture": "aasist", "checkpoint": "a.pth"}):
        with pytest.raises(SpoofgaugeError, match=r"torch cannot use.*`gpu: false`"):
            settings_for(model, {}).open(given_card=True)
    settings_for("plain.py:load", {"gpu": True}).open(given_card=True).close()


class Watched(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.frozen, self.head = nn.BatchNorm1d(1000), nn.Dropout(), nn.Linear(1000, 2)

    def forward(self, batch):
        assert not torch.is_grad_enabled() and batch.max() < 0.9
        return self.head(self.frozen(self.norm(batch)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_a_module_is_scored_as_it_is_and_left_as_it_was(dtype):
    model = Watched().to(dtype)
    model.frozen.eval()
    detector = load_detector(model, window=1000, sample_rate=22_050, genuine_column=1)
    [score] = detector.score([noise(1000)], 22_050)
    with pytest.raises(SpoofgaugeError, match="on clip 1, the detector raised AssertionError"):
        detector.score([noise(1000), tone(440, amplitude=1)])
    assert [part.training for part in model.modules()] == [True, True, False, True]
    assert model.norm.num_batches_tracked == 0 and model.head.weight.requires_grad
    assert (detector.scorer.device, f"torch.{detector.scorer.precision}") == ("cpu", str(dtype))
    with torch.no_grad():
        fake, genuine = model.eval()(torch.from_numpy(noise(1000))[None].to(dtype))[0].tolist()
    assert score == genuine - fake


def test_a_model_that_returns_more_than_scores_is_told_so():
    with pytest.raises(SpoofgaugeError, match="Return the scores alone"):
        load_detector(lambda batch: (batch, batch[:, :2])).score([noise(100)])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_probability_of_0_or_1_lies_just_past_its_neighbour(dtype):
    ends = torch.tensor([0, 1], dtype=dtype)
    values = torch.cat([ends, torch.nextafter(ends, ends.flip(0))])
    zero, one, above_zero, below_one = load_detector(lambda _: values, output="probability").score([noise(9)] * 4)
    assert one - below_one == pytest.approx(np.log(2), abs=0.01)
    assert 0 <= above_zero - zero < 0.7


@pytest.mark.parametrize(("form", "highest"), [("{:.2f}", 5.3), ("{:.6f}", 14.5), ("{!s}", 17.3), ("{:.17g}", 17.3)])
def test_a_score_files_digits_bound_its_log_odds(form, highest):
    values = np.float32([1, 0, *np.random.default_rng(0).random(50)])
    written = np.array([float(form.format(value)) for value in values])
    log_odds = settings_for({"scores": "a", "output": "probability"}, {}).log_odds(written, ["id"] * 52)
    assert highest - 0.1 < log_odds[0] < highest + 2
    assert log_odds[1] > -40


@given(st.lists(st.floats(0, 1, allow_subnormal=False), min_size=1, unique=True))
def test_written_probabilities_keep_their_order(values):
    written = np.unique([0, 1, *values])
    log_odds = settings_for({"scores": "a", "output": "probability"}, {}).log_odds(written, ["id"] * len(written))
    assert np.isfinite(log_odds).all() and (np.diff(log_odds) >= 0).all()
    assert log_odds[0] < log_odds[1] and log_odds[-2] < log_odds[-1]
