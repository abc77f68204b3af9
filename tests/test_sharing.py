"""Exports, and DVC."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import datasets
import polars as pl
import pytest
import webdataset
from polars.testing import assert_frame_equal

from spoofgauge import SpoofgaugeError, load_audio, load_detector
from spoofgauge.corpora.asvspoof import read_protocol
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.storage import shards
from tests.support.project import Project, cli, write_clip

FIGURES = ["condition", "eer", "auroc", "cllr", "visqol"]


@pytest.fixture
def exported(project, tmp_path):
    project.params["corpora"]["calls"] |= {"licence": "CC0", "source": "Our own calls"}
    project.metrics = project.build()
    cli("export", tmp_path / "export", "--with", "mp3", "--with", "gaussian_noise:40")
    return tmp_path / "export"


def test_the_real_clients_open_an_export(exported, tmp_path):
    tar = exported / "mp3_16" / "00000.tar"
    samples = list(webdataset.WebDataset([str(tar)], shardshuffle=False))
    assert [sample["flac"] for sample in samples] == [
        shards.read_flac(tar, clip) for clip in shards.read_index(tar).to_dicts()
    ]
    rows = list(datasets.load_dataset(str(exported), "mp3_16", split="test", cache_dir=tmp_path / "cache"))
    assert [row["json"] for row in rows] == [json.loads(sample["json"]) for sample in samples]
    assert [row["flac"] for row in rows] == [sample["flac"] for sample in samples]
    card = (exported / "README.md").read_text()
    assert all(words in card for words in ("Our own calls", "CC0", "`gaussian_noise_40`", "spoofgauge 0."))
    assert not (exported / "gaussian_noise_0").exists()


def test_another_project_scores_an_export_without_corrupting_again(exported, project, tmp_path):
    other = Project(tmp_path / "other", pairs=0)
    other.params["corpora"] = {"theirs": {"format": "export", "root": str(exported)}}
    other.params["corruptions"] = {"mp3": [16], "gaussian_noise": [40], "gain": [-10]}
    other.params["shard_size"] = 100
    assert other.pending() == {"import": 3, "corrupt": 1, "assess": 4, "score": 4}
    assert other.build().select(FIGURES).join(project.metrics, on=FIGURES).height == 3


def test_an_export_is_not_taken_for_audio_of_another_seed_or_noise(project):
    write_clip(project.root / "noises" / "a.wav", 30)
    project.params["corruptions"] = {"background_noise": {"levels": [10], "folder": "noises"}}
    project.build()
    cli("export", "out")
    project.params["corpora"] = {"theirs": {"format": "export", "root": "out"}}
    assert "corrupt" not in project.pending()
    write_clip(project.root / "noises" / "a.wav", 31)
    assert "corrupt" in project.pending()
    shutil.rmtree("noises")
    assert "corrupt" not in project.pending()
    project.params["seed"] = 1
    with pytest.raises(SpoofgaugeError, match="noises is not a folder"):
        project.pending()


def test_an_export_of_the_training_audio_is_a_leak(exported, project):
    rows = [
        f"audio/{kind}/clip{n}.wav,{kind[:4]},{split}"
        for n, split in enumerate(("train", "dev"))
        for kind in ("real", f"fake/maker{n}")
    ]
    Path("clips.csv").write_text("\n".join(["path,label,split", *rows]))
    project.params["corpora"] = {
        "theirs": {"format": "export", "root": str(exported)},
        "ours": {"format": "manifest", "path": "clips.csv", "split": "train"},
    }
    project.params["detectors"] = {"lcnn": {"architecture": "lfcc_lcnn"}}
    with pytest.raises(SpoofgaugeError, match="tested on audio that it was trained on"):
        project.plan()


def test_a_clone_that_lacks_part_of_a_detector_keeps_its_scores(project):
    Path("wrapper.py").write_text("from brightness import load")
    project.params |= {"detectors": {"mine": {"python": "wrapper.py:load"}}, "corruptions": {}}
    project.build()
    Path("brightness.py").unlink()
    assert not project.pending()


def test_an_export_cannot_name_a_path_outside_itself(exported):
    described = exported / "dataset.json"
    described.write_text(described.read_text().replace('"mp3_16"', '"../../elsewhere"'))
    with pytest.raises(SystemExit, match="does not describe a spoofgauge export"):
        cli("verify", exported)


def test_an_export_is_verified_and_never_overwritten(exported, capsys):
    cli("verify", exported)
    assert "All 4 shards and tables are whole" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="exists, and nothing was changed"):
        cli("export", exported)
    (exported / "clean" / "00000.tar").write_bytes(b"")
    with pytest.raises(SystemExit, match="1 of 4 are damaged"):
        cli("verify", exported)
    assert "00000.tar is damaged" in capsys.readouterr().out


def test_scores_made_elsewhere_from_loose_files_come_back(project):
    project.params["detectors"]["mine"]["window"] = "whole"
    project.params["corruptions"]["gaussian_noise"] = [30, 40]
    project.save()
    cli("export", "loose", "--form", "flac")
    names, detector = (
        read_protocol(Path("loose/protocol.txt"))["id"],
        load_detector(python="brightness.py:load", window="whole"),
    )
    Path("returned").mkdir()
    for folder in Path("loose").glob("*/flac"):
        scores = detector.score(load_audio(folder / f"{name}.flac") for name in names)
        Path(f"returned/{folder.parent.name}.txt").write_text(
            "".join(f"{folder}/{n}.flac {-s} 0\n" for n, s in zip(names, scores, strict=True))
        )
    project.params["detectors"]["by_column"] = {"scores": "returned", "score_column": 1, "higher_means": "fake"}
    project.params["detectors"]["by_class"] = {"scores": "returned", "genuine_column": 1}
    metrics = project.build()
    for theirs in ("by_column", "by_class"):
        assert_frame_equal(*(metrics.filter(detector=name).select(FIGURES) for name in (theirs, "mine")))
    Path("returned/mp3_16.txt").unlink()
    with pytest.raises(SpoofgaugeError, match=r"named mp3_16\.txt"):
        project.build()


def test_without_the_corpus_or_its_shards_the_remedy_is_named(project):
    project.build()
    shutil.rmtree("audio")
    Path("brightness.py").rename("theirs.py")
    assert not project.pending()
    shutil.rmtree("data/shards")
    project.params["detectors"]["theirs"] = {"python": "theirs.py:load", "window": 8000}
    with pytest.raises(SpoofgaugeError, match="dvc pull"):
        project.pending()


def test_a_table_of_clips_without_its_audio_uses_the_stored_manifest_until_it_is_edited(project):
    Path("clips.csv").write_text("path,label\naudio/real/clip0.wav,real\naudio/fake/maker0/clip0.wav,fake\n")
    project.params |= {
        "corpora": {"c": {"format": "manifest", "path": "clips.csv", "split": "test"}},
        "corruptions": {},
    }
    project.build()
    shutil.rmtree("audio")
    assert not project.pending()
    Path("clips.csv").write_text(Path("clips.csv").read_text().replace(",fake", ",real"))
    with pytest.raises(SpoofgaugeError, match="2 of 2 clips cannot be used"):
        project.plan()


def commit(lab):
    lab.call("git", "add", "--all")
    lab.call("git", "-c", "user.name=Lab", "-c", "user.email=lab@example.org", "commit", "--quiet", "-m", "Results")


def clone(lab, root):
    other = Project(root.with_suffix(".unused"), pairs=0)
    lab.call("git", "clone", "--quiet", ".", str(root))
    other.root, other.params = root, json.loads(json.dumps(lab.params))
    return other


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="DVC needs git")
def test_one_lab_corrupts_and_others_only_score(project, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    project.params["corpora"]["train"] = {
        "format": "manifest",
        "path": "demo/manifest.csv",
        "max_clips": 4,
        "split": "train",
    }
    project.params["detectors"]["lcnn"] = {"architecture": "lfcc_lcnn", "train": {"epochs": 2, "threads": 1}}
    Path("demo").symlink_to(Path(__file__).parents[1] / "data" / "demo")
    project.save()
    project.call("git", "init", "--quiet")
    Path(".git/info/exclude").write_text("/audio\n/demo\n")
    project.call("dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    assert project.call("dvc", "config", "core.analytics").stdout.strip() == "false"
    project.call("dvc", "repro")
    commit(project)
    project.call("dvc", "push")
    published = project.results()

    lab = clone(project, tmp_path / "whole")
    lab.call("dvc", "pull")
    lab.params["detectors"]["theirs"] = {"python": "brightness.py:load", "window": 8000}
    pulled = lab.stored()
    lab.run()
    assert {path.parts[2].partition("-")[0] for path in lab.stored().items() - pulled.items() for path in path[:1]} == {
        "theirs"
    }
    assert lab.results().head(len(published)).equals(published)

    lab = clone(project, tmp_path / "part")
    wanted = [
        f"data/shards/calls/{next(Path('data/shards/calls').glob(f'{name}-*')).name}" for name in ("clean", "mp3_16")
    ]
    lab.call("dvc", "pull", "data/manifests", "data/quality", "data/scores", "data/checkpoints", *wanted)
    lab.params["detectors"]["theirs"] = {"python": "brightness.py:load", "window": 8000}
    assert lab.pending() == {"score": 4, "corrupt": 2}  # what was not pulled is remade from the clean shards
    del lab.params["corruptions"]["gaussian_noise"]
    assert lab.pending() == {"score": 2}
    lab.run()
    assert (
        lab.results()
        .select(FIGURES)
        .head(4)
        .equals(published.filter(published["corruption"] != "gaussian_noise").select(FIGURES))
    )

    before, cached_before = set(project.stored()), cached_bytes()
    project.call("git", "config", "user.name", "Lab")
    project.call("git", "config", "user.email", "lab@example.org")
    project.call("dvc", "exp", "run", "-S", "corruptions.gaussian_noise=[30]")
    assert project.results()["level"].to_list()[:3] == ["", "30", "16"]
    assert all("gaussian_noise" in str(path) for path in set(project.stored()) - before)
    assert "calls.lcnn." in project.call("dvc", "metrics", "diff", "--all").stdout
    project.call("dvc", "plots", "diff")
    assert all(name in Path("dvc_plots/index.html").read_text() for name in ("visqol", "validation_loss"))
    assert cached_bytes() - cached_before < 0.7 * cached_before  # only the new condition and report
    project.call("dvc", "checkout", "--relink")
    assert not project.pending()

    [tar] = Path("data").glob("shards/calls/mp3_16-*/*.tar")
    whole = tar.read_bytes()
    tar.chmod(0o644)
    tar.write_bytes(whole[:2000] + b"rot" + whole[2003:])  # and so DVC's cached file, where that is a hard link
    tar.chmod(0o444)
    project.call("spoofgauge", "verify", "--repair")
    project.call("dvc", "commit", "--force")
    project.call("dvc", "checkout", "--relink")
    assert tar.read_bytes() == whole


def cached_bytes():
    return sum(path.stat().st_size for path in Path(".dvc/cache").rglob("*") if path.is_file())


def test_an_export_needs_no_detector_and_carries_no_absolute_path(project, tmp_path):
    rows = [f"{path},{path.parts[len(project.root.parts) + 1]}" for path in project.root.glob("audio/**/*.wav")]
    Path("clips.csv").write_text("\n".join(["path,label", *rows]))
    write_clip(project.root / "noises" / "a.wav", 30)
    project.params = {
        "corpora": {"calls": {"format": "manifest", "path": "clips.csv", "split": "test"}},
        "corruptions": {"background_noise": {"levels": [20], "folder": str(project.root / "noises")}},
        "detectors": {"theirs": {"scores": "returned"}},
    }
    project.save()
    for form in ("shards", "flac"):
        cli("export", form, "--form", form)
        files = [path for path in Path(form).rglob("*") if path.is_file()]
        texts = [
            str(pl.read_parquet(f).rows()) if f.suffix == ".parquet" else str(f.read_bytes()) + str(f) for f in files
        ]
        assert not [text for text in texts if tmp_path.name in text]
    Path("returned").mkdir()
    for condition in ("clean", "background_noise_20"):
        trials = read_protocol(Path("flac/protocol.txt")).select("id", score=(pl.col("label") == "genuine") * 4 - 2)
        trials.write_csv(f"returned/{condition}.txt", separator=" ", include_header=False)
    assert project.build()["eer"].to_list() == [0, 0]


def test_an_export_is_not_taken_for_audio_of_another_revision(exported, project, monkeypatch):
    project.params |= {"corpora": {"theirs": {"format": "export", "root": str(exported)}}, "corruptions": {"mp3": [16]}}
    assert "corrupt" not in project.pending()
    monkeypatch.setitem(CORRUPTIONS, "mp3", replace(CORRUPTIONS["mp3"], revision=99))
    assert project.pending()["corrupt"] == 1
