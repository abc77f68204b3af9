"""Several training seeds make one row."""

import json

import numpy as np
import pytest
from scipy.special import ndtr

from spoofgauge import SpoofgaugeError
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.project.params import Params
from spoofgauge.report.results import Results
from spoofgauge.study.measurements import DetectorScores, TrainingSeed
from tests.support.project import cli
from tests.support.signals import DEMO
from tests.support.studies import CLEAN, classes, results_of, study_of, with_passing_fakes


def trained(name, seed, passing):
    """Each seed has its own offset, and so its own threshold."""
    scores = {"clean": CLEAN + seed, "mp3_16": with_passing_fakes(passing) + seed}
    return DetectorScores(scores.copy, checkpoint_threshold=float(seed), trained=TrainingSeed(name, seed))


def test_the_row_is_the_mean_of_the_seeds_and_only_single_seeds_compare_checkpoints():
    seeds = {f"a{seed}": trained("a", seed, passing) for seed, passing in ((1, 2), (2, 28), (3, 12))}
    results = results_of(study_of(classes(40), seeds | {"b": trained("b", 1, 0)}))
    assert results.seeds.filter(condition="mp3_16")["false_accept_rate"].to_list() == [0.05, 0.7, 0.3]
    [row] = results.detectors.filter(detector="a").to_dicts()
    assert (row["mean_false_accept_rate"], row["evasion_rate"], row["n_seeds"], row["rank"]) == (0.35, 0.35, 3, 1)
    assert row["mean_false_accept_rate_high"] > 0.7
    fakes = results.clips.filter(detector="a", condition="mp3_16", label="fake")
    assert (fakes["accepted"].mean(), set(fakes["seed"])) == (0.35, {1, 2, 3})
    assert "Trained with one seed: b. Ranks and differences then compare checkpoints" in repr(Results.of(results))
    one_each = results_of(study_of(classes(40), {"a": trained("a", 2, 28), "b": trained("b", 1, 0)}))
    assert one_each.detectors["rank"].to_list() == [2, 1]


@pytest.mark.parametrize("between_seeds", [0, 0.15, 0.5])
def test_intervals_cover_the_mean_over_all_seeds_with_three(between_seeds):
    rng, is_genuine, covered = np.random.default_rng(0), classes(200), []
    bootstrap, truth = Bootstrap(np.arange(400) % 200, is_genuine, 200, seed=0), ndtr(-0.7 / np.hypot(1, between_seeds))
    for _ in range(300):
        shared = np.where(is_genuine, 0.7, -0.7) + 0.8 * rng.standard_normal(400)
        scores = shared + 0.6 * rng.standard_normal((6, 400)) + rng.normal(0, between_seeds, (6, 1))
        rates = np.array([bootstrap.measure(each, 0)["false_accept_rate"] for each in scores])
        one, other = bootstrap.over_seeds(rates[:3], "a"), bootstrap.over_seeds(rates[3:], "b")
        mean, single = (bootstrap.estimate("false_accept_rate", figure) for figure in (one, rates[0]))
        difference = bootstrap.difference("false_accept_rate", one, other)
        covered.append([f.low <= at <= f.high for f, at in ((mean, truth), (difference, 0), (single, truth))])
    print(np.mean(covered, axis=0))
    *ours, one_seed = np.mean(covered, axis=0)
    assert min(ours) >= 0.9
    assert one_seed < 0.85 or not between_seeds


def test_adding_a_seed_trains_only_that_one(project, capsys):
    project.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 4}}
    train = {"epochs": 1, "seed": 1, "threads": 1}
    project.params |= {"corruptions": {}, "detectors": {"lcnn": {"architecture": "lfcc_lcnn", "train": train}}}
    project.build()
    first = project.found.clips
    train["seed"] = [1, 2]
    assert project.pending() == {"train": 1, "score": 2}
    assert project.build()["detector"].to_list() == ["lcnn"]
    assert project.found.clips.filter(seed=1).equals(first)
    assert not project.found.clips.filter(seed=2)["score"].equals(first["score"])
    assert project.found.record.params["detectors"] == project.params["detectors"]
    clip = project.found.misjudged["path"].first() or next(DEMO.glob("real/*.wav"))
    scores = []
    for name in ("lcnn", "lcnn-seed1", "lcnn-seed2"):
        cli("detect", "--detector", name, "--json", clip)
        output = capsys.readouterr()
        scores.append(json.loads(output.out)[0]["score"])
        assert ("This is the first, lcnn-seed1" in output.err) == (name == "lcnn")
    assert scores[0] == scores[1] != scores[2]


@pytest.mark.parametrize("seeds", [[], [1, 1]])
def test_a_seed_is_listed_once(seeds):
    detectors = {"a": {"architecture": "lfcc_lcnn", "train": {"seed": seeds}}}
    with pytest.raises(SpoofgaugeError, match="list each seed once"):
        Params.check({"corpora": {"c": {"format": "folders", "root": "."}}, "detectors": detectors}, "params.yaml")
