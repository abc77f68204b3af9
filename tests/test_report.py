import csv
import html
import json
import os
import re
import shutil
import subprocess

import pytest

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
        "study_model_size",
        "study_augmentation",
        "study_speakers",
    ):
        assert (reported / "figures" / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (reported / "figures" / f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_names_stay_text(reported):
    page = (reported / "report.html").read_text()
    assert "<script" not in page
    assert html.escape(NAMES[0]) in page
    for table in ("metrics.csv", "tables/breakdowns.csv"):
        with (reported / table).open() as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {"'=1+1", "-0.5"} <= cells
        assert "=1+1" not in cells
    latex = (reported / "tables" / "robustness.tex").read_text()
    assert all(name in latex for name in (r"a\_b\% &", r"\textless{}script", r"\_\$x\textasciicircum{}\$"))


def test_the_page_starts_with_the_answer_and_needs_no_network(reported):
    page = (reported / "report.html").read_text()
    places = [
        page.index(f">{heading}") for heading in ("Ranking", "Worst conditions", "Detector against", "Corruptions on")
    ]
    assert places == sorted(places)
    addresses = re.findall(r'(?:src|href)="(.*?)"', page)
    assert all(address.startswith(("data:image", "#", "audio/")) for address in addresses)
    assert str(reported.parent) not in page


@pytest.mark.parametrize("audio", [False, True])
def test_audio_can_be_left_out_or_embedded(project, audio):
    project.params |= {"report": {"audio": audio}, "corruptions": {"gain": [-10]}}
    project.build(report=True)
    page = (project.root / "results" / "report.html").read_text()
    assert "data:image" in page
    assert ("data:audio" in page, (project.root / "results" / "audio").exists()) == (audio, audio)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("width", [1280, 500])
def test_in_a_browser_everything_loads_and_fits(reported, tmp_path, width):
    # Loading the sounds holds back the load event until the browser has read them.
    probe = """<script>
        const players = [...document.querySelectorAll("audio")];
        players.forEach(player => { player.preload = "auto"; player.load(); });
        onload = () => document.title = JSON.stringify({
            images: [...document.images].map(image => image.naturalWidth > 0),
            seconds: players.map(player => player.duration),
            scripts: document.scripts.length,
            overflow: document.documentElement.scrollWidth - innerWidth,
        });
    </script>"""
    page = (
        (reported / "report.html")
        .read_text()
        .replace("default-src 'none';", "default-src 'none'; script-src 'unsafe-inline';")
    )
    shutil.copytree(reported / "audio", tmp_path / "audio")
    (tmp_path / "page.html").write_text(page + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    command = [
        "chromium",
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={tmp_path}/profile",
    ]
    command += [f"--window-size={width},900", "--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(re.search("<title>(.*?)</title>", dom).group(1))
    assert found["images"] == [True] * 7
    assert found["seconds"] == [1] * len(found["seconds"])
    assert (len(found["seconds"]) >= 4, found["scripts"], found["overflow"] <= 0) == (True, 1, True)
