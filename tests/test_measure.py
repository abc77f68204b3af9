"""A study in the caller's process."""

import inspect
import tracemalloc
from pathlib import Path

import nbformat
import numpy as np
import polars as pl
import pytest
import soundfile
import torch
from nbclient import NotebookClient
from polars.testing import assert_frame_equal

import spoofgauge
from spoofgauge import Clip, SpoofgaugeError, load_audio, load_detector, load_results, measure
from tests.support.project import cli, write_clip
from tests.support.signals import REPOSITORY, noise

CONDITIONS = {"corruptions": {"gaussian_noise": [20], "mp3": [16]}, "statistics": {"resamples": 100}}


def brightness(batch):
    return np.log((np.abs(np.diff(batch)).mean(axis=1) + 1e-9) / (np.abs(batch).mean(axis=1) + 1e-9))


def level_db(batch):
    return 10 * np.log10(np.square(batch).mean(axis=1) + 1e-30)


def clips_in(folder):
    for path in sorted(Path(folder).rglob("*.wav")):
        name = path.relative_to(folder)
        yield Clip(load_audio(path), 16_000, name.parts[0], id=name.as_posix(), group=path.stem)


def test_with_default_settings_its_numbers_are_a_projects_and_it_writes_nothing(project):
    write_clip(project.root / "audio" / "real" / "long.wav", 7, seconds=3)
    files = set(project.root.rglob("*"))
    results = measure("brightness.py:load", "audio", window=16_000)
    assert set(project.root.rglob("*")) == files
    project.params = {
        "corpora": {"audio": {"format": "folders", "root": "audio", "split": "test"}},
        "detectors": {"brightness": {"python": "brightness.py:load", "window": 16_000}},
    }
    project.build()
    for name, table in project.found.tables.items():
        assert_frame_equal(results.tables[name], table, abs_tol=1e-6)
    assert_frame_equal(results.clips, project.found.clips, abs_tol=1e-6)
    assert results.metrics["condition"].n_unique() == 65


def test_a_folder_and_a_generator_of_its_clips_give_the_same(project):
    from_files, from_memory = (measure(brightness, each, **CONDITIONS) for each in ("audio", clips_in("audio")))
    assert from_files.metrics.drop("corpus").equals(from_memory.metrics.drop("corpus"))


def test_a_marked_split_gives_the_threshold_and_its_training_clips_are_not_tested(project):
    splits = {"clip0": "train", "clip1": "dev"}
    clips = [Clip(**vars(clip) | {"split": splits.get(clip.group, "test")}) for clip in clips_in("audio")]
    row = measure(brightness, clips, corruptions={}).metrics.row(0, named=True)
    assert (row["n_genuine"], row["n_fake"], row["threshold_source"]) == (4, 4, "validation")


def test_a_module_in_training_is_scored_as_in_evaluation_and_left_as_it_was(project):
    torch.manual_seed(0)
    layers = torch.nn.Unflatten(1, (1, -1)), torch.nn.Conv1d(1, 4, 9), torch.nn.BatchNorm1d(4), torch.nn.Dropout(0.5)
    model = torch.nn.Sequential(*layers, torch.nn.AdaptiveMaxPool1d(1), torch.nn.Flatten(), torch.nn.Linear(4, 2))
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    results = measure(model, "audio", corruptions={}, genuine_column=1, window="whole")
    assert all(module.training for module in model.modules())
    assert all(torch.equal(tensor, before[name]) for name, tensor in model.state_dict().items())
    clip_id, score = results.clips.select("id", "score").row(0)
    logits = model.eval()(torch.from_numpy(load_audio(f"audio/{clip_id}"))[None])[0]
    assert score == pytest.approx((logits[1] - logits[0]).item(), abs=1e-5)


def high_band_db(batch):
    """Between 8.5 and 10.5 kHz, at 22,050 Hz."""
    spectrum = np.abs(np.fft.rfft(batch * np.hanning(batch.shape[1]))) ** 2
    frequencies = np.fft.rfftfreq(batch.shape[1], 1 / 22_050)
    return 10 * np.log10(spectrum[:, (frequencies > 8500) & (frequencies < 10_500)].mean(axis=1))


def test_a_detector_above_16_khz_hears_the_whole_band_and_changes_no_others_figures(project):
    for number in range(6):
        full = np.fft.rfft(noise(22_050, number))
        for name, top_hz in (("real", 11_025), ("fake", 8200)):
            Path("wide", name).mkdir(parents=True, exist_ok=True)
            soundfile.write(f"wide/{name}/{number}.wav", np.fft.irfft(full[:top_hz], 22_050), 22_050)
    high = load_detector(high_band_db, sample_rate=22_050, window="whole")
    conditions = {"corruptions": {"mp3": [128], "low_pass": [0.5]}, "statistics": {"resamples": 100}}
    both = measure({"high": high, "usual": brightness}, "wide", **conditions)
    clean = both.clips.filter(detector="high", condition="clean")
    direct = [high_band_db(soundfile.read(f"wide/{name}", dtype="float32")[0][None])[0] for name in clean["id"]]
    assert clean["score"].to_list() == pytest.approx(direct, abs=1e-4)
    assert both.metrics.filter(detector="high")["eer"].to_list()[:2] == [0, 0]
    assert both.metrics.filter(detector="usual").equals(measure({"usual": brightness}, "wide", **conditions).metrics)

    Path("high.py").write_text(f"import numpy as np\n{inspect.getsource(high_band_db)}\nload = lambda: high_band_db")
    project.params = conditions | {
        "corpora": {"wide": {"format": "folders", "root": "wide", "split": "test"}},
        "detectors": {
            "high": {"python": "high.py:load", "sample_rate": 22_050, "window": "whole"},
            "usual": {"python": "brightness.py:load"},
        },
    }
    assert_frame_equal(project.build(), both.metrics, abs_tol=1e-6)


@pytest.mark.parametrize("source_db", [0, -110])
def test_a_gain_reaches_the_detector_on_audio_at_full_scale_and_on_very_quiet_audio(project, source_db):
    for path in Path("audio").rglob("*.wav"):
        audio = load_audio(path)
        soundfile.write(path, audio / np.abs(audio).max() * 10 ** (source_db / 20), 16_000, "FLOAT")
    Path("level.py").write_text(f"import numpy as np\n{inspect.getsource(level_db)}\nload = lambda: level_db")
    project.params |= {"corruptions": {"gain": [6]}, "detectors": {"level": {"python": "level.py:load"}}}
    project.build()
    for results in (project.found, measure(level_db, "audio", corruptions={"gain": [6]})):
        clean, louder = (results.clips.filter(condition=name)["score"] for name in ("clean", "gain_6"))
        assert (louder - clean).to_list() == pytest.approx([6] * 12, abs=0.01)
        assert (clean - source_db).is_between(-25, -5).all()


def test_memory_does_not_grow_with_the_audio(monkeypatch):
    monkeypatch.setattr("spoofgauge.measuring.usable_cores", lambda: 1)

    def peak_bytes(count):
        clips = (Clip(noise(160_000, n), 16_000, ("real", "fake")[n % 2]) for n in range(count))
        tracemalloc.start()
        measure(level_db, clips, corruptions={}, batch_size=2, report={"audio": False})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(2)
    assert peak_bytes(48) - peak_bytes(12) < 4 * 160_000 * 4


def test_the_command_saves_what_python_returns_and_refuses_a_clash(project, capsys):
    words = ["measure", "audio", "--detector", "brightness.py:load", "--with", "mp3:16", "--with", "mp3:32"]
    cli(*words, "--results", "out")
    assert "out/report.html" in capsys.readouterr().out
    expected = measure("brightness.py:load", "audio", corruptions={"mp3": [16, 32]})
    assert_frame_equal(load_results("out").metrics, expected.metrics)
    Path("out/metrics.csv").write_text("theirs")
    with pytest.raises(SystemExit, match=r"would replace out/metrics\.csv"):
        cli(*words, "--results", "out")


@pytest.mark.parametrize("order", [("gain", "gain:3"), ("gain:3", "gain")])
def test_a_further_level_adds_to_the_default_ones(project, order):
    cli("measure", "audio", "--detector", "brightness.py:load", *(f"--with={word}" for word in order))
    assert set(load_results("results").metrics["level"]) == {"", "-30", "-20", "-10", "3", "6"}


@pytest.mark.parametrize("folder", ["audio", "audio/results", "audio/real/results"])
def test_results_inside_the_corpus_do_not_join_it(project, folder):
    first = measure(brightness, "audio", **CONDITIONS, threshold=9.0)
    first.save(folder)
    assert list(Path(folder, "audio").glob("*.flac"))
    again = measure(brightness, "audio", **CONDITIONS, threshold=9.0)
    assert again.metrics.equals(first.metrics)
    assert again.record.corpora[0].notes == first.record.corpora[0].notes


@pytest.mark.parametrize(
    ("model", "corpus", "settings", "message"),
    [
        (brightness, "absent", {}, "absent does not exist"),
        (brightness, "absent.csv", {}, "does not exist. The format manifest"),
        (brightness, "audio", {"corruptons": {}}, "Did you mean 'corruptions'"),
        (brightness, [np.zeros(9)], {}, "item 0 of the corpus is no Clip"),
        (brightness, [Clip(noise(9), 16_000, "maybe")], {}, "the label of 0 is 'maybe'"),
        (brightness, [], {}, "no clips"),
        (lambda batch: np.random.default_rng().random(len(batch)), "audio", {}, "is random"),
        (lambda batch: batch.std(axis=1) / batch.std(), "audio", {}, "depends on its batch"),
    ],
)
def test_bad_input_gets_a_plain_error(project, model, corpus, settings, message):
    with pytest.raises(SpoofgaugeError, match=message):
        measure(model, corpus, **settings)


def test_the_package_shows_its_names():
    assert {"measure", "Clip", "Augment", "load_results"} <= set(dir(spoofgauge))
    assert all(getattr(spoofgauge, name) for name in dir(spoofgauge))


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(REPOSITORY / "examples" / "measure.ipynb", as_version=4)
    (tmp_path / "examples").mkdir()
    (tmp_path / "data").symlink_to(REPOSITORY / "data")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "examples"}}).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})}
    assert {"text/html", "image/png"} <= shown
    assert pl.read_csv(tmp_path / "examples" / "results" / "metrics.csv")["detector"].n_unique() == 2


def test_the_settings_of_ones_own_detector_leave_a_published_baseline_alone(project, reference_data, monkeypatch):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(reference_data / "checkpoints"))
    corpus = {"format": "folders", "root": "audio", "max_clips": 2}
    own = {"threshold": -2.0, "window": 8_000, "higher_means": "fake", "sample_rate": 8_000}
    together = measure([brightness, "aasist_l"], corpus, corruptions={}, **own).metrics
    for name, model, settings in (("brightness", brightness, own), ("aasist_l", "aasist_l", {})):
        alone = measure(model, corpus, corruptions={}, **settings).metrics
        assert_frame_equal(together.filter(detector=name), alone)
    assert measure("aasist_l", corpus, corruptions={}, threshold=-2.0).metrics["threshold_source"].item() == "user"


def test_a_published_detector_on_its_own_corpus_is_said_to_be_with_its_origin(project, reference_data, monkeypatch):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(reference_data / "checkpoints"))
    corpora = {"ASVspoof 2019": {"format": "folders", "root": "audio", "split": "test", "max_clips": 2}}
    project.params = {"corpora": corpora, "corruptions": {}, "detectors": {"aasist_l": {"published": "aasist_l"}}}
    project.build()
    for results in (project.found, measure("aasist_l", corpora, corruptions={})):
        assert "it was trained on ASVspoof 2019" in " ".join(results.record.corpora[0].notes)
        assert "a04c9863" in dict(results.record.identities)["origin of aasist_l"]
