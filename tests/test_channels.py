"""The codecs, losses and enhancers of calls, by what they do to speech and by the bits that they spend."""

import numpy as np
import pytest
from scipy import signal

from spoofgauge import SpoofgaugeError, corrupt, libraries, load_audio, visqol
from spoofgauge.audio.samples import resample
from spoofgauge.corpora.inspection import inspect_clip
from spoofgauge.corruptions import bit_rates, call_codecs, codecs, file_codecs
from tests.support.optional import needs
from tests.support.signals import lag_samples, level_db, noise, snr_db, spectrum_db, tone

CODECS = [
    ("amr_nb", 12.2, 4000),
    ("amr_wb", 23.85, 8000),
    ("gsm", 13, 4000),
    ("g729", 8, 4000),
    ("msbc", 60.8, 8000),
    ("lyra", 9.2, 8000),
]


def kbps_of(packets, frame_s, header_bytes=0):
    return 8 * (np.mean([len(packet) for packet in packets]) - header_bytes) / frame_s / 1000


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize(
    ("name", "level"), [*(codec[:2] for codec in CODECS), ("vorbis", 3), ("opus_loss", 1), ("gtcrn", None)]
)
def test_speech_keeps_its_timing_and_level(speech, rate, name, level):
    needs(name)
    speech = resample(speech, 16_000, rate)
    result = corrupt(speech, name, level, sample_rate=rate)
    # The codecs' high-pass filters advance a voice's lowest harmonics, so timing is judged above them.
    band = signal.butter(4, (700, 3000), "bandpass", fs=rate, output="sos")
    assert abs(lag_samples(*(signal.sosfiltfilt(band, clip) for clip in (speech, result)))) <= rate / 8000
    assert level_db(result) == pytest.approx(level_db(speech), abs=2.5)


@pytest.mark.parametrize(("name", "level", "band_hz"), CODECS)
def test_a_codec_has_its_band(name, level, band_hz):
    needs(name)
    spectrum = spectrum_db(corrupt(noise(48_000), name, level, sample_rate=48_000), 48_000)
    inside, outside = (spectrum[round(share * band_hz / 125)] for share in (0.7, 1.1))
    assert outside + 40 < inside > spectrum[8] - 15


@pytest.mark.parametrize(
    ("name", "kbps"),
    [*(("amr_nb", kbps) for kbps in bit_rates.AMR_NB_KBPS), *(("amr_wb", kbps) for kbps in bit_rates.AMR_WB_KBPS)],
)
def test_amr_spends_its_bit_rate(speech, name, kbps):
    needs(name)
    codec = getattr(call_codecs, f"{name}_codec")(kbps)
    spent = kbps_of(codec.encode(resample(speech, 16_000, codec.rate)), 0.02, header_bytes=1)
    assert kbps <= spent < kbps + 0.4  # a frame is filled up to a whole byte


def test_g729_spends_its_bit_rate(speech):
    needs("g729")
    assert kbps_of(call_codecs.g729_codec().encode(resample(speech, 16_000, 8000)), 0.01) == pytest.approx(8)


def test_gsm_msbc_and_opus_spend_their_bit_rates(speech):
    ten_s = np.resize(speech, 160_000)
    assert 8 * len(file_codecs.encode(ten_s[::2], 8000, "WAV", "GSM610")) / 10_000 == pytest.approx(13, abs=0.1)
    assert kbps_of(codecs.encode(speech, 16_000, codecs.MSBC, 60.8)[0], 0.0075) == pytest.approx(60.8)
    for kbps in (12, 32):
        assert kbps_of(call_codecs.opus_codec(16_000, kbps).encode(speech), 0.02) == pytest.approx(kbps, rel=0.15)


@pytest.mark.parametrize("kbps", [3.2, 6, 9.2])
def test_lyra_spends_its_bit_rate(speech, kbps):
    needs("lyra")
    from spoofgauge.corruptions import lyra

    indices = np.array(lyra.encode(speech[:16_000], kbps))
    assert indices.max() == 15
    assert 4 * (indices >= 0).sum() == pytest.approx(1000 * kbps)


@pytest.mark.parametrize(
    ("name", "levels"), [("amr_nb", (4.75, 12.2)), ("amr_wb", (6.6, 23.85)), ("vorbis", (0, 6)), ("lyra", (3.2, 9.2))]
)
def test_more_bits_sound_better(speech, name, levels):
    needs(name)
    low, high = visqol(speech, [corrupt(speech, name, level) for level in levels])
    assert 2.5 < low < high


def test_opus_conceals_a_loss_and_fec_repairs_it(speech):
    def holes(clip):
        return sum(level_db(frame) < -50 for frame in clip[: len(clip) // 320 * 320].reshape(-1, 320))

    steady = tone(220, 2) + noise(32_000) / 10
    assert holes(corrupt(steady, "packet_loss", 10, burst_packets=1)) == 10
    assert holes(corrupt(steady, "opus_loss", 10)) == 0
    barely, concealed, repaired = (
        snr_db(speech, corrupt(speech, "opus_loss", percent, fec=fec))
        for percent, fec in ((0.1, False), (20, False), (20, True))
    )
    assert concealed + 2 < min(repaired, barely)


def test_gtcrn_gives_its_makers_output(reference_data):
    needs("gtcrn")
    noisy, theirs = (load_audio(reference_data / "gtcrn" / name) for name in ("mix.wav", "enh_stream.wav"))
    ours = corrupt(noisy, "gtcrn")
    assert np.abs(ours[: len(theirs)] - theirs)[:-512].max() < 1e-3


@pytest.mark.parametrize(("name", "settings"), [("gtcrn", {}), ("webrtc", {"level": 3, "gain_control": False})])
def test_an_enhancer_lowers_the_noise_and_keeps_the_speech(speech, name, settings):
    needs(name)
    clean = np.pad(speech, (32_000, 0))
    noisy = clean + noise(len(clean)) / 5
    result = corrupt(noisy, name, **settings)
    assert level_db(result[16_000:30_000]) < level_db(noisy[16_000:30_000]) - 12
    assert level_db(result[32_000:]) == pytest.approx(level_db(speech), abs=4)
    assert abs(lag_samples(clean, result)) <= 2


def test_gain_control_raises_quiet_speech(speech):
    needs("webrtc")
    on, off = (level_db(corrupt(speech / 10, "webrtc", 1, gain_control=switch)) for switch in (True, False))
    assert on > off + 3


@pytest.mark.parametrize(("side", "before", "after"), [("both", 1, 1), ("start", 1, 0), ("end", 0, 1)])
def test_padding_is_quiet_and_leaves_the_clip(speech, side, before, after):
    padded = corrupt(speech, "pad_silence", 0.5, side=side, sample_rate=22_050)
    start, middle, end = np.split(padded, [11_025 * before, 11_025 * before + len(speech)])
    assert np.array_equal(middle, speech)
    assert len(end) == 11_025 * after
    assert level_db(np.concatenate([start, end])) == pytest.approx(level_db(speech) - 50, abs=0.2)


@pytest.mark.parametrize(("name", "is_wide"), [("mobile_call", False), ("volte_call", True), ("video_meeting", True)])
def test_only_a_mobile_call_is_narrow(speech, name, is_wide):
    needs(name)
    assert (spectrum_db(corrupt(speech, name))[44] > spectrum_db(speech)[44] - 25) == is_wide


def test_all_that_is_missing_is_named_with_its_command(monkeypatch, speech):
    monkeypatch.setattr(libraries, "version_of", lambda name: None)
    with pytest.raises(
        SpoofgaugeError, match=r"(?s)apt-get install libopencore-amrwb0 libvo-amrwbenc0.*spoofgauge\[lyra\]"
    ):
        corrupt(speech, ["amr_wb:6.6", "lyra:6"])


def test_a_library_that_is_absent_has_no_version(monkeypatch):
    monkeypatch.setitem(libraries.SYSTEM, "no-such-codec", libraries.SystemLibrary("none", "none"))
    assert libraries.version_of("no-such-codec") is libraries.version_of("no-such-package") is None


@pytest.mark.parametrize(("name", "kbps", "header"), [("amr_nb", 12.2, b"#!AMR\n"), ("amr_wb", 23.85, b"#!AMR-WB\n")])
def test_a_voice_note_with_silence_frames_decodes(tmp_path, monkeypatch, speech, name, kbps, header):
    needs(name)
    codec, note = getattr(call_codecs, f"{name}_codec")(kbps, pauses_silent=True), tmp_path / "note.amr"
    paused = np.concatenate([speech, noise(32_000) / 300, speech, noise(160_000) / 300])
    packets = codec.encode(resample(paused, 16_000, codec.rate))
    assert {1, 6} < set(map(len, packets))
    note.write_bytes(header + b"".join(packets))
    assert np.array_equal(load_audio(note, codec.rate), codec.decode(packets))
    assert visqol(paused, load_audio(note)) > 3
    monkeypatch.setattr(libraries, "version_of", lambda name: None)
    with pytest.raises(SpoofgaugeError, match="apt-get install libopencore-amr"):
        inspect_clip(str(note), None)
    monkeypatch.undo()
    note.write_bytes(header + b"".join(packets[:-500]) + packets[20][:-5])
    with pytest.raises(SpoofgaugeError, match=r"note\.amr"):
        load_audio(note)


def test_long_pauses_in_a_voice_note_count_towards_the_limit(tmp_path):
    (tmp_path / "note.amr").write_bytes(b"#!AMR\n" + b"\x7c" * 50 * 3700)
    with pytest.raises(SpoofgaugeError, match="longer than the limit"):
        load_audio(tmp_path / "note.amr")
