"""`detect` gives a verdict on speech alone."""

import numpy as np
import pytest
import soundfile

from spoofgauge import corrupt, load_audio
from spoofgauge.audio.samples import resample
from spoofgauge.audio.speech import holds_speech
from tests.support.project import cli
from tests.support.signals import DEMO

TIME_S = np.arange(10 * 16_000) / 16_000
HISS = np.random.default_rng(0).standard_normal(len(TIME_S)) / 10
TONE = np.sin(2 * np.pi * 440 * TIME_S) / 2
SOUNDS = {
    "silence": 0 * HISS,
    "hiss": HISS,
    "rumble": np.cumsum(HISS) / 100,
    "swelling hiss": HISS * TIME_S / 10,
    "hum": np.sign(np.sin(2 * np.pi * 60 * TIME_S)) / 10 + HISS / 50,
    "tone": TONE,
    "beeps": TONE * (TIME_S % 1 < 0.5) + HISS / 100,
    "click": 1.0 * (TIME_S == 1),
    "one sample": HISS[:1],
}


@pytest.mark.parametrize("name", SOUNDS)
def test_steady_sounds_are_no_speech(name):
    assert not holds_speech(SOUNDS[name].astype(np.float32), 16_000)


def test_quiet_noisy_narrow_and_rare_speech_is_speech():
    for clip in map(load_audio, sorted(DEMO.glob("real/*.wav"))[::10]):
        assert holds_speech(np.round(clip * 32.768) / 32_768, 16_000)  # 60 dB down, in 16 bits
        assert holds_speech(corrupt(clip, "gaussian_noise", 0, seed=0), 16_000)
        assert all(holds_speech(resample(clip, 16_000, rate), rate) for rate in (8000, 44_100))
        assert holds_speech(np.concatenate([HISS / 20, clip, HISS / 20]), 16_000)
        assert holds_speech(np.concatenate([clip / 50, 3 * HISS[:8000]]), 16_000)


def test_detect_gives_no_verdict_without_speech(project, capsys):
    for name in ("silence", "hiss"):
        soundfile.write(f"{name}.wav", SOUNDS[name], 16_000)
    cli("detect", "--detector", "mine", "--threshold", "-9", "silence.wav", "hiss.wav", "audio/real/clip0.wav")
    assert [line.split()[1:-1] for line in capsys.readouterr().out.splitlines()] == [
        *[["no", "speech"]] * 2,
        ["genuine"],
    ]
