"""The catalogue: real weights, the makers' outputs, downloads from a local server, and what the results must say."""

import hashlib
import json
import shutil
from argparse import Namespace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
import safetensors.torch
import torch

from spoofgauge import SpoofgaugeError, evaluate, load_audio, load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.loading import settings_for
from spoofgauge.detectors.overlap import overlap_notes
from spoofgauge.detectors.published import PUBLISHED, sources
from spoofgauge.errors import DetectorAbsent
from spoofgauge.storage.downloads import PinnedFile
from tests.support.models import by_formula
from tests.support.project import cli
from tests.support.signals import RATE, REPOSITORY, noise, probes


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands in for GitHub, with an empty folder of weights beside it."""
    (tmp_path / "served").mkdir()
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(sources, "GITHUB_FILES", f"http://127.0.0.1:{server.server_port}")
        yield tmp_path / "served"
        server.shutdown()


@pytest.fixture(scope="module")
def trials(reference_data):
    """The clips, whether each is genuine, and RawGAT-ST's published scores."""
    lines = map(str.split, (reference_data / "scores" / "rawgat_st_mul_la19_eval.txt").read_text().splitlines())
    published = {name: (label == "bonafide", float(score)) for name, _, label, score in lines}
    files = sorted((reference_data / "asvspoof2019_la").glob("flac/*.flac"))
    return list(map(load_audio, files)), *map(np.array, zip(*(published[file.stem] for file in files), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "auroc"), [("aasist", 1), ("aasist_l", 1), ("rawgat_st", 1), ("aasist_asvspoof5", 0.65)]
)
def test_the_small_detectors_on_their_real_weights(reference_data, served, monkeypatch, trials, name, auroc):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(reference_data / "checkpoints"))
    clips, is_genuine, _ = trials
    scores = load_detector(name).score(clips)
    assert evaluate(scores[is_genuine], scores[~is_genuine]).auroc == pytest.approx(auroc, abs=0.01)


@pytest.mark.slow
def test_rawgat_st_gives_its_published_scores(reference_data, trials):
    clips, _, published = trials
    detector = load_detector(published="rawgat_st", checkpoint=reference_data / "checkpoints")
    detector.scorer._score = lambda windows: detector.scorer.network(windows)[:, 1]  # the makers' score
    assert detector.score(clips) == pytest.approx(published, abs=0.02)


def test_other_weights_do_not_pass_for_published_ones(reference_data, tmp_path):
    with pytest.raises(SpoofgaugeError, match="does not have the checksum"):
        load_detector(published="aasist", checkpoint=reference_data / "checkpoints" / "AASIST_asvspoof5.pth")
    makers = reference_data / "checkpoints" / "RawGAT_ST_mul.pth"
    load_detector("rawgat_st", checkpoint=makers)
    tensors = torch.load(makers, map_location="cpu")
    torch.save(tensors | {"proj.bias": tensors["proj.bias"] + 1}, tmp_path / "add.pth")
    with pytest.raises(SpoofgaugeError, match="variants compute differently"):
        load_detector("rawgat_st", checkpoint=tmp_path / "add.pth")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("golden", "name"),
    [
        ("w2v2_aasist", "w2v2_aasist"),
        ("xlsr_sls", "xlsr_sls"),
        ("antideepfake_base", "antideepfake_wav2vec_small"),
        ("antideepfake_large", "antideepfake_wav2vec_large"),
    ],
)
def test_self_supervised_detectors_give_their_makers_outputs(reference_data, tmp_path, golden, name):
    golden = json.loads((reference_data / "golden" / f"{golden}.json").read_text())
    tensors = {key: tensor.contiguous() for key, tensor in by_formula(golden["tensors"]).items()}
    if isinstance(source := PUBLISHED[name].source, sources.OnHub):
        file = tmp_path / "model.safetensors"
        safetensors.torch.save_file(tensors, file)
    else:
        torch.save(tensors, file := tmp_path / "model.pth")
    windows = golden["probe_gain"] * probes(golden["probe_samples"], RATE)
    expected = np.array([golden["outputs"]["tones"], golden["outputs"]["bursts"]])
    with torch.no_grad():
        assert PUBLISHED[name].design.load(file)(torch.from_numpy(windows)).numpy() == pytest.approx(expected, abs=1e-4)
    detector = load_detector(published=name, checkpoint=tmp_path if isinstance(source, sources.OnHub) else file)
    assert detector.score(list(windows)) == pytest.approx(expected[:, 1] - expected[:, 0], abs=1e-4)
    assert np.isfinite(detector.score([noise(5000), noise(70_000)])).all()
    with pytest.raises(SpoofgaugeError, match="does not hold the tensors"):
        load_detector("w2v2_aasist" if name == "xlsr_sls" else "xlsr_sls", checkpoint=file)


def test_antideepfake_hears_clips_unpadded_and_recordings_in_parts():
    window = PUBLISHED["antideepfake_xlsr_1b"].design.window
    for seconds, heard_s in [(1, [1]), (16, [16]), (40, [16, 16, 16])]:
        clip = noise(seconds * RATE)
        assert [len(part) / RATE for part in window.cut(clip, window.places(clip, RATE, 0, "a"))] == heard_s


def test_a_download_is_checked_and_kept(served, tmp_path):
    pinned = PinnedFile(f"{sources.GITHUB_FILES}/best.pth", hashlib.sha256(b"weights").hexdigest(), 7)
    with pytest.raises(SpoofgaugeError, match=r"404.*SPOOFGAUGE_WEIGHTS"):
        pinned.fetch()
    (served / "best.pth").write_bytes(b"altered")
    with pytest.raises(SpoofgaugeError, match="does not have its checksum"):
        pinned.fetch()
    assert not list((tmp_path / "weights").iterdir())
    (tmp_path / "weights" / "best.pth").write_bytes(b"my own!")
    (served / "best.pth").write_bytes(b"weights")
    pinned.fetch().write_bytes(b"damaged")
    assert pinned.fetch().read_bytes() == b"weights"
    (served / "best.pth").unlink()
    assert pinned.fetch().read_bytes() == b"weights"
    assert (tmp_path / "weights" / "best.pth").read_bytes() == b"my own!"


def test_a_name_alone_fetches_the_makers_file(reference_data, served):
    with pytest.raises(DetectorAbsent, match="cannot download"):
        load_detector(published="aasist_l")
    folder = served / "clovaai/aasist/a04c9863f63d44471dde8a6abcb3b082b07cd1d1/models/weights"
    folder.mkdir(parents=True)
    file = shutil.copy(reference_data / "checkpoints" / "AASIST-L.pth", folder)
    by_hand = load_detector("aasist_l", checkpoint=file, window=64_600, crop="start")
    assert load_detector(published="AASIST_L").score([noise(99_000)]) == by_hand.score([noise(99_000)])


@pytest.mark.slow
def test_a_project_runs_a_published_detector_and_a_clone_needs_no_weights(project, reference_data, served, monkeypatch):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(reference_data / "checkpoints"))
    project.params |= {"detectors": {"light": {"published": "aasist_l"}}, "corruptions": {}}
    first = project.build()
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(served))
    assert project.build().equals(first)


def test_weights_that_need_a_browser_say_where_they_are():
    with pytest.raises(DetectorAbsent, match=r"drive\.google\.com.*`checkpoint`"):
        load_detector(published="xlsr_sls")
    with pytest.raises(SpoofgaugeError, match="64400 to 65359"):
        load_detector(published="xlsr_sls", window=64_000)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda state, rest: {"state_dict": {f"model.{name}": tensor for name, tensor in state.items()}, **rest},
        lambda state, rest: {"model": {f"module._orig_mod.{name}": tensor for name, tensor in state.items()}, **rest},
        lambda state, rest: {"model_state_dict": state, "ema": {name: 0 * state[name] for name in state}, **rest},
        lambda state, rest: {"my_net": state, **rest},
    ],
)
def test_a_trainers_checkpoint_loads_strictly(tmp_path, wrap):
    network, _ = checkpoints.untrained(settings_for({"architecture": "lfcc_lcnn"}, {}))
    optimiser = torch.optim.Adam(network.parameters())
    network(torch.from_numpy(probes(64_000, RATE))).sum().backward()
    optimiser.step()
    rest = {"optimizer": optimiser.state_dict(), "epoch": 3, "eer": np.float64(0.1), "args": Namespace(out=tmp_path)}
    state, settings = network.state_dict(), settings_for("lfcc_lcnn", {"checkpoint": tmp_path / "last.ckpt"})
    torch.save(wrap(state, rest), settings.checkpoint)
    torch.testing.assert_close(checkpoints.load(settings)[0].state_dict(), state)
    for stored, message in [
        (wrap(dict(list(state.items())[:-1]), rest), "missing"),
        (wrap(state, rest | {"hook": print}), "pickled code is never run"),
        ({"student": state, "teacher": state}, "student, teacher"),
    ]:
        torch.save(stored, settings.checkpoint)
        with pytest.raises(SpoofgaugeError, match=message):
            checkpoints.load(settings)


@pytest.mark.parametrize(
    ("detector", "corpus", "expected"),
    [
        ("aasist", ("asvspoof2019", False), ["trained on ASVspoof 2019 LA"]),
        ("aasist", ("asvspoof5", False), []),
        ("antideepfake_mms_1b", ("in_the_wild", False), []),
        ("antideepfake_mms_1b", ("folders", False, "MLAAD-v5"), ["trained on MLAAD"]),
        ("antideepfake_mms_1b", ("wavefake", True), ["trained on WaveFake", "70 %"]),
        ({"architecture": "rawnet2", "checkpoint": "theirs.pth"}, ("wavefake", True), ["70 %"]),
        ({"architecture": "rawnet2", "checkpoint": "theirs.pth"}, ("wavefake", False), []),
        ({"architecture": "rawnet2"}, ("wavefake", True), []),
        ("own.py:load", ("folders", True), ["split this corpus by a hash"]),
    ],
)
def test_the_results_say_what_a_detector_may_have_heard(detector, corpus, expected):
    notes = overlap_notes(settings_for(detector, {}), *corpus)
    assert all(words in note for words, note in zip(expected, notes, strict=True))


def test_list_and_the_manual_give_the_catalogue(capsys):
    cli("list")
    lines = {line.split()[0]: line for line in reversed(capsys.readouterr().out.splitlines()) if line}
    manual = (REPOSITORY / "docs" / "published.md").read_text()
    for name, entry in PUBLISHED.items():
        assert entry.eer in lines[name] and entry.licence in lines[name] and str(entry.source) in lines[name]
        assert f"`{name.removesuffix('_nda')}`" in manual
