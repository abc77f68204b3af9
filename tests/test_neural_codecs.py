import functools
import http.server
import shutil
import threading

import numpy as np
import pytest
import torch

from spoofgauge import SpoofgaugeError, corrupt, visqol
from spoofgauge.audio.samples import resample
from spoofgauge.corruptions import neural
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.storage import weights
from tests.support.models import needs_model, publish_codec, small_model
from tests.support.properties import CASES, check_properties, hard_clip
from tests.support.signals import lag_samples, probes, snr_db, strongest_hz, tone


@pytest.fixture(scope="module")
def weights_of(request, tmp_path_factory):
    @functools.cache
    def make(name):
        if name == "mimi":
            needs_model("kyutai/mimi")
            return "kyutai/mimi"
        folder = tmp_path_factory.mktemp(name)
        if name in ("facodec", "audiodec"):
            return publish_codec(name, request.getfixturevalue("reference_data"), folder)
        small_model(name, folder)
        return folder

    return make


@pytest.mark.parametrize(("name", "samples"), [("facodec", 8000), ("audiodec", 12_000)])
def test_our_networks_give_the_makers_output(reference_data, weights_of, name, samples):
    codec = neural.load_codec(name, weights_of(name))
    expected = np.load(reference_data / "golden" / f"{name}.npy")
    for probe, wanted in zip(probes(samples, codec.rate), expected, strict=True):
        with torch.inference_mode():
            [result] = codec.round_trips(torch.from_numpy(probe)[None, None].to(neural.best_device()), ["default"])
        assert result.cpu().flatten().numpy() == pytest.approx(wanted.ravel(), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(name, case, marks=[pytest.mark.slow] * (case == "60 s"))
        for name, entry in CORRUPTIONS.items()
        if entry.weights
        for case in CASES
    ],
)
def test_hard_clips(speech, weights_of, name, case):
    recipe = make_recipe(name, CORRUPTIONS[name].levels[:1], {"weights": weights_of(name)})
    check_properties(recipe, hard_clip(case, speech))


def test_mimi_keeps_pitch_and_timing_and_improves_with_the_bit_rate(speech, weights_of):
    clip = speech[:32_001]
    results = make_recipe("mimi", [0.55, 1.1, 4.4], {"weights": weights_of("mimi")}).apply(clip, 16_000, 0, "")
    scores = visqol(clip, results)
    assert 2.5 < scores[0] < scores[1] < scores[2]
    assert (len(results[2]), lag_samples(clip, results[2])) == (32_001, 0)
    assert strongest_hz(corrupt(tone(220), "mimi", 4.4)) == pytest.approx(220, abs=2)
    # Neither the clips before it nor the other levels change a result.
    assert np.array_equal(corrupt(clip, "mimi", 1.1), results[1])


def test_encodec_levels_from_one_encoding_equal_the_librarys_own(speech, tmp_path):
    model, clip = small_model("encodec", tmp_path), speech[:9600]
    results = make_recipe("encodec", [1.5, 24], {"weights": tmp_path}).apply(clip, 16_000, 0, "")
    native = torch.from_numpy(np.pad(resample(clip, 16_000, 24_000), (0, 320)))[None, None]
    for kbps, result in zip([1.5, 24], results, strict=True):
        expected = model(native, bandwidth=kbps).audio_values.detach().flatten().numpy()
        assert result == pytest.approx(resample(expected, 24_000, 16_000)[:9600], abs=1e-5)
    assert not np.array_equal(*results)


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
def test_the_wrapper_resamples_both_ways_and_joins_its_pieces(monkeypatch, rate):
    class Short:
        """Returns its input less eight samples, as DAC does."""

        rate, hop = 24_000, 320

        def round_trips(self, waveform, levels):
            assert strongest_hz(waveform.cpu().flatten().numpy()) * 1.5 == pytest.approx(440, abs=2)
            yield waveform[..., :-8]

    monkeypatch.setattr(neural, "load_codec", lambda name, folder: Short())
    monkeypatch.setattr(weights.Weights, "fetch", lambda self: None)
    clip = tone(440, 65, rate=rate)
    assert snr_db(clip, corrupt(clip, "dac", sample_rate=rate)) > 60


def test_weights_that_are_replaced_are_loaded_again(speech, tmp_path):
    results = []
    for kernel_size in (7, 5):
        small_model("encodec", tmp_path, kernel_size=kernel_size)
        results.append(corrupt(speech[:4000], "encodec", 6, weights=tmp_path))
    assert not np.array_equal(*results)


def test_a_file_with_other_tensors_is_refused(speech, tmp_path):
    for member in CORRUPTIONS["facodec"].weights.members:
        torch.save({"other.weight": torch.zeros(1)}, tmp_path / member)
    with pytest.raises(SpoofgaugeError, match=r"FACodec's encoder.*unexpected: other.weight"):
        corrupt(speech, "facodec", weights=tmp_path)


def test_another_models_folder_is_never_filled_with_random_weights(speech, tmp_path):
    small_model("dac", tmp_path)
    with pytest.raises(SpoofgaugeError, match="Encodec"):
        corrupt(speech, "encodec", 6, weights=tmp_path)


def test_a_release_is_downloaded_once_with_its_terms(tmp_path, monkeypatch, capsys):
    published = CORRUPTIONS["audiodec"].weights
    for member in published.members:
        (tmp_path / "release" / member).parent.mkdir(parents=True)
        (tmp_path / "release" / member).write_text(member)
    shutil.make_archive(tmp_path / "exp", "zip", tmp_path / "release")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request).start()
        mirrored = CORRUPTIONS["audiodec"].weights_from({"weights": f"http://127.0.0.1:{server.server_port}/exp.zip"})
        folder = mirrored.fetch()
    assert [file.read_text() for file in mirrored.files(folder)] == list(published.members)
    assert mirrored.fetch() == folder
    assert "non-commercial" in capsys.readouterr().err


def test_missing_weights_stop_the_plan_and_their_content_is_in_the_key(project):
    project.params["corruptions"] = {"encodec": {"levels": [6], "weights": "codec"}}
    with pytest.raises(SpoofgaugeError, match="remove `encodec` from the corruptions"):
        project.plan()
    small_model("encodec", project.root / "codec")
    project.build()
    small_model("encodec", project.root / "codec", kernel_size=5)
    assert project.pending() == {"corrupt": 1, "assess": 1, "score": 1}
