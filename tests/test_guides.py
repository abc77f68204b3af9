"""The README's examples and docs/guides.md, as typed, on a small corpus with fewer epochs and queries."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

from tests.support.project import BRIGHTNESS, Project
from tests.support.signals import REPOSITORY

pytestmark = pytest.mark.slow


def blocks(text):
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch, request):
    made = Project(tmp_path / "folder", pairs=getattr(request, "param", 6))
    monkeypatch.chdir(made.root)
    Path("params.yaml").unlink()
    Path("my_detector.py").write_text(BRIGHTNESS)
    return made


def follow(folder, title, **variables):
    """Returns the last command's outcome."""
    [guide] = (
        part for part in (REPOSITORY / "docs" / "guides.md").read_text().split("\n## ") if part.startswith(title)
    )
    for language, text in blocks(guide):
        if language == "yaml":
            Path("params.yaml").write_text(
                text.replace("epochs: 20", "epochs: 2").replace("queries: 100", "queries: 5")
            )
        for line in text.splitlines() if language == "sh" else ():
            done = folder.call("bash", "-c", line, check=" check " not in line, **variables)
    return done


def test_the_readme(folder):
    _, (_, command), (_, program) = blocks((REPOSITORY / "README.md").read_text())
    folder.call("bash", "-c", command)
    from_command, names = folder.results(), {}
    exec(BRIGHTNESS + "model = load()\n" + program, names)
    assert from_command["eer"][0] == 0
    assert folder.results()["eer"].equals(from_command["eer"])
    assert len(from_command) == 65


def test_a_table_for_a_paper(folder, reference_data):
    follow(folder, "A table", SPOOFGAUGE_WEIGHTS=str(reference_data / "checkpoints"))
    latex = Path("paper/tables/robustness.tex").read_text()
    assert all(words in latex for words in ("standard-1", r"my\_detector", r"aasist\_l"))
    assert len(pl.read_csv("paper/metrics.csv")) == 2 * 30


def test_a_detector_for_a_phone_line(folder, reference_data):
    gate = follow(folder, "Choose", SPOOFGAUGE_WEIGHTS=str(reference_data / "checkpoints"))
    assert (gate.returncode, "too small" in gate.stdout) == (3, True)  # six clips cannot show a miss rate under 5 %
    assert set(pl.read_csv("results/tables/deployment.csv")["detector"]) == {"mine", "baseline"}


@pytest.mark.parametrize("folder", [20], indirect=True)
def test_a_weakness_found_and_trained_on(folder):
    last = follow(folder, "Find")
    assert ("training hardened" in last.output, "training plain" in last.output) == (True, False)
    for figures in json.loads(Path("results/summary.json").read_text())["calls"].values():
        assert figures.keys() & {"search_evasion_rate", "search_accusation_rate"}
