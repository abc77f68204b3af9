"""An enhancer in front of a detector, and channels and suites in a project."""

from pathlib import Path

import numpy as np
import pytest

from spoofgauge import SpoofgaugeError, corrupt, libraries, load_audio, load_detector, load_results, measure
from spoofgauge.project.deployed import open_named
from spoofgauge.report.results import Results
from tests.support.optional import needs
from tests.support.project import cli, write_clip
from tests.support.signals import noise

BLUR = """
import numpy as np

def blur(audio, sample_rate):
    assert sample_rate == 16000
    return np.convolve(audio, np.ones({taps}) / {taps}, "same")
"""


def loudness(batch):
    return np.log(np.abs(batch).mean(axis=1) + 1e-9)


@pytest.mark.parametrize(
    ("enhance", "step"), [("gtcrn", "gtcrn"), ("WebRTC", "webrtc:2"), ("webrtc:4,gain_control=false",) * 2]
)
def test_a_detector_hears_the_whole_clip_enhanced(speech, enhance, step):
    needs(step.partition(":")[0])
    noisy = speech + noise(len(speech)) / 5
    plain, cleaned = (load_detector(loudness, window=8000, crop="start", enhance=given) for given in (None, enhance))
    assert plain.score([noisy]) != cleaned.score([noisy]) == plain.score([corrupt(noisy, step)])


def test_a_users_enhancer_gets_whole_clips_and_cannot_spoil_them(speech):
    lengths, untouched = [], speech.copy()

    def halve(audio):
        lengths.append(len(audio))
        audio /= 2
        return audio

    plain, halved = (load_detector(loudness, window=8000, enhance=given).score([speech]) for given in (None, halve))
    assert halved == pytest.approx(plain - np.log(2), abs=1e-5)
    assert lengths == [len(speech)]
    assert np.array_equal(speech, untouched)


@pytest.mark.parametrize(
    ("enhance", "message"),
    [
        ("gtrcn", "Did you mean 'gtcrn'"),
        ("webrtc:9", "nearest valid level is 4"),
        (lambda audio: audio[1:], "on clip 0.*keep a clip's length"),
        (lambda audio: audio * np.nan, "NaN"),
        (lambda audio, sr: audio, "sample_rate"),
    ],
)
def test_a_faulty_enhancer_is_an_error(speech, enhance, message):
    with pytest.raises(SpoofgaugeError, match=message):
        load_detector(loudness, enhance=enhance).score([speech])


def test_the_defence_is_cached_by_its_enhancer_and_agrees_with_measure(project):
    (project.root / "blur.py").write_text(BLUR.format(taps=2))
    project.params["detectors"]["cleaned"] = {"python": "brightness.py:load", "enhance": "blur.py:blur"}
    project.params["studies"] = {"defence": None}
    project.build()
    defence, (plain, cleaned) = project.found.defence, project.found.detectors["threshold"]
    assert defence.select("detector", "plain").unique().rows() == [("cleaned", "mine")]
    assert cleaned < plain
    given = {name: project.params[name] for name in ("corruptions", "statistics", "studies")}
    assert measure(project.params["detectors"], {"calls": project.params["corpora"]["calls"]}, **given).defence.equals(
        defence
    )
    Results.of(project.found).save("saved")
    assert "cleaned less mine" in (project.root / "saved" / "report.html").read_text()
    assert not project.pending()
    (project.root / "blur.py").write_text(BLUR.format(taps=30))
    assert project.pending() == {"score": 4}
    del project.params["detectors"]["cleaned"]
    with pytest.raises(SpoofgaugeError, match="nothing to compare"):
        project.pending()


@pytest.mark.slow
def test_an_enhanced_twin_shares_the_training_and_not_the_threshold(project):
    needs("webrtc")
    project.params["corpora"]["other"] = {"format": "folders", "root": "other", "split": "train"}
    for number in range(20, 80):
        write_clip(project.root / "other" / ("real", "fake")[number % 2] / f"{number}.wav", number)
    plain = {"architecture": "lfcc_lcnn", "train": {"corpus": "other", "epochs": 1, "batch_size": 8}}
    project.params["detectors"] = {"cleaned": plain | {"enhance": "webrtc"}, "plain": plain}
    project.params["corruptions"] = {}
    assert project.pending()["train"] == 1
    project.build()
    thresholds = dict(project.found.detectors.select("detector", "threshold").rows())
    assert thresholds["cleaned"] != thresholds["plain"]
    assert open_named("cleaned", {}, Path("params.yaml")).detector.enhance


def test_a_missing_library_stops_only_work_that_needs_it(project, monkeypatch):
    needs("amr_nb")
    needs("webrtc")
    project.params["corruptions"] = {"amr_nb": [12.2]}
    project.params["detectors"]["mine"]["enhance"] = "webrtc"

    def refused():
        return pytest.raises(SpoofgaugeError, match="apt-get install libopencore-amrnb0")

    with monkeypatch.context() as without:
        without.setattr(libraries, "_installed_version", absent(libraries._installed_version))
        with refused():
            project.build()
        with refused():
            measure(loudness, "audio", corruptions=["amr_nb"])
        assert not project.stored()
    project.build()
    monkeypatch.setattr(libraries, "_installed_version", absent(libraries._installed_version))
    assert not project.pending()
    project.params["corruptions"]["amr_nb"].append(4.75)
    with refused():
        project.build()


def absent(installed_version):
    def version(name):
        if name in libraries.SYSTEM:
            raise OSError
        return installed_version(name)

    return version


def test_a_suite_has_the_same_fingerprints_in_a_project_and_on_the_command_line(project, capsys):
    project.params["corruptions"] = "messaging"
    project.build()
    cli("measure", "audio", "--detector", "brightness.py:load", "--suite", "messaging", "--results", "saved")
    suite = project.found.record.corpora[0].suite
    assert load_results("saved").record.corpora[0].suite == suite
    assert suite.clips_fingerprint in capsys.readouterr().out
    assert suite.fingerprint in (project.root / "saved" / "report.html").read_text()


def test_corrupt_knows_a_projects_own_corruptions(project):
    project.params["corruptions"] = {
        "path": {"chain": ["gain:-10", {"low_pass": [0.2, 0.4]}]},
        "smooth": {"window": "box"},
    }
    project.save()
    cli("corrupt", "audio/real/clip0.wav", "out.wav", "--with", "path:0.4", "--with", "smooth:6")
    expected = corrupt(load_audio("audio/real/clip0.wav"), ["gain:-10", "low_pass:0.4", "smooth:6"])
    assert load_audio("out.wav") == pytest.approx(expected, abs=1e-4)


def test_a_filter_has_no_snr(project):
    metrics = measure(loudness, "audio", corruptions={"low_pass": [0.5], "gaussian_noise": [20]}).metrics
    assert metrics["snr_db"].to_list() == [None, None, pytest.approx(20, abs=0.1)]
