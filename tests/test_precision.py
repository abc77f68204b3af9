"""Scoring in bfloat16. The large layers only take that path on a GPU, or a processor that has it."""

import numpy as np
import pytest
import torch

from spoofgauge import load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.models import cpu
from spoofgauge.models.cpu.vectors import HAS_BFLOAT16
from tests.support.models import SMALL, small_model
from tests.support.signals import noise


def heard(architecture, checkpoint, precision, clips):
    """The scores, and what went into the encoder and came out of it. An untrained head would hide its errors."""
    detector = load_detector(architecture, checkpoint=checkpoint, precision=precision, batch_size=len(clips))
    network, seen = detector.scorer.network, {}
    encode = network.encode

    def recording(features):
        seen.update(features=features, encoded=encode(features))
        return seen["encoded"]

    network.encode = recording
    return detector.score(clips), seen["features"], seen["encoded"], detector.scorer


@pytest.mark.parametrize(
    "architecture",
    ["lfcc_lcnn", "rawnet2", "whisper", "wav2vec2", "hubert", "wav2vec2_bert", "aasist_l", "resnet_spec", "clap"],
)
def test_only_the_encoder_is_rounded_and_it_stays_close(tmp_path, monkeypatch, speech, architecture):
    monkeypatch.setattr(cpu, "SMALLEST_PACKED_LINEAR", 0)  # as in a backbone of real size
    settings = {} if architecture == "lfcc_lcnn" else {"window": 8000}
    if architecture in SMALL:
        small_model(architecture, tmp_path)
        settings["backbone"] = str(tmp_path)
    torch.manual_seed(0)
    checkpoint = tmp_path / "ours.safetensors"
    checkpoints.save(checkpoint, *checkpoints.untrained(ArchitectureSettings(architecture=architecture, **settings)))
    clips = [speech[8000:16_000], noise(8000)]

    scores, features, encoded, _ = heard(architecture, checkpoint, "float32", clips)
    reduced_scores, same_features, rounded, scorer = heard(architecture, checkpoint, "bfloat16", clips)

    assert torch.equal(features, same_features)
    error = ((rounded.float() - encoded).norm() / encoded.norm()).item()
    assert error < 0.03
    stays_exact = scorer.precision == "float32" or (architecture == "aasist_l" and not (scorer.on_gpu or HAS_BFLOAT16))
    assert (error < 1e-5) == stays_exact
    assert reduced_scores == pytest.approx(scores, abs=0.02 * max(1, np.abs(scores).max()))
