"""From params.yaml to numbers."""

import io
import shutil
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile

from spoofgauge import SpoofgaugeError, corrupt, evaluate, load_audio, load_detector, visqol
from spoofgauge.project import gpus, inspections
from spoofgauge.project.exports import read_export
from spoofgauge.project.goals import Goal
from spoofgauge.project.machine import Machine
from spoofgauge.project.params import read_params
from spoofgauge.project.run import Run
from spoofgauge.storage import shards
from tests.support.project import cli, write_clip
from tests.support.signals import DEMO, REPOSITORY, snr_db

SHORTEST = """corpora:
  calls: {format: folders, root: audio, split: test}
corruptions:
  mp3: [16]
detectors:
  aasist: {architecture: aasist, checkpoint: AASIST.pth}
"""


def test_the_table_equals_the_same_steps_done_in_python(project):
    project.params["detectors"]["mine"]["window"] = "whole"
    [row] = project.build().filter(corruption="gaussian_noise", level="0").to_dicts()
    ids = [path.relative_to("audio").as_posix() for path in sorted(Path("audio").rglob("*.wav"))]
    clean = [load_audio(f"audio/{clip_id}") for clip_id in ids]
    noisy = [corrupt(clip, "gaussian_noise", 0, clip_id=clip_id) for clip, clip_id in zip(clean, ids, strict=True)]
    scores = load_detector(python="brightness.py:load", window="whole").score(noisy)
    expected = evaluate(scores[6:], scores[:6])
    assert (row["eer"], row["auroc"], row["cllr"]) == pytest.approx(
        (expected.eer, expected.auroc, expected.cllr), abs=1e-4
    )
    assert row["visqol"] == pytest.approx(np.mean(list(map(visqol, clean, noisy))), abs=0.01)
    assert (row["snr_db"], row["acceptable"], row["n_fake"]) == (pytest.approx(0, abs=0.01), False, 6)


def test_a_shard_is_a_plain_tar_and_records_the_gain_that_kept_it_from_clipping(project):
    project.params["corruptions"] = {"gain": [30]}
    project.build()
    [tar] = project.root.glob("data/shards/calls/gain_30-*/*.tar")
    with tarfile.open(tar) as archive:
        stored = [soundfile.read(io.BytesIO(archive.extractfile(member).read()))[0] for member in archive]
    for clip, audio in zip(shards.read_index(tar).to_dicts(), stored, strict=True):
        assert clip["gain"] < 1
        assert snr_db(load_audio(f"audio/{clip['id']}") * 10**1.5, audio / clip["gain"]) > 70


def test_a_detector_is_trained_on_one_corpus_and_tested_on_others(project, capsys):
    project.params["corpora"]["demo"] = {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 8}
    project.params["corruptions"] = {}
    project.params["detectors"] |= {
        "lcnn": {"architecture": "lfcc_lcnn", "train": {"epochs": 1}},
        "deployed": {"python": "brightness.py:load", "threshold": -1},
    }
    sources = {
        (corpus, name): source
        for corpus, name, source in project.build().select("corpus", "detector", "threshold_source").rows()
    }
    assert [sources["calls", name] for name in ("mine", "lcnn", "deployed")] == [
        "clean test",
        "training validation",
        "user",
    ]
    assert [sources["demo", name] for name in ("mine", "lcnn", "deployed")] == ["validation", "validation", "user"]
    for name in ("lcnn", "mine"):
        cli("detect", "--detector", name, "audio/real/clip0.wav")
        assert capsys.readouterr().out.split()[1] in ("genuine", "fake")
    project.params["detectors"]["lcnn"]["precision"] = "bfloat16"
    assert project.pending() == {"score": 3}

    del project.params["detectors"]["lcnn"]["precision"]
    shutil.rmtree("data/checkpoints")
    assert not project.pending()
    project.params["corruptions"] = {"gain": [-10]}
    with pytest.raises(SpoofgaugeError, match="missing, but some of its scores are here"):
        project.pending()


def test_training_audio_never_reaches_a_test(project):
    project.params["corpora"]["demo"] = {"format": "manifest", "path": str(DEMO / "manifest.csv")}
    project.params["detectors"] = {"lcnn": {"architecture": "lfcc_lcnn"}}
    for clip in sorted(DEMO.glob("real/*.wav"))[:10]:
        shutil.copy(clip, "audio/real")
    with pytest.raises(SpoofgaugeError, match="tested on audio that it was trained on"):
        project.plan()


def test_a_copy_of_a_test_clip_is_kept_out_of_training(project):
    shutil.copy("audio/real/clip0.wav", "audio/copy.wav")
    Path("audio/clips.csv").write_text(
        "path,label,split\nreal/clip0.wav,real,test\ncopy.wav,real,train\nreal/clip1.wav,real,dev\n"
    )
    project.params |= {"corpora": {"c": {"format": "manifest", "path": "audio/clips.csv"}}, "corruptions": {}}
    project.build()
    manifest = pl.read_parquet(next(project.root.glob("data/manifests/*.parquet")))
    assert manifest.filter(id="copy.wav")["split"].item() == "duplicate"


def test_real_vocoder_fakes_by_a_change_of_parameters(project, reference_data):
    manifest = reference_data / "vocoded" / "manifest.csv"
    project.params |= {
        "corpora": {"vocoded": {"format": "manifest", "path": str(manifest), "split": "test"}},
        "corruptions": {},
    }
    assert project.build().select("n_genuine", "n_fake", "visqol_missing").row(0) == (22, 105, 0)


def test_shortcuts_and_missing_quality_are_reported(project):
    for number in range(6):
        write_clip(project.root / "audio" / "fake" / "short" / f"{number}.wav", number, dull=True, seconds=0.3)
        shutil.rmtree(project.root / "audio" / "fake" / f"maker{number % 2}", ignore_errors=True)
    project.params["corruptions"] = {}
    project.params["detectors"]["mine"]["higher_means"] = "fake"
    assert project.build(report=True)["visqol_missing"].item() == 6
    page = Path("results/report.html").read_text()
    for words in (
        "duration alone separates the classes with an EER of 0.0%",
        "worse than chance",
        "6 clips are silent or too short",
    ):
        assert words in page


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("corruptions", "corruptons", "unknown setting 'corruptons'. Did you mean 'corruptions'"),
        ("mp3", "mp4", "Did you mean 'mp3'"),
        ("[16]", "[17]", "mp3: level 17 .* nearest valid level is 16"),
        ("folders", "folder", "corpora.calls.format: .*Did you mean 'folders'"),
        ("architecture: aasist", "architecture: assist", "detectors.aasist: .*Did you mean 'aasist'"),
        ("checkpoint", "checkpont", "Did you mean 'checkpoint'"),
        (", checkpoint: AASIST.pth", "", "aasist has no weights"),
        ("AASIST.pth", "AASIST.pth, higher_means: fake", "higher_means does not apply"),
        ("  mp3: [16]", "  mp3: [16]\n  mp3: [8]", "line 5: found duplicate key"),
        ("  mp3", "\tmp3", "line 4"),
    ],
)
def test_faulty_parameters(tmp_path, old, new, message):
    (tmp_path / "params.yaml").write_text(SHORTEST.replace(old, new))
    with pytest.raises(SpoofgaugeError, match=rf"params\.yaml.*{message}"):
        read_params(tmp_path / "params.yaml")


def test_parameters_as_people_save_them(tmp_path):
    typed = "\ufeff# Ours\n\n" + SHORTEST.replace("corpora", "Corpora").replace("folders", "Folders").replace(
        "mp3: [16]", "MP3: 16"
    )
    (tmp_path / "typed.yaml").write_bytes(typed.replace("\n", "\r\n\r\n").encode())
    (tmp_path / "clean.yaml").write_text(SHORTEST)
    one, other = read_params(tmp_path / "typed.yaml"), read_params(tmp_path / "clean.yaml")
    assert (one.corpora, one.recipes, one.detectors) == (other.corpora, other.recipes, other.detectors)


@pytest.mark.parametrize(
    ("own", "template"),
    [("params.yaml", "presets/demo.yaml"), (".dvcignore", "project/dvcignore"), (".dvc/config", "project/dvc-config")],
)
def test_the_checkout_is_the_project_that_init_makes(own, template):
    assert (REPOSITORY / own).read_text() == (REPOSITORY / "workflow" / template).read_text()


def test_each_gpu_job_gets_a_card_of_its_own(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with gpus.own_card():
        assert gpus.visible_cards() == ["3"]
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
        with gpus.own_card():
            assert gpus.visible_cards() == ["5"]


def test_a_corruption_that_silences_most_clips_is_not_acceptable(project):
    Path("own.py").write_text("def mute(audio, level, rng):\n    return audio * (rng.random() < 0.25)")
    project.params["corruptions"] = {"mute": {"python": "own.py:mute"}}
    row = project.build().row(1, named=True)
    assert (6 < row["visqol_missing"] < 12, row["acceptable"]) == (True, False)
    cli("export", "out")
    assert read_export(Path("out")).conditions[1].visqol == pytest.approx(row["visqol"])


@pytest.mark.slow
@pytest.mark.parametrize("gpu", [True, None])
def test_the_scheduler_hands_out_cards_to_detectors_that_use_them(project, gpu):
    source = """import os, time
def load():
    print(os.environ["CUDA_VISIBLE_DEVICES"] or "none", file=open("cards", "a"))
    time.sleep(3)
    return lambda batch: batch[:, 0]"""
    Path("brightness.py").write_text(source)
    project.params["detectors"] = {
        str(n): {"python": "brightness.py:load", "window": n, "gpu": gpu} for n in (1000, 2000)
    }
    project.run("--cores", "8", CUDA_VISIBLE_DEVICES="3,5")
    assert set(Path("cards").read_text().split()) == ({"3", "5"} if gpu else {"none"})


def test_a_large_corpus_is_inspected_by_jobs_and_gives_the_same_figures(project, monkeypatch):
    expected = project.build()
    for folder in ("data", ".spoofgauge"):
        shutil.rmtree(folder)
    monkeypatch.setattr("spoofgauge.project.manifests.MOST_INSPECTED_AT_ONCE", 2)
    monkeypatch.setattr("spoofgauge.project.manifests.SAMPLED_FILES", 1)
    assert project.planned().outlook.jobs[0].rule == "inspect"
    assert len(inspections.known(None)) < 6
    assert project.build().equals(expected)


@pytest.mark.parametrize("store_audio", [True, False])
def test_a_corpus_of_60_000_plans_as_few_short_jobs(project, monkeypatch, store_audio):
    monkeypatch.setattr("spoofgauge.project.manifests.stamp_of", lambda path: "1")
    monkeypatch.setattr(inspections.inspection, "inspect_clip", lambda path, channel: (path, 100_000, ""))
    number = pl.int_range(60_000)
    pl.select(path=number.cast(pl.String) + ".flac", label=number % 2).write_parquet("clips.parquet")
    corpus = {"format": "manifest", "path": "clips.parquet", "genuine_label": 1, "split": "test"}
    project.params |= {"corpora": {"large": corpus}, "store_audio": store_audio}
    del project.params["corruptions"]
    project.save()
    outlook = Run(read_params(Path("params.yaml")), Goal(), Machine(cores=4, cards=0)).outlook
    assert len(outlook.jobs) < 300
    assert max(job.needs.seconds for job in outlook.jobs) < 30 * 60
    one_condition = 60_000 * 100_000 * 1.3
    assert outlook.disk_bytes / one_condition == pytest.approx(65 if store_audio else 2, rel=0.1)
