"""Files that are damaged, or only look it; channels; and finding audio."""

import io
import struct

import av
import numpy as np
import pytest
import soundfile

from spoofgauge import SpoofgaugeError, load_audio
from spoofgauge.audio.finding import find_audio, search
from spoofgauge.corpora.inspection import SILENT, digest_of, inspect_clip, load_clip, stamp_of
from spoofgauge.storage.files import digest_file
from tests.support.signals import noise

SOUND = noise(48_000, 0)
KINDS = ["WAV", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "FLAC", "MP3", "OGG", "mp4", "matroska"]


def encoded(kind, tmp_path, audio=SOUND):
    if kind.isupper():
        soundfile.write(buffer := io.BytesIO(), audio, 16_000, format=kind)
        return buffer.getvalue()
    with av.open(str(tmp_path / ".made"), "w", kind, options={"movflags": "faststart"}) as container:
        stream = container.add_stream("aac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(audio[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return (tmp_path / ".made").read_bytes()


@pytest.fixture
def load(tmp_path):
    def load_bytes(content):
        (tmp_path / "clip.wav").write_bytes(content)
        return load_audio(tmp_path / "clip.wav")

    return load_bytes


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_was_cut_short_is_refused(tmp_path, load, kind):
    whole = encoded(kind, tmp_path)
    assert len(load(whole)) == pytest.approx(len(SOUND), abs=1200)
    for share in (0.3, 0.5, 0.9):
        with pytest.raises(SpoofgaugeError, match=r"clip\.wav"):
            load(whole[: int(share * len(whole))])


@pytest.mark.parametrize("kind", ["FLAC", "MP3", "OGG", "mp4"])
@pytest.mark.parametrize("filling", [b"", bytes(2000)])
def test_a_file_with_a_hole_is_refused(tmp_path, load, kind, filling):
    whole = encoded(kind, tmp_path)
    with pytest.raises(SpoofgaugeError, match=r"clip\.wav"):
        load(whole[: len(whole) // 2] + filling + whole[len(whole) // 2 + 2000 :])


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "MP3", "OGG"])
@pytest.mark.parametrize("tail", [bytes(100), bytes(20_000), b"LYRICSBEGIN" + b"la" * 200])
def test_padding_after_the_audio_does_no_harm(tmp_path, load, kind, tail):
    whole = encoded(kind, tmp_path)
    assert np.array_equal(load(whole + tail)[: len(SOUND)], load(whole))


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path, load, size):
    whole = encoded("WAV", tmp_path)
    assert np.array_equal(load(whole[:40] + struct.pack("<I", size) + whole[44:]), load(whole))


def test_a_video_may_outlast_its_sound(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        sound, video = container.add_stream("flac", rate=16_000, layout="mono"), container.add_stream("mpeg4", rate=1)
        video.width = video.height = 16
        frame = av.AudioFrame.from_ndarray(SOUND[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux(sound.encode(frame) + sound.encode(None))
        for _ in range(10):
            container.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")))
    assert len(load_audio(tmp_path / "a.mkv")) == len(SOUND)


def test_a_script_that_names_other_files_is_not_audio(tmp_path, load):
    soundfile.write(tmp_path / "other.wav", SOUND, 16_000)
    with pytest.raises(SpoofgaugeError, match="no audio format"):
        load(b"ffconcat version 1.0\nfile other.wav\n")


@pytest.mark.parametrize("level", [1, 1e-7, 1e-25])
def test_an_inverted_channel_and_a_very_low_level_are_heard_faithfully(tmp_path, level):
    left = SOUND * np.float32(level)
    soundfile.write(tmp_path / "a.wav", np.stack([left, -left], axis=1), 16_000, "FLOAT")
    assert np.array_equal(load_audio(tmp_path / "a.wav"), left)
    assert not inspect_clip(str(tmp_path / "a.wav"), None).fault


def test_two_parties_are_mixed_unless_one_is_chosen(tmp_path):
    path, other = tmp_path / "call.wav", noise(48_000, 1)
    soundfile.write(path, np.stack([SOUND, other], axis=1), 16_000, "FLOAT")
    assert np.array_equal(load_audio(path), (SOUND + other) / 2)
    assert np.array_equal(load_audio(path, channel=1), other)
    assert len(load_audio(path, sample_rate=8000)) == 24_000
    with pytest.raises(SpoofgaugeError, match="no channel 2"):
        load_clip(str(path), 16_000, 2)
    assert digest_of(str(path), None) == digest_file(path)
    assert len({inspect_clip(str(path), channel).digest for channel in (None, 0, 1)}) == 3


def test_a_mono_file_in_a_corpus_of_calls_is_used_as_it_is(tmp_path):
    soundfile.write(tmp_path / "a.wav", SOUND, 16_000, "FLOAT")
    assert np.array_equal(load_clip(str(tmp_path / "a.wav"), 16_000, 1), SOUND)


@pytest.mark.parametrize("subtype", ["PCM_16", "ALAW"])
def test_digital_silence_is_found(tmp_path, subtype):
    path = str(tmp_path / "a.wav")
    assert stamp_of(path) == ""
    soundfile.write(path, np.zeros(8000), 8000, subtype)
    assert inspect_clip(path, None)[1:] == (16_000, SILENT)


def test_audio_is_found_under_any_name(tmp_path):
    for name, kind in {"a.mov": "mp4", "b.dat": "mp4", "c.caf": "CAF", "d.sph": "NIST", "e": "WAV"}.items():
        (tmp_path / name).write_bytes(encoded(kind, tmp_path))
    for name in ("notes.txt", "features.dat", "broken.3gp"):
        (tmp_path / name).write_text("no audio")
    found = search(tmp_path)
    assert (found.audio, found.strange) == (["a.mov", "b.dat", "broken.3gp", "c.caf", "d.sph", "e"], ["features.dat"])


def test_links_are_followed_but_no_folder_is_read_twice(tmp_path):
    for name in ("corpus/real/a.wav", "store/b.wav", "private/c.wav"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    links = {"real/self": ".", "real/up": "../..", "alias": "real", "fake": "../store", "fake/back": "../corpus"}
    for name, target in links.items():
        (tmp_path / "corpus" / name).symlink_to(target)
    assert find_audio(tmp_path / "corpus") == ["fake/b.wav", "real/a.wav"]
