import json
import subprocess

import numpy as np
import pytest
import soundfile

from spoofgauge import corrupt, load_audio, visqol
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS
from spoofgauge.models.architectures import ARCHITECTURES
from tests.support.project import BIN, cli
from tests.support.signals import REPOSITORY

CLIP = "audio/real/clip0.wav"


def test_corrupt_and_quality_agree_with_python(project, capsys):
    cli("corrupt", CLIP, "out.flac", "--with", "gaussian_noise:20", "--with", "smooth:6,window=box", "--seed", "3")
    expected = corrupt(corrupt(load_audio(CLIP), "gaussian_noise", 20, seed=3), "smooth", 6, window="box")
    assert load_audio("out.flac") == pytest.approx(expected, abs=2e-5)
    cli("quality", CLIP, "out.flac", "--json")
    assert json.loads(capsys.readouterr().out)["visqol"] == pytest.approx(visqol(load_audio(CLIP), expected), abs=0.01)


def test_quality_that_is_undefined_is_null_and_not_acceptable(project, capsys):
    soundfile.write("silence.wav", np.zeros(16_000), 16_000)
    cli("quality", "silence.wav", "silence.wav", "--json")
    assert json.loads(capsys.readouterr().out) == {"visqol": None, "snr_db": None, "acceptable": False}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"corrupt {CLIP} out.wav --with mp3:12", "nearest valid level is 8"),
        (f"corrupt {CLIP} out.wav --with mp3", "mp3 needs a level"),
        (f"corrupt {CLIP} out.mp3 --with mp3:16", "must end in .wav or .flac"),
        (f"corrupt {CLIP} {CLIP} --with mp3:16", "never overwritten"),
        ("quality absent.wav absent.wav", "absent.wav: No such file"),
        (f"detect --detector rawnet2 {CLIP}", "no weights of its own"),
        (f"detect --detector mien {CLIP}", "Did you mean 'mine'"),
        ("metrics absent.txt absent.txt", "cannot read absent.txt"),
        ("init .", "already has Snakefile"),
        ("export out --with mp4", "Did you mean 'mp3'"),
    ],
)
def test_bad_input_gets_a_plain_error(project, words, message):
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        cli(*words.split())


def test_detect_names_an_unreadable_file_and_scores_its_neighbours(project):
    (project.root / "bad.wav").write_text("not audio")
    words = [
        "detect",
        "--detector",
        "mine",
        "--threshold",
        "-2.3",
        "--json",
        CLIP,
        "bad.wav",
        "audio/fake/maker0/clip0.wav",
    ]
    done = subprocess.run([BIN / "spoofgauge", *words], capture_output=True, text=True)
    genuine, fake = json.loads(done.stdout)
    assert (done.returncode, genuine["file"]) == (1, CLIP)
    assert [row["verdict"] for row in (genuine, fake)] == [
        "genuine" if row["score"] >= -2.3 else "fake" for row in (genuine, fake)
    ]
    assert done.stderr.startswith("error: cannot decode bad.wav")


def test_list_and_the_manual_name_everything(capsys):
    cli("list")
    listed = capsys.readouterr().out
    manual = "".join((REPOSITORY / "docs" / page).read_text() for page in ("corruptions.md", "detectors.md"))
    for name in (*CORRUPTIONS, *CHAINS, *ARCHITECTURES):
        assert f"\n{name}" in listed
        assert f"`{name}`" in manual


def test_detect_takes_a_threshold_on_the_detectors_own_scale(project, capsys):
    (project.root / "doubt.py").write_text("def load():\n    return lambda batch: [0.2] * len(batch)\n")
    words = ["detect", CLIP, "--detector", "doubt.py:load", "--higher-means", "fake", "--output", "probability"]
    for threshold, verdict in [(0.1, "fake"), (0.3, "genuine")]:
        cli(*words, "--threshold", threshold, "--json")
        assert json.loads(capsys.readouterr().out)[0]["verdict"] == verdict
    with pytest.raises(SystemExit, match="between 0 and 1"):
        cli(*words, "--threshold", 2)


def test_measure_leaves_a_projects_results_alone(project):
    project.params["corruptions"] = {}
    project.build(report=True)
    before = project.results()
    with pytest.raises(SystemExit, match=r"results of a project.*--results"):
        cli("measure", "audio", "--detector", "brightness.py:load", "--with", "gain:-6")
    assert project.results().equals(before)
