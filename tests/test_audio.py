import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from spoofgauge import SpoofgaugeError, load_audio
from spoofgauge.audio import decoding, pcm, samples
from spoofgauge.audio.finding import find_audio
from tests.support.signals import level_db, noise, strongest_hz, tone


def stereo_tone(rate):
    return np.repeat(0.3 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)[:, None], 2, axis=1).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 8000, 1),
        ("it's $HOME é.WAV", "PCM_16", 44_100, 2),
        ("http:a.wav", "PCM_24", 96_000, 2),
        ('a "b".wav', "FLOAT", 22_050, 1),
        ("a.FLAC", "PCM_24", 48_000, 2),
        ("a.mp3", "MPEG_LAYER_III", 44_100, 2),
        ("a.ogg", "VORBIS", 32_000, 1),
        ("a.m4a", None, 44_100, 2),
    ],
)
def test_common_files_keep_their_pitch_level_and_length(tmp_path, monkeypatch, name, subtype, rate, channels):
    monkeypatch.chdir(tmp_path)
    if subtype:
        soundfile.write(name, stereo_tone(rate)[:, :channels], rate, subtype)
    else:
        with av.open(name, "w") as container:
            stream = container.add_stream("aac", rate=rate, layout="stereo")
            frame = av.AudioFrame.from_ndarray(stereo_tone(rate).T.copy(), format="fltp", layout="stereo")
            frame.sample_rate, frame.pts = rate, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    loaded = load_audio(name)
    assert loaded.dtype == np.float32
    assert len(loaded) == pytest.approx(16_000, abs=400)
    assert strongest_hz(loaded) == pytest.approx(440, abs=1)
    assert level_db(loaded) == pytest.approx(level_db(tone(440)), abs=0.5)
    assert find_audio(tmp_path) == [name]


def test_flac_that_libsndfile_refuses(reference_data):
    assert len(load_audio(reference_data / "asvspoof2019_pa" / "PA_T_0033750.flac")) > 16_000


@pytest.mark.parametrize(
    ("samples", "message"),
    [(None, "cannot decode"), (np.zeros(0), "no samples"), (np.array([0, np.nan] * 50), "NaN")],
)
def test_unusable_files_are_named(tmp_path, samples, message):
    path = tmp_path / "bad.wav"
    path.write_text("not audio") if samples is None else soundfile.write(path, samples, 16_000, "FLOAT")
    with pytest.raises(SpoofgaugeError, match=message) as raised:
        load_audio(path)
    assert "bad.wav" in str(raised.value)


def test_a_clip_past_the_limit_is_refused(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(100 * (decoding.MAX_CLIP_S + 1)), 100)
    with pytest.raises(SpoofgaugeError, match="limit of 3,600 s"):
        load_audio(tmp_path / "long.flac")


@given(st.floats(0.01, 50), st.integers(0, 100))
def test_overflow_is_scaled_down_and_never_clipped(highest, seed):
    original = noise(500, seed)
    original *= highest / samples.peak(original)
    rounded, gain = pcm.to_pcm16(original)
    assert gain == 1 or highest > 0.999
    assert np.abs(pcm.from_pcm16(rounded, gain) - original).max() <= 0.51 / 32_768 / gain


@pytest.mark.parametrize(("rate", "channels"), [(22_050, 1), (44_100, 2)])
def test_joined_files_of_different_kinds_are_refused(tmp_path, rate, channels):
    soundfile.write(tmp_path / "a.mp3", stereo_tone(44_100)[:, :1], 44_100)
    soundfile.write(tmp_path / "b.mp3", stereo_tone(rate)[:, :channels], rate)
    (tmp_path / "both.mp3").write_bytes((tmp_path / "a.mp3").read_bytes() + (tmp_path / "b.mp3").read_bytes())
    with pytest.raises(SpoofgaugeError, match=r"both\.mp3 changes its sample rate or channels"):
        load_audio(tmp_path / "both.mp3")
