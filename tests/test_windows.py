"""What part of a clip a detector hears."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from spoofgauge import SpoofgaugeError, evaluate, load_audio, load_detector, seeds
from spoofgauge.audio.activity import leading_silence_s, speech_frames
from spoofgauge.audio.samples import resample
from spoofgauge.detectors.detector import REVISION, Heard
from spoofgauge.detectors.window import Window
from tests.support.signals import RATE, noise, tone

WINDOW = Window(64_000)


def placed(sound, starts_s, total_s, floor=1e-3):
    """A recording with `sound` at each start, and which of its samples are that sound."""
    audio, is_sound = floor * noise(total_s * RATE), np.zeros(total_s * RATE, np.float32)
    for start in (round(start_s * RATE) for start_s in starts_s):
        audio[start : start + len(sound)] += sound
        is_sound[start : start + len(sound)] = 1
    return audio, is_sound


@pytest.fixture
def recorder():
    """A detector that scores a window by its mean, and keeps the batches that it was given."""

    def load(**settings):
        batches = []
        detector = load_detector(lambda batch: batches.append(batch) or batch.mean(axis=1), **settings)
        detector.batches = batches
        return detector

    return load


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
@pytest.mark.parametrize("nuisance", ["none", "hiss", "rumble", "offset", "click", "muted"])
def test_speech_is_found_beside(nuisance, rate, speech):
    audio, is_speech = placed(speech, [12], 24)
    if nuisance in ("hiss", "muted"):
        audio += 0.1 * noise(len(audio), 1)
    if nuisance == "rumble":
        audio += 0.03 * signal.lfilter([1], [1, -0.95], noise(len(audio), 1)).astype(np.float32)
    audio += 0.3 * (nuisance == "offset")
    audio[RATE : RATE + 200] += 300 * (nuisance == "click") * noise(200)
    audio[: 8 * RATE] *= nuisance != "muted"
    found_s = np.flatnonzero(speech_frames(resample(audio, RATE, rate), rate)) * (rate // 100) / rate
    assert is_speech[(found_s * RATE).astype(int)].mean() > 0.97
    assert len(found_s) / 100 > 0.5 * len(speech) / RATE


@pytest.mark.parametrize("rate", [8_000, 16_000, 22_050])
def test_leading_silence_is_in_seconds_at_any_rate(rate):
    audio = resample(placed(tone(440), [2], 4)[0], RATE, rate)
    assert leading_silence_s(audio, rate) == pytest.approx(2, abs=0.011)


@given(st.integers(1, 5000), st.text(max_size=5))
def test_a_window_is_a_copy_of_a_stretch_of_the_clip_or_its_repetition(samples, clip_id):
    clip = np.arange(samples, dtype=np.float32)
    [window] = Window(1000).cut(clip, Window(1000).places(clip, RATE, 0, clip_id))
    assert np.array_equal(window, (window[0] + np.arange(1000)) % samples)
    assert window.base is None


def test_a_window_keeps_its_place_when_the_clip_is_stretched():
    starts = [Window(10).cut(np.linspace(0, 1, n, dtype=np.float32), [0.3])[0][0] for n in (10_000, 15_000)]
    assert starts == pytest.approx([0.3, 0.3], abs=0.001)


@pytest.mark.parametrize("rate", [8_000, 16_000])
@pytest.mark.parametrize("crop", ["seeded", "start"])
def test_an_ordinary_clip_is_cut_where_the_seed_says(recorder, speech, rate, crop):
    clip, detector = np.tile(speech, 3), recorder(sample_rate=rate, crop=crop)
    detector.score([clip], ids=["a"], seed=5)
    heard = resample(clip, RATE, rate)
    start = int(seeds.fraction(5, "a", "window") * (len(heard) - 4 * rate + 1)) if crop == "seeded" else 0
    assert np.array_equal(detector.batches, [[heard[start : start + 4 * rate]]])


@given(st.floats(0, 11), st.text(max_size=5), st.sampled_from(["seeded", "start"]))
def test_a_short_clips_window_moves_to_its_speech(start_s, clip_id, crop):
    audio, is_sound = placed(tone(440, 3), [start_s], 15)
    [window] = WINDOW.cut(is_sound, Window(64_000, crop).places(audio, RATE, 0, clip_id))
    assert window.sum() > 0.48 * is_sound.sum()


@given(st.lists(st.floats(0, 50), min_size=1, max_size=5), st.floats(2, 9))
def test_a_recordings_windows_cover_its_speech_and_little_else(starts_s, seconds):
    audio, is_sound = placed(tone(440, seconds), starts_s, 60)
    places = WINDOW.places(audio, RATE, 0, "a")
    assert places == WINDOW.places(audio, RATE, 1, "b")
    covered = np.unique(WINDOW.cut(np.arange(len(audio)), places))
    assert is_sound[covered].sum() > 0.98 * is_sound.sum()
    assert min(window.mean() for window in WINDOW.cut(is_sound, places)) > 0.45


def test_a_knock_gets_no_window_and_steady_sound_is_covered(speech):
    audio, _ = placed(speech, [20], 40)
    audio[RATE : RATE + 2000] += noise(2000)
    assert len(WINDOW.places(audio, RATE, 0, "")) == -(-len(speech) // 64_000)
    for steady in (noise(20 * RATE), np.zeros(20 * RATE, np.float32)):
        assert WINDOW.places(steady, RATE, 0, "") == (0, 0.25, 0.5, 0.75, 1)


def test_scores_are_means_over_windows_batched_across_clips(recorder):
    ramp, detector = np.linspace(0, 1, 10_000, dtype=np.float32), recorder(window=1000, batch_size=4)
    places = [(0.0, 0.5, 1.0), (0.0,), (0.0, 0.0, 0.0, 0.0, 1.0)]
    scores = detector.hear(Heard("a", ramp, RATE, some) for some in places)
    assert list(scores) == pytest.approx([0.5, 0.05, 0.23], abs=1e-3)
    assert list(map(len, detector.batches)) == [4, 4, 1]


def test_a_score_does_not_depend_on_the_order_of_the_clips(recorder):
    clips = [noise(100_000, seed) for seed in range(3)]
    assert recorder().score(clips).tolist() == recorder().score(clips[::-1]).tolist()[::-1]
    with pytest.raises(SpoofgaugeError, match="3 clips and 1 ids"):
        recorder().score(clips, ids=["a"])


def test_audio_at_the_detectors_rate_reaches_it_untouched(recorder):
    detector = recorder(sample_rate=22_050)
    detector.score([noise(88_200)], sample_rate=22_050)
    assert np.array_equal(detector.batches, [[noise(88_200)]])


def test_memory_holds_neither_earlier_clips_nor_all_of_a_recordings_windows():
    detector, recording = load_detector(lambda batch: batch[:, 0]), np.tile(noise(RATE), 1800)
    tracemalloc.start()
    detector.score([recording])
    list(detector.hear(Heard("a", np.ones(300 * RATE, np.float32), RATE, (0.5,)) for _ in range(20)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * recording.nbytes


def test_a_change_of_windows_or_log_odds_raises_the_revision(speech):
    """Stored scores are reused while the revision stands. Raise it before you change these numbers."""
    clips = [speech[:9000], np.tile(speech, 3), placed(speech, [10], 15)[0], placed(speech, [2, 5, 21], 30)[0]]
    scores = load_detector(lambda batch: 1e3 * np.abs(batch) @ np.linspace(0, 1e-4, 64_000)).score(clips, ids="abcd")
    ends = load_detector(lambda batch: np.float32([0, 0.25, 1]), output="probability").score(clips[:1] * 3)
    assert REVISION == 2
    assert [*scores, *ends] == pytest.approx([312.549, 297.462, 124.966, 295.867, -103.972, -1.099, 17.329], abs=1e-3)


@pytest.mark.slow
def test_aasist_separates_utterances_inside_long_silence(reference_data):
    folder = reference_data / "asvspoof2019_la"
    lines = map(str.split, (folder / "ASVspoof2019.LA.cm.eval.trl.txt").read_text().splitlines())
    genuine = {line[1] for line in lines if line[-1] == "bonafide"}
    files = sorted(folder.glob("flac/*.flac"))
    calls = [placed(np.resize(load_audio(file), 6 * RATE), [0.8 * n], 24)[0] for n, file in enumerate(files)]
    scores = load_detector("aasist", checkpoint=reference_data / "checkpoints" / "AASIST.pth").score(calls)
    is_genuine = np.array([file.stem in genuine for file in files])
    assert evaluate(scores[is_genuine], scores[~is_genuine]).eer < 0.1
