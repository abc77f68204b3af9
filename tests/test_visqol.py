import logging

import numpy as np
import pytest
from visqol import VisqolApi

from spoofgauge import corrupt, load_audio, visqol
from spoofgauge.audio.decoding import decode
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.jit import kernel
from spoofgauge.quality.visqol import speech_visqol
from tests.support.signals import DEMO, noise

LEVELS_OF_THE_SHEET = [
    *zip([("gaussian_noise", snr) for snr in (10, 20, 30, 40)], (2.50, 3.53, 4.29, 4.71), strict=True),
    *[(("echo", 0.1), 4.06), (("echo", 0.5), 3.83), (("pitch_shift", 0.5), 3.67), (("pitch_shift", 2), 2.47)],
    *[(("time_stretch", 0.9), 3.67), (("time_stretch", 1.3), 3.28), (("low_pass", 0.3), 3.80)],
    *[(("high_pass", 0.1), 3.20), (("high_pass", 0.5), 1.10), (("quantization", 6), 3.79), (("quantization", 8), 4.54)],
]


def their_scores(reference, clips):
    logging.getLogger("visqol").setLevel(logging.ERROR)
    api = VisqolApi()
    api.create(mode="speech", use_lattice_model=False)
    return np.array([api.measure_from_arrays(reference, clip, 16_000).moslqo for clip in clips])


def test_googles_conformance_figure(reference_data):
    (reference, rate), (degraded, _) = (
        decode(reference_data / "visqol" / f"{n}CA01_01.wav") for n in ("", "transcoded_")
    )
    assert visqol(reference, degraded, rate) == pytest.approx(3.374506, abs=0.005)


def test_means_over_five_lj_speech_clips(reference_data):
    clips = [load_audio(reference_data / "ljspeech" / "wavs" / f"LJ001-000{n}.wav") for n in range(3, 8)]
    means = np.mean([visqol(clip, [corrupt(clip, *step) for step, _ in LEVELS_OF_THE_SHEET]) for clip in clips], axis=0)
    assert means == pytest.approx([mean for _, mean in LEVELS_OF_THE_SHEET], abs=0.04)


@pytest.mark.slow
def test_agreement_with_visqol_python_over_all_corruptions(reference_data):
    paths = [reference_data / "ljspeech" / "wavs" / f"LJ001-000{n}.wav" for n in (2, 4, 8)]
    recipes = [
        make_recipe(name, None, {})
        for name, entry in CORRUPTIONS.items()
        if not (entry.weights or entry.needs_folder or entry.is_optional)
    ]
    differences = []
    for reference in map(load_audio, [*paths, *sorted(DEMO.glob("real/*.wav"))[::120]]):
        clips = [clip for recipe in recipes for clip in recipe.apply(reference, 16_000, 0, "")]
        differences += list(np.abs(visqol(reference, clips) - their_scores(reference, clips)))
    print(f"{len(differences)} pairs: mean {np.mean(differences):.5f}, most {np.max(differences):.4f}")
    assert np.mean(differences) < 0.005
    assert np.quantile(differences, 0.99) < 0.02


def test_delayed_cut_and_padded_clips_agree_with_visqol_python(speech):
    noisy = corrupt(speech, "gaussian_noise", 25)
    clips = [
        noisy,
        np.pad(noisy, (777, 0)),
        noisy[3000:],
        noisy[:-8000],
        np.pad(noisy, (0, 9000)),
        noisy / 30,
    ]
    assert visqol(speech, clips) == pytest.approx(their_scores(speech, clips), abs=0.01)


def test_a_clip_with_much_added_or_missing_has_no_score(speech):
    noisy, loud = corrupt(speech, "gaussian_noise", 35), 2 * noise(48_000)
    half = len(noisy) // 2
    assert np.isnan(visqol(speech, [np.append(noisy, loud), np.append(loud, noisy), noisy[:half]])).all()
    assert not visqol(speech, noisy[half:]) >= 3


def test_another_speed_or_less_silence_keeps_its_score(speech):
    paused = np.concatenate([np.zeros(16_000, np.float32), speech, np.zeros(32_000, np.float32), speech[:16_000]])
    steps = ["time_stretch:0.7", "time_stretch:1.5", "trim_silence:edges", "trim_silence:all"]
    clips = [corrupt(paused, step) for step in steps]
    assert np.array_equal(visqol(paused, clips), speech_visqol(paused, clips, 16_000))


def test_one_clip_gives_a_float_and_a_list_an_array(speech):
    noisy = corrupt(speech, "gaussian_noise", 20)
    assert isinstance(visqol(speech, noisy), float)
    assert visqol(speech, [speech, noisy]) == pytest.approx([5, visqol(speech, noisy)], abs=0.001)


def test_short_or_silent_clips_have_no_score(speech):
    silence = np.zeros_like(speech)
    scores = [
        visqol(speech[:4800], speech[:4800]),
        visqol(silence, speech),
        visqol(speech, silence),
        visqol(speech, speech[:100]),
    ]
    assert np.isnan(scores).all()
    assert not np.isnan(visqol(speech[8000:][:10_240], speech[8000:][:10_240]))


def test_a_kernel_runs_where_its_machine_code_cannot_be_kept():
    defined = {}
    exec("def double(x):\n    return 2 * x", defined)  # it has no file, so numba finds no place for a cache
    assert kernel(defined["double"])(21) == 42
