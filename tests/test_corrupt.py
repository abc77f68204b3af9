"""`corrupt` and `quality` as people call them: from a notebook, and from a shell."""

import json
import sys

import numpy as np
import pytest
import soundfile
import torch

from spoofgauge import SpoofgaugeError, corrupt, load_audio
from spoofgauge.cli import main
from tests.support.signals import RATE, noise, snr_db, strongest_hz, tone


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for number in (1, 2):
        soundfile.write(f"u{number}.wav", noise(RATE, seed=number), RATE)
    return tmp_path


def command(line):
    main(line.split())


def test_each_clip_gets_its_own_noise_and_always_the_same():
    clips = tone(300), tone(400), tone(300)
    one, other, again = (corrupt(clip, "gaussian_noise", 10) - clip for clip in clips)
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.05
    assert np.array_equal(one, again)


def test_each_file_gets_its_own_noise():
    added = []
    for name in ("u1", "u2"):
        command(f"corrupt {name}.wav {name}.flac --with gaussian_noise:10")
        added.append(load_audio(f"{name}.flac") - load_audio(f"{name}.wav"))
    assert abs(np.corrcoef(*added)[0, 1]) < 0.05


@pytest.mark.parametrize("shape", [(-1,), (1, -1), (-1, 1), (1, 1, -1)])
@pytest.mark.parametrize("holder", [np.asarray, torch.from_numpy])
def test_a_mono_clip_comes_back_in_the_form_it_had(holder, shape):
    given, expected = holder(tone(300).reshape(shape)), corrupt(tone(300), "time_stretch", 1.3).reshape(shape)
    result = corrupt(given, "time_stretch", 1.3)
    assert type(result) is type(given)
    assert np.array_equal(result, expected)


def test_an_array_of_doubles_comes_back_as_float32():
    assert corrupt(np.ones(9), "gain", -10).dtype == np.float32


def test_a_list_of_steps_is_applied_in_order(speech):
    expected = corrupt(corrupt(corrupt(speech, "mp3", 16), "gaussian_noise", 20), "phone_call")
    assert np.array_equal(corrupt(speech, ["mp3:16", ("gaussian_noise", 20), "phone_call"]), expected)
    twice = corrupt(speech, ["gaussian_noise:30"] * 2, clip_id="a")
    assert snr_db(speech, twice) == pytest.approx(27, abs=0.1)
    for faulty in ([[]], [["mp3:16"], 32], [["mp3", 16]], [None]):
        with pytest.raises(SpoofgaugeError):
            corrupt(speech, *faulty)


def test_a_function_is_told_the_rate_or_is_not_run_at_another():
    def hum(audio, level, rng, sample_rate):
        return tone(level, rate=sample_rate)

    assert strongest_hz(corrupt(noise(44_100), hum, 50, sample_rate=44_100), 44_100) == 50
    assert strongest_hz(corrupt(noise(RATE), "hum", 50, python=hum)) == 50
    with pytest.raises(SpoofgaugeError, match=r"written for 16 kHz.*`sample_rate`"):
        corrupt(noise(44_100), lambda audio, level, rng, **settings: -audio, sample_rate=44_100)


@pytest.mark.parametrize("target", ["edited_gain.py:scale", "edited_gain:scale"])
def test_edits_to_a_corruption_and_to_what_it_reads_are_noticed(folder, target):
    def factor():
        return corrupt(np.ones(9, np.float32), "mine", python=target, files=["number.txt"])[0]

    code = "from edited_helper import A\nB = int(open('number.txt').read())\nscale = lambda x, *_: x * A * B * {}"
    files = {"edited_gain.py": code.format(1), "edited_helper.py": "A = 1", "number.txt": "1"}
    for name, text in files.items():
        (folder / name).write_text(text)
    try:
        factors = [factor()]
        for name, text in zip(files, [code.format(2), "A = 3", "5"], strict=True):
            (folder / name).write_text(text)
            factors.append(factor())
    finally:
        sys.modules.pop("edited_helper"), sys.modules.pop("edited_gain", None)
    assert factors == [1, 2, 6, 30]


def test_changes_to_a_folder_of_recordings_are_noticed(folder):
    def heard_hz():
        added = (corrupt(tone(99), "background_noise", 0, folder="noises", seed=seed) - tone(99) for seed in range(9))
        return set(map(strongest_hz, added))

    (folder / "noises" / "later").mkdir(parents=True)
    soundfile.write("noises/hum.wav", tone(500), RATE)
    assert heard_hz() == {500}
    soundfile.write("noises/hum.wav", tone(600), RATE)
    assert heard_hz() == {600}
    soundfile.write("noises/later/whine.wav", tone(700), RATE)
    assert heard_hz() == {600, 700}


@pytest.mark.parametrize("output", ["out.wav", "out.FLAC"])
def test_our_own_output_is_replaced_until_the_user_works_on_it(folder, output):
    for level in (-10, -20):
        command(f"corrupt u1.wav {output} --with gain:{level}")
    assert load_audio(output) == pytest.approx(load_audio("u1.wav") / 10, abs=1e-4)
    with soundfile.SoundFile(output) as ours:
        tag = ours.comment
    with soundfile.SoundFile(output, "w", RATE, 1) as edited:
        edited.comment = tag
        edited.write(tone(300))
    with pytest.raises(SystemExit, match="not replaced"):
        command(f"corrupt u1.wav {output} --with gain:-10")


@pytest.mark.parametrize("output", ["u2.wav", "notes.wav", "link.wav", "folder.wav"])
def test_nothing_else_is_replaced(folder, output):
    (folder / "notes.wav").write_text("no audio")
    (folder / "link.wav").symlink_to("absent.wav")
    (folder / "folder.wav").mkdir()
    before = (folder / output).lstat()
    with pytest.raises(SystemExit, match=f"{output} exists.*not replaced"):
        command(f"corrupt u1.wav {output} --with mp3:16")
    assert (folder / output).lstat().st_ino == before.st_ino


def test_a_file_is_corrupted_at_the_rate_asked_for():
    soundfile.write("high.wav", tone(14_000, rate=44_100), 44_100)
    command("corrupt high.wav out.wav --with mp3:128 --sample-rate 44100")
    audio, rate = soundfile.read("out.wav")
    assert (rate, len(audio), strongest_hz(audio, rate)) == (44_100, 44_100, 14_000)


def test_loud_noise_after_a_clip_is_not_acceptable(speech, capsys):
    soundfile.write("clean.wav", speech, RATE)
    soundfile.write("longer.wav", np.append(speech, 2 * noise(3 * RATE)), RATE)
    command("quality clean.wav longer.wav --json")
    assert json.loads(capsys.readouterr().out) == {"visqol": None, "snr_db": None, "acceptable": False}
