"""Each corruption, by what it does to a signal at three sample rates."""

import librosa
import numpy as np
import pytest
import soundfile
from scipy import signal

from spoofgauge import SpoofgaugeError, corrupt, load_audio
from spoofgauge.audio.decoding import decode
from spoofgauge.audio.samples import resample
from spoofgauge.corruptions import codecs, room_bank, rooms
from tests.support.signals import impulse, lag_samples, level_db, noise, snr_db, spectrum_db, strongest_hz, tone

FRAME = {16_000: 2048, 22_050: 2880, 48_000: 6144}  # about 128 ms


@pytest.fixture(scope="module", params=[16_000, 22_050, 48_000])
def rate(request):
    return request.param


@pytest.fixture(scope="module")
def speech(speech, rate):
    return resample(speech, 16_000, rate)


@pytest.mark.parametrize("name", ["gaussian_noise", "background_noise"])
def test_noise_reaches_the_snr_and_is_the_same_at_each_level(rate, speech, name):
    loud, quiet = (corrupt(speech, name, level, sample_rate=rate) for level in (5, 40))
    assert (snr_db(speech, loud), snr_db(speech, quiet)) == pytest.approx((5, 40), abs=0.01)
    assert np.corrcoef(loud - speech, quiet - speech)[0, 1] > 0.9999
    for other in ({"seed": 1}, {"clip_id": "other"}):
        assert abs(np.corrcoef(loud - speech, corrupt(speech, name, 5, **other, sample_rate=rate) - speech)[0, 1]) < 0.2


@pytest.mark.parametrize("name", ["gaussian_noise", "background_noise"])
def test_a_dc_offset_is_not_signal(rate, speech, name):
    offset = speech + np.float32(0.4)
    added = corrupt(offset, name, 20, sample_rate=rate) - offset
    assert level_db(speech) - level_db(added) == pytest.approx(20, abs=0.02)


def test_a_dc_offset_is_not_noise_nor_sound(rate, speech, tmp_path):
    soundfile.write(tmp_path / "offset.wav", noise(rate) + 0.5, rate)
    added = corrupt(speech, "background_noise", 20, folder=tmp_path, sample_rate=rate) - speech
    assert level_db(speech) - level_db(added - added.mean()) == pytest.approx(20, abs=0.02)
    padded = np.pad(tone(300, rate=rate), rate) + np.float32(0.2)
    assert len(corrupt(padded, "trim_silence", "edges", sample_rate=rate)) == pytest.approx(rate, rel=0.03)
    heard = corrupt(speech + np.float32(0.4), "reverb", 0.2, sample_rate=rate)
    assert level_db(heard) == pytest.approx(level_db(speech), abs=0.02)


def test_a_noise_recording_is_resampled_and_looped(rate, speech, tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.sin(2 * np.pi * 1000 * np.arange(4000) / 8000) / 2, 8000)
    added = corrupt(speech, "background_noise", 10, folder=tmp_path, sample_rate=rate) - speech
    assert strongest_hz(added, rate) == pytest.approx(1000, abs=1)
    assert level_db(added[-4000:]) == pytest.approx(level_db(added), abs=0.2)


def test_silence_in_a_noise_recording_never_leaves_a_clip_clean(rate, tmp_path):
    soundfile.write(tmp_path / "sparse.wav", np.pad(noise(500), 50_000), rate)
    for seed in range(5):
        assert snr_db(
            tone(300, rate=rate),
            corrupt(tone(300, rate=rate), "background_noise", 10, seed=seed, folder=tmp_path, sample_rate=rate),
        ) == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("cutoff", [0.1, 0.3, 0.5])
@pytest.mark.parametrize(("name", "power"), [("low_pass", 10), ("high_pass", -10)])
def test_filters_are_causal_butterworths_of_order_five(rate, name, power, cutoff):
    response = corrupt(impulse(rate, at=100), name, cutoff, sample_rate=rate)
    assert not response[:100].any()
    for frequency_hz in (round(8000 * cutoff * factor) for factor in (0.5, 1, 1.5)):
        warped = np.tan(np.pi * frequency_hz / rate) / np.tan(np.pi * 8000 * cutoff / rate)
        assert 2 * abs(np.fft.rfft(response)[frequency_hz]) == pytest.approx((1 + warped**power) ** -0.5, rel=0.01)


@pytest.mark.parametrize("semitones", [-2, 0.5, 2])
def test_pitch_shift(rate, speech, semitones):
    assert strongest_hz(
        corrupt(tone(440, rate=rate), "pitch_shift", semitones, sample_rate=rate), rate
    ) == pytest.approx(440 * 2 ** (semitones / 12), abs=1)
    expected = librosa.effects.pitch_shift(speech.astype(np.float64), sr=rate, n_steps=semitones, n_fft=FRAME[rate])
    assert snr_db(expected, corrupt(speech, "pitch_shift", semitones, sample_rate=rate)) > 40


@pytest.mark.parametrize("speed", [0.7, 1.1, 1.5])
def test_time_stretch(rate, speech, speed):
    stretched = corrupt(tone(440, rate=rate), "time_stretch", speed, sample_rate=rate)
    assert (len(stretched), strongest_hz(stretched, rate)) == pytest.approx((rate / speed, 440), abs=1)
    expected = librosa.effects.time_stretch(speech.astype(np.float64), rate=speed, n_fft=FRAME[rate])
    assert snr_db(expected, corrupt(speech, "time_stretch", speed, sample_rate=rate)) > 40


def test_the_echo_follows_the_sound_and_the_peak_is_kept(rate, speech):
    echoed = corrupt(impulse(rate, at=6000), "echo", 0.3, sample_rate=rate)
    assert dict(zip(echoed.nonzero()[0], echoed[echoed != 0], strict=True)) == pytest.approx(
        {6000: 0.5, 6000 + round(0.3 * rate): 0.2}
    )
    assert np.abs(corrupt(speech, "echo", 0.1, sample_rate=rate)).max() == pytest.approx(np.abs(speech).max())


@pytest.mark.parametrize(("seconds", "sound_s"), [(0.5, 0.1), (0.9, 0), (2, 1.5)])
def test_a_clip_that_ends_before_its_echo_is_lengthened(rate, seconds, sound_s):
    clip, delay = impulse(round(seconds * rate), at=round(sound_s * rate)), round(0.9 * rate)
    expected = np.pad(clip, (0, delay)) + 0.4 * np.pad(clip, (delay, 0))
    assert np.array_equal(corrupt(clip, "echo", 0.9, sample_rate=rate), expected)


@pytest.mark.parametrize(("window", "expected"), [("gaussian", signal.windows.gaussian(10, 2.5)), ("box", np.ones(10))])
def test_smoothing_has_its_window_for_a_response(rate, window, expected):
    response = 2 * corrupt(impulse(100, at=50), "smooth", 10, window=window, sample_rate=rate)
    if rate == 16_000:
        assert response[46:56] == pytest.approx(expected / expected.sum())
    up_to_2_khz = np.abs(np.fft.rfft(expected / expected.sum(), 16_000))[:2000]
    assert np.abs(np.fft.rfft(response, rate))[:2000] == pytest.approx(up_to_2_khz, abs=0.01)


@pytest.mark.parametrize("bits", [2, 6])
def test_quantization_has_even_steps_from_minimum_to_maximum(rate, bits):
    ramp = np.linspace(-0.2, 0.7, 5000, dtype=np.float32)
    assert np.unique(corrupt(ramp, "quantization", bits, sample_rate=rate)) == pytest.approx(
        np.linspace(-0.2, 0.7, 2**bits), abs=1e-6
    )


CODED = [
    ("mp3", 8),
    ("mp3", 40),
    ("mp3", 320),
    ("opus", 16),
    ("opus", 256),
    ("aac", 24),
    ("g711", "mulaw"),
    ("g711", "alaw"),
]
CODED += [("g722", 48), ("g726", 16), ("g726", 40), ("g723_1", 6.3), ("resample", 6), ("aac", 12), ("aac", 128)]


@pytest.mark.parametrize("samples", [10_000, 32_001])
@pytest.mark.parametrize(("name", "level"), CODED)
def test_codecs_keep_length_and_timing(rate, speech, name, level, samples):
    clip = speech[rate // 4 :][:samples]
    coded = corrupt(clip, name, level, sample_rate=rate)
    assert len(coded) == samples
    # At low rates, Opus's speech mode shifts the phase of the lowest harmonics a little.
    slack_s = 1 / 8000 if (name, level) == ("opus", 16) else 0
    # Coarse coding blurs the correlation's peak, by less than a sample at 16 kHz.
    slack_s += 0.9 / 16_000 if (name, level) in [("g723_1", 6.3), ("aac", 12), ("aac", 24)] else 0
    assert abs(lag_samples(clip, coded)) <= slack_s * rate
    assert 3 < snr_db(clip, coded) < 90


@pytest.mark.parametrize(
    ("codec", "kbps"),
    [
        (codecs.MP3, 8),
        (codecs.MP3, 40),
        (codecs.MP3, 144),
        (codecs.MP3, 320),
        (codecs.OPUS, 6),
        (codecs.OPUS, 32),
        (codecs.OPUS, 256),
        (codecs.AAC, 12),
        (codecs.AAC, 48),
        (codecs.AAC, 128),
        (codecs.G722, 64),
        (codecs.G726, 24),
        (codecs.G723_1, 6.3),
    ],
    ids=lambda value: getattr(value, "encoder", None),
)
def test_the_encoded_size_matches_the_bit_rate(rate, speech, codec, kbps):
    own_rate = codec.rate_for(kbps, rate)
    packets, _ = codecs.encode(resample(speech, rate, own_rate), own_rate, codec, kbps)
    assert 8 * sum(map(len, packets)) / (len(speech) / rate) / 1000 == pytest.approx(kbps, rel=0.15)


@pytest.mark.parametrize(("name", "kbps"), [("mp3", 128), ("mp3", 320), ("aac", 128), ("opus", 96)])
@pytest.mark.parametrize("rate", [32_000, 44_100])
def test_high_bit_rates_keep_the_band_above_12_khz(rate, name, kbps):
    high = tone(14_000, rate=rate)
    assert snr_db(high, corrupt(high, name, kbps, sample_rate=rate)) > 15


@pytest.mark.parametrize(
    ("name", "low", "high"), [("mp3", 8, 40), ("opus", 6, 128), ("g722", 48, 64), ("g726", 16, 40)]
)
def test_more_bits_distort_less(rate, speech, name, low, high):
    assert (
        snr_db(speech, corrupt(speech, name, high, sample_rate=rate))
        > snr_db(speech, corrupt(speech, name, low, sample_rate=rate)) + 1.5
    )


@pytest.mark.parametrize(("name", "level"), [("mp3", 40), ("opus", 64), ("g711", "alaw"), ("g722", 64), ("g726", 40)])
def test_codecs_neither_clip_nor_wrap_a_peak_of_one_and_a_half(rate, name, level):
    loud = tone(440, amplitude=1.5, rate=rate)
    assert (
        snr_db(loud[rate // 8 : -rate // 8], corrupt(loud, name, level, sample_rate=rate)[rate // 8 : -rate // 8]) > 22
    )


def test_lames_effort_changes_the_coding_but_not_the_timing(rate, speech):
    usual, quick = (corrupt(speech, "mp3", 32, sample_rate=rate, **options) for options in ({}, {"quality": 7}))
    assert lag_samples(speech, quick) == 0
    assert 10 < snr_db(usual, quick) < 60


def test_a_missing_encoder_is_an_error(rate, speech, monkeypatch):
    monkeypatch.setattr(codecs, "MP3", codecs.Codec("absent", "mp3", 16_000))
    with pytest.raises(SpoofgaugeError, match="absent codec failed"):
        corrupt(speech, "mp3", 16, sample_rate=rate)


def test_packets_are_lost_in_bursts_and_higher_levels_add_to_them(rate):
    few, many = (
        corrupt(np.ones(60 * rate, np.float32), "packet_loss", percent, sample_rate=rate)[:: rate // 50] == 0
        for percent in (5, 20)
    )
    assert (few.mean(), many.mean()) == (0.05, 0.2)
    assert many[few].all()
    assert few.sum() / (np.diff(few.astype(int)) == 1).sum() == pytest.approx(3, abs=1)


def test_packet_loss_never_takes_only_silence(rate):
    clip = np.pad(noise(rate // 5), rate)
    for seed in range(5):
        assert not np.array_equal(corrupt(clip, "packet_loss", 1, seed=seed, sample_rate=rate), clip)


def test_resampling_removes_the_band_above_the_new_nyquist(rate):
    loss_db = spectrum_db(corrupt(noise(rate), "resample", 8, sample_rate=rate), rate) - spectrum_db(noise(rate), rate)
    assert np.abs(loss_db[2:28]).max() < 0.5
    assert loss_db[36:].max() < -50


def test_clipping_and_gain(rate):
    clip = tone(100, amplitude=0.8, rate=rate)
    assert corrupt(clip, "clipping", 20, sample_rate=rate) == pytest.approx(clip.clip(-0.08, 0.08), abs=1e-5)
    assert level_db(corrupt(clip, "gain", -20, sample_rate=rate)) == pytest.approx(level_db(clip) - 20)


def test_trimming_removes_pauses_but_not_gaps_within_words(rate):
    frame = rate // 100
    word, gap, pause = (
        tone(300, rate=rate)[: 50 * frame],
        np.zeros(5 * frame, np.float32),
        np.zeros(50 * frame, np.float32),
    )
    clip = np.concatenate([pause, word, gap, word, pause, word, pause])
    assert np.array_equal(corrupt(clip, "trim_silence", "edges", sample_rate=rate), clip[len(pause) : -len(pause)])
    assert np.array_equal(
        corrupt(clip, "trim_silence", "all", sample_rate=rate), np.concatenate([word, gap, word, word])
    )


@pytest.mark.parametrize("t60_s", [0.2, 0.6, 0.9])
def test_reverb_decays_at_its_t60(rate, t60_s):
    measured = []
    for seed in range(4):
        response = corrupt(impulse(2 * rate), "reverb", t60_s, seed=seed, clip_id="", sample_rate=rate).astype(
            np.float64
        )
        assert np.abs(response[:2]).max() > 0.3 * np.abs(response).max()  # the direct sound is not delayed
        left_db = 10 * np.log10(np.cumsum(response[::-1] ** 2)[::-1] / np.sum(response**2) + 1e-20)
        measured.append(3 * (np.argmax(left_db < -35) - np.argmax(left_db < -15)) / rate)
    assert np.mean(measured) == pytest.approx(t60_s, rel=0.2)


def test_a_room_is_simulated_once_and_always_alike(rate, tmp_path, monkeypatch):
    monkeypatch.setattr(room_bank, "user_cache_path", lambda name: tmp_path)
    room = room_bank.replay_room(4)[0]
    first = room_bank.impulse_response.__wrapped__(room, rate)
    assert np.array_equal(room_bank._simulate(room, rate), first)
    monkeypatch.setattr(room_bank, "_simulate", None)
    assert np.array_equal(room_bank.impulse_response.__wrapped__(room, rate), first)


@pytest.mark.parametrize("fault", ["emptied", "cut", "one bit", "no folder"])
def test_a_faulty_room_cache_changes_no_result(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(room_bank, "user_cache_path", lambda name: tmp_path)
    fetch, room = room_bank.impulse_response.__wrapped__, room_bank.reverb_room(0, 0.1)
    first, [path] = fetch(room, 16_000), tmp_path.glob("rooms/*")
    whole = path.read_bytes()
    path.write_bytes({"cut": whole[:-400], "one bit": whole[:-1] + bytes([whole[-1] ^ 64])}.get(fault, b""))
    if fault == "no folder":
        monkeypatch.setattr(room_bank, "user_cache_path", lambda name: path)
    assert np.array_equal(fetch(room, 16_000), first)
    assert (path.read_bytes() == whole) == (fault != "no folder")


def test_replay_keeps_the_level_and_worse_loudspeakers_lose_more_bass(rate):
    replayed = [
        corrupt(noise(rate), "replay", quality, clip_id="", sample_rate=rate) for quality in ("perfect", "high", "low")
    ]
    assert [level_db(clip) for clip in replayed] == pytest.approx([level_db(noise(rate))] * 3, abs=0.01)
    perfect, high, low = (spectrum_db(clip, rate)[1] - spectrum_db(clip, rate)[16] for clip in replayed)
    assert perfect > high + 1 > low + 10


def test_a_low_quality_loudspeaker_distorts(rate):
    spectrum = np.abs(np.fft.rfft(rooms.loudspeaker(tone(1000, 2, rate=rate), rate, "low", 0, 1, 0)[rate:]))
    assert 20 * np.log10(np.hypot(spectrum[2000], spectrum[3000]) / spectrum[1000]) == pytest.approx(-22, abs=4)


def test_replay_passes_twice_through_measured_responses(rate, tmp_path):
    soundfile.write(tmp_path / "room.wav", impulse(2000, at=300) + impulse(2000, at=800) / 4, rate, "FLOAT")
    replayed = corrupt(impulse(4000), "replay", "perfect", impulse_responses=tmp_path, sample_rate=rate)
    assert replayed[[0, 500, 1000]] / replayed[0] == pytest.approx([1, 1 / 2, 1 / 16], abs=1e-4)


@pytest.mark.parametrize("recording", ["PA_D_0005401", "PA_T_0033750", "PA_T_0054000"])
def test_replay_transfer_moves_the_spectrum_to_the_recordings(rate, reference_data, tmp_path, recording):
    path = reference_data / "asvspoof2019_pa" / f"{recording}.flac"
    (tmp_path / path.name).symlink_to(path)
    clean = resample(*decode(reference_data / "ljspeech" / "wavs" / "LJ001-0003.wav"), rate)
    moved = corrupt(clean, "replay_transfer", folder=tmp_path, sample_rate=rate)
    before, after = (
        np.std(spectrum_db(clip, rate)[2:58] - spectrum_db(load_audio(path))[2:58]) for clip in (clean, moved)
    )
    assert after < 0.6 * before
    assert abs(lag_samples(clean, moved)) <= rate / 16_000


def test_replay_transfer_compresses_to_the_recordings_loudness(rate, tmp_path):
    soundfile.write(tmp_path / "steady.wav", noise(2 * rate), rate)
    swelling = noise(2 * rate, seed=1) * np.geomspace(0.05, 1, 2 * rate, dtype=np.float32)
    before, after = (
        level_db(clip[rate:]) - level_db(clip[:rate])
        for clip in (swelling, corrupt(swelling, "replay_transfer", folder=tmp_path, sample_rate=rate))
    )
    assert after < before - 3
