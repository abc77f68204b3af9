"""A whole project that spoofgauge 0.1 made and ran. Never make the sample again.

It has ten clips of the demo corpus (data/demo/CREDITS.md), a Python detector, a trained AASIST-L and five conditions.
Fixes have outdated two: `gain_12` reached the detectors turned down, and `echo_0.9` fell after the clips' end.
"""

import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from ruamel.yaml import YAML

from spoofgauge import load_results
from tests.support.project import cli
from tests.support.signals import REPOSITORY

FIGURES = ["detector", "condition", "eer", "auroc", "cllr", "miss_rate", "false_accept_rate", "visqol", "threshold"]
IS_OUTDATED = pl.col("condition").is_in(["gain_12", "echo_0.9"])


@pytest.fixture
def old(project, monkeypatch):
    shutil.rmtree(project.root)
    with tarfile.open(Path(__file__).with_name("formats") / "v1" / "project.tar.xz") as archive:
        archive.extractall(project.root.parent, filter="data")
    monkeypatch.chdir(project.root)
    project.params = YAML(typ="safe").load(Path("params.yaml"))
    project.published = project.results().select(FIGURES)
    return project


def made_anew(folder):
    """The conditions whose scores a detector made here. Converted ones name no device."""
    files = Path("data/scores").glob(f"{folder}-*/calls/*/*.parquet")
    made = (file for file in files if "spoofgauge.device" in pl.read_parquet_metadata(file))
    return {file.parent.name.rpartition("-")[0] for file in made}


def test_it_runs_with_no_edit_and_only_what_was_wrong_is_made_again(old):
    Path("results/figures/calls/theirs.png").write_text("theirs")
    Path("results/notes.txt").write_text("edited")
    before, figures = old.stored(), Path("results/metrics.csv").read_bytes()
    cli("run")
    assert Path("results/before-upgrade/notes.txt").read_text() == "edited"
    assert Path("results/before-upgrade/metrics.csv").read_bytes() == figures
    assert before.items() <= old.stored().items()
    assert len(list(Path("data/checkpoints").iterdir())) == 1
    assert made_anew("mine") == made_anew("small") == {"gain_12", "echo_0.9"}
    now = old.results().select(FIGURES)
    assert_frame_equal(now.filter(~IS_OUTDATED), old.published.filter(~IS_OUTDATED))
    assert now.filter(condition="echo_0.9")["visqol"][0] != old.published.filter(condition="echo_0.9")["visqol"][0]
    assert "outdated" not in Path("results/notes.txt").read_text()
    assert Path("results/figures/calls/theirs.png").exists()
    assert Path("dvc.yaml").read_text() == (REPOSITORY / "dvc.yaml").read_text()

    cli("prune", "--delete")
    assert not list(Path("data").glob("shards/*/*/00000"))
    assert not old.pending()
    cli("verify")
    shutil.rmtree("data/scores")
    assert_frame_equal(old.build().select(FIGURES), now, abs_tol=1e-5)


@pytest.mark.parametrize("unpulled", [[], ["data/shards"]])
def test_a_clone_with_neither_corpus_nor_models_gives_the_same_figures_and_names_the_outdated(old, unpulled):
    for folder in ("audio", ".spoofgauge", "data/checkpoints", *unpulled):
        shutil.rmtree(folder)
    Path("weights.txt").unlink()
    cli("run")
    assert_frame_equal(old.results().select(FIGURES), old.published)
    notes = [line for line in Path("results/notes.txt").read_text().splitlines() if "outdated" in line]
    if unpulled:
        assert all("not here to check" in note for note in notes)
    else:
        assert [("echo_0.9" in note, "gain_12" in note) for note in notes if "mine" in note] == [(0, 1), (1, 0)]
        assert not [note for note in notes if "mp3" in note]
    assert notes
    first = old.stored()
    cli("run")
    assert old.stored() == first


def test_scores_of_weights_that_have_since_been_replaced_are_not_taken_over(old):
    Path("weights.txt").write_text("-1.0 1.0\n")
    assert old.build().filter(detector="mine")["auroc"].max() == 0


def test_nothing_is_pruned_before_it_has_been_taken_over(old):
    before = old.stored()
    with pytest.raises(SystemExit, match="has not been taken over"):
        cli("prune", "--delete")
    assert old.stored() == before


def test_its_results_open(old):
    assert_frame_equal(load_results("results").metrics.select(FIGURES), old.published)
