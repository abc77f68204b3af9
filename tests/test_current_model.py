"""All of a detector's scores in one table come from one model, and it is the model that is there now."""

import sys
from pathlib import Path

import pytest
import safetensors.torch

from spoofgauge import SpoofgaugeError
from tests.support.project import cli
from tests.support.signals import DEMO

WEIGHTED = """
import numpy as np

def load():
    weight = float(open("weights.txt").read())
    return lambda batch: weight * np.log(np.abs(np.diff(batch)).mean(axis=1) / np.abs(batch).mean(axis=1))
"""
COMMAND = """
import sys, soundfile, weighted
score = weighted.load()
for path in open(sys.argv[1]).read().split():
    print(path, score(soundfile.read(path)[0][None])[0])
"""


@pytest.fixture
def weighted(project):
    Path("weighted.py").write_text(WEIGHTED)
    Path("score.py").write_text(COMMAND)
    Path("weights.txt").write_text("1")
    project.params |= {"detectors": {"mine": {"python": "weighted.py:load"}}, "corruptions": {}}
    return project


def test_a_dry_run_sees_new_weights_and_outlives_a_detector_that_fails(weighted, capsys):
    weighted.build()
    said = {}
    for weight in ("1", "-1", "broken"):
        Path("weights.txt").write_text(weight)
        cli("run", "--dry-run")
        said[weight] = capsys.readouterr().err
    assert ["1 score" in text for text in said.values()] == [False, True, False]
    assert ["may leave out a detector" in text for text in said.values()] == [False, False, True]


@pytest.mark.parametrize("settings", [{"python": "weighted.py:load"}, {"command": [sys.executable, "-m", "score"]}])
def test_weights_that_no_setting_names_are_noticed_and_so_is_their_return(weighted, settings):
    weighted.params["detectors"]["mine"] = settings
    assert weighted.build()["auroc"].to_list() == [1]
    Path("weights.txt").write_text("-1")
    weighted.params["corruptions"] = {"gain": [-10]}
    assert weighted.build()["auroc"].to_list() == [0, 0]
    Path("weights.txt").write_text("1")
    weighted.params["corruptions"], before = {}, weighted.stored()
    assert weighted.build()["auroc"].to_list() == [1]
    assert weighted.stored() == before


def test_an_absent_detector_keeps_its_scores_and_the_run_says_so(weighted):
    expected = weighted.build()
    Path("weights.txt").unlink()
    assert weighted.build(report=True).equals(expected)
    assert "mine: it is not on this machine" in Path("results/notes.txt").read_text()
    weighted.params["corruptions"] = {"gain": [-10]}
    with pytest.raises(SpoofgaugeError, match=r"mine.*weights\.txt"):
        weighted.build()


def test_a_broken_detector_is_not_taken_for_an_absent_one(weighted):
    weighted.build()
    Path("weights.txt").write_text("not a number")
    with pytest.raises(SpoofgaugeError, match="ValueError"):
        weighted.build()


def test_a_random_detector_stops_the_run_unless_it_is_declared(weighted):
    Path("weighted.py").write_text(WEIGHTED.replace("weight *", "np.random.rand(len(batch)) *"))
    with pytest.raises(SpoofgaugeError, match=r"mine: the detector is random.*Dropout"):
        weighted.build()
    weighted.params["detectors"]["mine"]["random"] = True
    assert weighted.build().equals(weighted.build())


def test_a_checkpoint_replaced_in_place_gets_a_table_of_its_own(project):
    project.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 4}}
    project.params |= {"detectors": {"lcnn": {"architecture": "lfcc_lcnn", "train": {"epochs": 1}}}, "corruptions": {}}
    project.build()
    before = project.found.clips["score"]
    [checkpoint] = Path("data/checkpoints").glob("*/model.safetensors")
    with safetensors.safe_open(checkpoint, "pt") as file:
        metadata = file.metadata()
    tensors = {name: tensor.clone() for name, tensor in safetensors.torch.load_file(checkpoint).items()}
    tensors["fc_mu.bias"][1] += 5
    safetensors.torch.save_file(tensors, checkpoint, metadata)
    project.build()
    assert (project.found.clips["score"] - before).to_list() == pytest.approx([5] * 4, abs=1e-4)


def test_detect_gives_a_clip_of_the_corpus_its_score_in_the_study_and_no_threshold_of_another_model(weighted, capsys):
    weighted.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 4}}
    weighted.params["detectors"]["mine"]["window"] = 8000
    weighted.build()
    clip_id, score = weighted.found.clips.select("id", "score").row(0)

    def detected():
        capsys.readouterr()
        cli("detect", "--detector", "mine", DEMO / clip_id)
        return capsys.readouterr().out.split()[:2]

    shown, verdict = detected()
    assert (float(shown), verdict != "-") == (pytest.approx(score, abs=1e-3), True)
    Path("weights.txt").write_text("3")
    assert detected()[1] == "-"
