"""The small networks, against the reference implementations' outputs."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from spoofgauge import SpoofgaugeError, evaluate, load_audio, load_detector
from spoofgauge.corpora.asvspoof import read_protocol
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.models.networks.front_ends import Lfcc
from tests.support.models import by_formula
from tests.support.signals import noise, probes


def saved(architecture, folder):
    torch.manual_seed(0)
    checkpoints.save(
        folder / "model.safetensors", *checkpoints.untrained(ArchitectureSettings(architecture=architecture))
    )
    return folder / "model.safetensors"


@pytest.mark.parametrize("name", ["lfcc_lcnn", "resnet_spec", "rawnet2", "rawgat_st", "aasist"])
def test_golden_outputs_both_as_trained_and_as_scored(reference_data, tmp_path, name):
    golden = json.loads((reference_data / "golden" / f"{name}.json").read_text())
    torch.save({f"module.{key}": value for key, value in by_formula(golden["tensors"]).items()}, tmp_path / "a.pth")
    expected = np.array([golden["outputs"]["tones"], golden["outputs"]["bursts"]])
    clips = probes(64_000, 16_000) * golden["probe_gain"]
    network, _ = checkpoints.load(ArchitectureSettings(architecture=name, checkpoint=str(tmp_path / "a.pth")))
    assert network(torch.from_numpy(clips)).detach().numpy() == pytest.approx(expected, abs=1e-4)
    scores = load_detector(name, checkpoint=tmp_path / "a.pth").score(list(clips))
    assert scores == pytest.approx(expected[:, 1] - expected[:, 0], abs=2e-4)


def test_lfcc_of_the_probe():
    features = Lfcc()(torch.from_numpy(probes(64_000, 16_000)))[0, 0]
    assert features[[0, 1, 2, 20, 40], 200].tolist() == pytest.approx(
        [-11.0739, 3.5476, -2.3418, 0.0178, 0.4887], abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "file", "logits"),
    [
        ("aasist", "AASIST.pth", [[3.3679, -4.4565], [-2.9917, 1.4275]]),
        ("aasist_l", "AASIST-L.pth", [[7.0804, -6.3746], [0.2243, 0.2563]]),
    ],
)
def test_published_checkpoints_give_their_logits(reference_data, name, file, logits):
    detector = load_detector(name, checkpoint=reference_data / "checkpoints" / file)
    scores = detector.score([probes(64_000, 16_000)[0], np.zeros(64_000)])
    assert scores == pytest.approx(np.diff(logits).ravel(), abs=1e-3)


def test_aasist_separates_the_asvspoof_clips(reference_data):
    folder = reference_data / "asvspoof2019_la"
    labels = dict(read_protocol(folder / "ASVspoof2019.LA.cm.eval.trl.txt").select("id", "label").rows())
    files = sorted(folder.glob("flac/*.flac"))
    scores = load_detector("aasist", checkpoint=reference_data / "checkpoints" / "AASIST.pth").score(
        map(load_audio, files)
    )
    is_genuine = np.array([labels[file.stem] == "genuine" for file in files])
    assert (len(files), evaluate(scores[is_genuine], scores[~is_genuine]).eer) == (22, 0)


@pytest.mark.parametrize("name", ["lfcc_lcnn", "rawnet2", "aasist_l", "resnet_spec"])
def test_a_clip_scores_the_same_alone_and_beside_louder_and_longer_ones(tmp_path, speech, name):
    window = {} if name == "lfcc_lcnn" else {"window": 16_000}
    detector = load_detector(name, checkpoint=saved(name, tmp_path), batch_size=8, **window)
    clip = speech[:16_000]
    assert detector.score([9 * noise(40_000), clip, clip[:900]])[1] == pytest.approx(
        detector.score([clip])[0], abs=1e-4
    )


def test_running_out_of_gpu_memory_lowers_the_batch(tmp_path):
    detector = load_detector("lfcc_lcnn", checkpoint=saved("lfcc_lcnn", tmp_path), batch_size=8)
    clips = [noise(16_000, seed) for seed in range(9)]
    expected = detector.score(clips)

    def small_card(module, arguments):
        if len(arguments[0]) > 2:
            raise torch.OutOfMemoryError

    detector.scorer.network.register_forward_pre_hook(small_card)
    assert detector.score(clips) == pytest.approx(expected, abs=1e-5)
    assert detector.batch_size == 2


def test_loading_is_strict(tmp_path):
    network, _ = checkpoints.untrained(ArchitectureSettings(architecture="aasist_l"))
    torch.save(network.state_dict(), tmp_path / "l.pth")
    with pytest.raises(SpoofgaugeError, match=r"l\.pth does not hold the tensors of aasist.*another shape"):
        load_detector("aasist", checkpoint=tmp_path / "l.pth")
    with pytest.raises(SpoofgaugeError, match="holds aasist_l, not rawnet2"):
        load_detector("rawnet2", checkpoint=saved("aasist_l", tmp_path))
    with pytest.raises(SpoofgaugeError, match="no weights of its own"):
        load_detector("rawnet2")


def test_pickled_code_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"weight": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(SpoofgaugeError, match="pickled code is never run"):
        load_detector("aasist", checkpoint=tmp_path / "trap.pth")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        (
            "models.training models.inference models.building models.networks.aasist models.networks.rawnet2",
            "av polars pydantic numba soxr snakemake",
        ),
        (
            "project.job project.launch measuring",
            "torch",
        ),
        ("cli", "numpy"),
    ],
)
def test_imports_stay_light(modules, absent):
    code = f"import sys, {', '.join(f'spoofgauge.{name}' for name in modules.split())}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(absent.split()) & set(loaded)
