import csv
import html
import json
import re
import shutil
from urllib.parse import unquote

import pytest
from ruamel.yaml import YAML

from spoofgauge import Clip, load_audio, measure
from tests.support.project import Project

NAMES = ["<script>alert(1)</script>", "=1+1", "a_b%", "_$x^$"]


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report") / "project")
    clips = sorted((project.root / "audio").rglob("*.wav"))
    rows = [f"{clip},{'real' if 'real' in clip.parts else 'fake'},{NAMES[int(clip.stem[-1]) % 4]}" for clip in clips]
    (project.root / "clips.csv").write_text("\n".join(["path,label,speaker", *rows]))
    project.params["corpora"] = {"calls": {"format": "manifest", "path": "clips.csv", "split": "test"}}
    project.params["detectors"] = dict.fromkeys(NAMES, project.params["detectors"]["mine"])
    project.params["corruptions"] = {"pitch_shift": [-0.5], "gaussian_noise": [0, 40]}
    project.params["studies"] = {"model_size": {}, "augmentation": {"detectors": NAMES[:2]}, "speakers": {}}
    project.build(report=True)
    return project.root / "results"


def test_the_files_of_a_run(reported):
    with (reported / "metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    fixed = "corpus detector corruption level n_genuine n_fake eer accuracy auroc visqol snr_db acceptable"
    assert set(fixed.split()) <= rows[0].keys()
    assert json.loads((reported / "summary.json").read_text())["calls"]["a_b%"]["clean_eer"] == float(rows[0]["eer"])
    for figure in (
        "calls/gaussian_noise",
        "calls/heat_map_eer",
        "calls/det_curves",
        "study_model_size",
        "study_augmentation",
        "study_speakers",
    ):
        assert (reported / "figures" / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (reported / "figures" / f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_names_stay_text(reported):
    page = (reported / "report.html").read_text()
    assert "<script>alert" not in page
    assert html.escape(NAMES[0]) in page
    for table in ("metrics.csv", "tables/breakdowns.csv"):
        with (reported / table).open() as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {"'=1+1", "-0.5"} <= cells
        assert "=1+1" not in cells
    latex = (reported / "tables" / "robustness.tex").read_text()
    assert all(name in latex for name in (r"a\_b\% &", r"\textless{}script", r"\_\$x\textasciicircum{}\$"))


def test_the_page_starts_with_the_answer_and_links_every_file(reported):
    page = (reported / "report.html").read_text()
    assert re.findall("<h2>(\\w+)", page)[:2] == ["Findings", "Ranking"]
    addresses = {unquote(address) for address in re.findall(r'(?:src|href)="([^#].*?)"', page)}
    written = {path.relative_to(reported).as_posix() for path in reported.rglob("[!.]*.*") if path.suffix != ".flac"}
    assert addresses == written - {"report.html"}
    assert str(reported.parent) not in page


def played(folder):
    """The excerpts, by clip and condition."""
    listed = json.loads((folder / "audio" / "clips.js").read_text().partition("=")[2])["excerpts"]
    files = sorted((folder / "audio").glob("*.flac"))
    return {(clip, condition): file.read_bytes() for (_, clip, condition, _), file in zip(listed, files, strict=True)}


def test_the_parameters_shown_repeat_a_run_with_the_same_excerpts(project, monkeypatch):
    monkeypatch.chdir(project.root)
    settings = {"corruptions": {"gaussian_noise": [0, 40], "g711": None}, "statistics": {"resamples": 100}, "seed": 3}
    first = measure("brightness.py:load", "audio", **settings)
    first.save("measured")
    for folder in ("measured", "results"):  # `measure`'s page, and then a project's own
        page = (project.root / folder / "report.html").read_text()
        project.params = YAML(typ="safe").load(html.unescape(re.search('<pre id="params">(.*?)</pre>', page, re.S)[1]))
        project.params["shard_size"] = 5
        assert project.build(report=True).equals(first.metrics)
        assert all(words in page for words in ("break_margin: 0.1", "mulaw", "crop: seeded", first.record.date))
    excerpts = played(project.root / "results")
    assert excerpts == played(project.root / "measured")
    assert {condition for _, condition in excerpts} == set(first.metrics["condition"])


def test_without_stored_audio_mistakes_are_named_and_corruptions_not_played(project):
    project.params |= {"store_audio": False, "corruptions": {"gaussian_noise": [0]}}
    project.build(report=True)
    assert {condition for _, condition in played(project.root / "results")} <= {"clean"}
    assert "/clip" in (project.root / "results" / "audio" / "clips.js").read_text()


def test_measure_plays_only_clips_that_it_can_have_again_unchanged(project):
    files = sorted((project.root / "audio").rglob("clip[01].wav"))
    clips = [Clip(load_audio(file), 16_000, "real" if "real" in file.parts else "fake") for file in files]

    def audio_of(corpus):
        [found] = measure(lambda batch: batch.std(axis=1), corpus, corruptions={"gain": [-20]}).audio.values()
        return lambda clip: found(clip, "gain_-20", 16_000)

    of_list, of_generator, of_files = map(audio_of, (clips, iter(clips), project.root / "audio"))
    assert of_list("2") == pytest.approx(clips[2].audio / 10, abs=1e-4)
    clips[2].audio[0] += 0.1
    shutil.copy(files[3], files[2])
    assert (of_list("2"), of_generator("1"), of_files("real/clip0.wav")) == (None, None, None)
    assert of_files("real/clip1.wav") is not None
