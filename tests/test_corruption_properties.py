"""What holds for every corruption, and how recipes are read."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spoofgauge import SpoofgaugeError, corrupt
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS
from spoofgauge.corruptions.parsing import make_recipe, make_recipes
from tests.support.optional import runnable
from tests.support.properties import CASES, check_properties, hard_clip
from tests.support.signals import DEMO, level_db, noise, snr_db, spectrum_db

WITHOUT_TORCH = [name for name, entry in CORRUPTIONS.items() if not entry.weights]
FINGERPRINTS = Path(__file__).with_name("fingerprints.json")


def recipe_of(name, levels=None):
    return runnable(make_recipe(name, levels, {"folder": DEMO / "fake" / "world"} if name == "replay_transfer" else {}))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", [*WITHOUT_TORCH, *CHAINS])
def test_hard_clips(speech, name, case):
    harshest = recipe_of(name).mildest_first()[-1]
    check_properties(recipe_of(name, [harshest]), hard_clip(case, speech))


@pytest.mark.parametrize("name", WITHOUT_TORCH)
@settings(max_examples=3)
@given(st.integers(1, 6000), st.integers(0, 9))
def test_a_level_does_not_depend_on_the_others(name, samples, seed):
    recipe, clip = recipe_of(name), noise(samples)
    position = seed % len(recipe.levels)
    alone = recipe.at([recipe.levels[position]])
    check_properties(alone, clip)
    assert np.array_equal(recipe.apply(clip, 16_000, seed, "a")[position], alone.apply(clip, 16_000, seed, "a")[0])


@pytest.mark.parametrize("name", WITHOUT_TORCH)
@settings(max_examples=3)
@given(st.sampled_from([11_025, 24_000, 44_100, 96_000]), st.integers(1, 6000))
def test_any_rate_and_length(name, rate, samples):
    check_properties(recipe_of(name, recipe_of(name).levels[:1]), noise(samples), rate)


@pytest.mark.parametrize("rate", [8000, 44_100, 96_000])
def test_every_legal_bit_rate_runs_at_every_rate(rate):
    for name, levels in {"mp3": CORRUPTIONS["mp3"].legal.choices, "aac": [12, 45, 128], "opus": [6, 256]}.items():
        assert {len(clip) for clip in recipe_of(name, levels).apply(noise(999), rate, 0, "")} == {999}


@pytest.mark.parametrize(("name", "level"), [("low_pass", 0.5), ("high_pass", 0.6), ("resample", 8), ("smooth", 2)])
def test_a_level_that_the_rate_cannot_show_is_refused(name, level):
    with pytest.raises(SpoofgaugeError, match="8000 Hz"):
        corrupt(noise(8000), name, level, sample_rate=8000)


@pytest.mark.parametrize("rate", [44.1, 0, 22_050.5, "16000", None, float("nan")])
def test_what_is_no_sample_rate_is_refused(rate):
    with pytest.raises(SpoofgaugeError, match="whole number of Hz"):
        corrupt(noise(100), "gain", -10, sample_rate=rate)


def fingerprint(name, speech):
    """The level of each quarter of the result, and of what changed in it."""
    result = recipe_of(name).apply(speech, 16_000, 0, "clip")[0]
    change = result - np.resize(speech, len(result))
    return [round(max(level_db(part), -120), 3) for audio in (result, change) for part in np.array_split(audio, 4)]


@pytest.mark.parametrize("name", WITHOUT_TORCH)
def test_output_changes_only_with_the_revision(speech, name):
    """If this fails on purpose, raise the revision in the catalogue and store the new figures."""
    stored = json.loads(FINGERPRINTS.read_text())[name]
    # An encoder's choices turn on rounding, which differs between processors.
    tolerance_db = 1.5 if re.search("codecs|lyra|webrtc", CORRUPTIONS[name].function) else 0.01
    assert stored["revision"] == CORRUPTIONS[name].revision
    assert fingerprint(name, speech) == pytest.approx(stored["levels_db"], abs=tolerance_db)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gausian_noise": [10]}, "Did you mean 'gaussian_noise'"),
        ({"mp3": [13]}, "nearest valid level is 16"),
        ({"opus": [496]}, "nearest valid level is 256"),
        ({"quantization": [2.4]}, "nearest valid level is 2"),
        ({"gaussian_noise": ["10 dB"]}, "not a number"),
        ({"replay": ["hihg"]}, "Did you mean 'high'"),
        ({"smooth": {"windw": "box"}}, "Did you mean 'window'"),
        ({"mp3": []}, "empty list"),
        ({"replay_transfer": None}, "Set `folder`"),
        ({"path": {"chain": ["mp3"]}}, "mp3 needs a level"),
        ({"mp3": [16], "MP3": [8]}, "given twice"),
        ({"clean": None}, "always measured"),
    ],
)
def test_faulty_recipes_name_the_nearest_choice(given, message):
    with pytest.raises(SpoofgaugeError, match=message):
        make_recipes(given)


@pytest.mark.parametrize(
    "given", [{"mp3": [16, 8]}, {"MP3": "8, 16"}, {"mp3": "8;16"}, {"mp3": {"levels": ["8", 16.0]}}]
)
def test_levels_as_people_type_them(given):
    assert make_recipes(given) == make_recipes({"mp3": [8, 16]})


def test_a_chain_is_its_steps_in_order(speech):
    [chain] = make_recipes(
        {"path": {"chain": ["low_pass:0.3", {"mp3": 16}, {"use": "smooth", "level": 6, "window": "box"}]}}
    )
    expected = corrupt(corrupt(corrupt(speech, "low_pass", 0.3), "mp3", 16), "smooth", 6, window="box")
    assert np.array_equal(chain.apply(speech, 16_000, 0, "")[0], expected)


def test_a_chain_has_the_libraries_and_the_cost_of_its_steps():
    chain = recipe_of("voice_note")
    assert chain.libraries == ("av", "pyroomacoustics")
    assert chain.cost == pytest.approx(sum(recipe_of(name).cost for name in ("reverb", "background_noise", "opus")))


def test_a_repeated_step_draws_new_noise(speech):
    [chain] = make_recipes({"twice": {"chain": ["gaussian_noise:30", "gaussian_noise:30"]}})
    assert snr_db(speech, chain.apply(speech, 16_000, 0, "")[0]) == pytest.approx(27, abs=0.1)


def test_a_phone_call_has_the_telephone_band():
    spectrum = spectrum_db(corrupt(noise(32_000), "phone_call"))
    assert max(spectrum[0], spectrum[40]) < spectrum[12] - 15


def test_a_users_corruption_gets_its_level_and_cannot_spoil_the_next(tmp_path, speech):
    (tmp_path / "own.py").write_text(
        "def hum(audio, level, rng, sign):\n    audio += sign * level * rng.random()\n    return audio"
    )
    [recipe] = make_recipes({"hum": {"python": f"{tmp_path}/own.py:hum", "levels": [1, 2], "sign": -1}})
    one, two = (np.mean(result - speech) for result in recipe.apply(speech, 16_000, 0, ""))
    assert two == pytest.approx(2 * one)
    assert one < 0


@pytest.mark.parametrize(
    ("body", "message"), [("1 / 0", "ZeroDivisionError"), ("audio * float('nan')", "NaN"), ("None", "float array")]
)
def test_a_users_corruption_that_fails_is_an_error(tmp_path, speech, body, message):
    (tmp_path / "own.py").write_text(f"def bad(audio, level, rng):\n    return {body}")
    with pytest.raises(SpoofgaugeError, match=message):
        corrupt(speech, "bad", python=f"{tmp_path}/own.py:bad")


@pytest.mark.parametrize("audio", [np.zeros((2, 100)), np.zeros(100, np.int16), np.zeros(0)])
def test_arrays_that_are_not_mono_float_audio_are_refused(audio):
    with pytest.raises(SpoofgaugeError):
        corrupt(audio, "gain", -10)


def test_one_step_of_a_chain_can_be_swept(speech):
    def chain(middle):
        return make_recipes({"path": {"chain": ["gaussian_noise:30", middle, "packet_loss:5"]}})[0]

    swept = chain({"use": "mp3", "levels": [32, 8]})
    assert swept == chain({"mp3": [8, 32]})
    assert ([swept.condition(level) for level in swept.mildest_first()], swept.axis) == (
        ["path_32", "path_8"],
        "bit rate (kbps)",
    )
    for kbps, clip in zip((8, 32), swept.apply(speech, 16_000, 0, "a"), strict=True):
        assert np.array_equal(clip, chain(f"mp3:{kbps}").apply(speech, 16_000, 0, "a")[0])
    with pytest.raises(SpoofgaugeError, match="only one step"):
        make_recipes({"path": {"chain": [{"mp3": [8, 16]}, {"opus": [8, 16]}]}})


@pytest.mark.parametrize(
    "level", ["/home/secret/hall.wav", "C:\\Users\\secret\\hall.wav", "https://me:secret@host", "https://a/b?t=secret"]
)
def test_a_path_or_an_address_stays_out_of_a_conditions_name(level):
    recipe = make_recipe("room", [level, level.replace("secret", "other")], {"python": np.add})
    one, other = map(recipe.condition, recipe.levels)
    assert "secret" not in one
    assert one != other
