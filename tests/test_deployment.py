"""A threshold for the conditions that the audio really passes through."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr, ndtri

import spoofgauge
from spoofgauge import SpoofgaugeError
from spoofgauge.detectors.outputs import Meaning
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.report.results import Results
from spoofgauge.study.checkpoint_scores import CheckpointScores
from spoofgauge.study.measurements import DetectorScores
from spoofgauge.study.operating_points import deployment_row
from spoofgauge.study.settings import StudySettings
from spoofgauge.study.thresholds import LabelledScores
from tests.support.project import cli
from tests.support.studies import classes, normal_scores, results_of, study_of

DEPLOYMENT = {"conditions": ["mp3:16"], "false_accept_rate": 0.05}


def drifting(rng, tested, validated, distance=3, **settings):
    """A detector whose scores all fall by 2 under the codec."""
    clean, held_out = (normal_scores(rng, each, distance) for each in (tested, validated))
    validation = LabelledScores(held_out, classes(validated), {"mp3_16": held_out - 2})
    return DetectorScores({"clean": clean, "mp3_16": clean - 2}.copy, validation=validation, **settings)


def test_the_threshold_is_set_under_the_deployments_conditions_and_test_clips_choose_nothing():
    detector = drifting(np.random.default_rng(0), 2000, 2000)
    study = study_of(classes(2000), {"d": detector})
    assert results_of(study).metrics["miss_rate"][1] > 0.6
    [row] = results_of(study, deployment=DEPLOYMENT).deployment.to_dicts()
    assert (row["false_accept_rate"], row["miss_rate"]) == pytest.approx((0.05, ndtr(1.645 - 3)), abs=0.015)
    other = replace(detector, load={name: -scores for name, scores in detector.load().items()}.copy)
    assert (
        results_of(replace(study, detectors={"d": other}), deployment=DEPLOYMENT).deployment["threshold"][0]
        == row["threshold"]
    )


def test_the_target_holds_in_each_condition_and_a_users_threshold_stays():
    study = study_of(classes(2000), {"d": drifting(np.random.default_rng(0), 2000, 2000)})
    both = {"conditions": ["clean", "mp3:16"], "miss_rate": 0.05}
    assert results_of(study, deployment=both).deployment["miss_rate"].to_list() == pytest.approx([0, 0.05], abs=0.015)
    fixed = replace(study, detectors={"d": replace(study.detectors["d"], user_threshold=1.0)})
    assert results_of(fixed, deployment=both).deployment["threshold", "threshold_source", "held"].row(0) == (
        1,
        "user",
        None,
    )


@pytest.mark.parametrize(("tested", "validated"), [(400, 60), (100, 200), (200, 0)])
def test_intervals_include_the_thresholds_own_uncertainty(tested, validated):
    """They must cover the rates of the threshold that was found, and the misses of the ideal one."""
    rng, settings = np.random.default_rng(0), StudySettings(deployment=DEPLOYMENT, statistics={"resamples": 100})
    bootstrap, covered = Bootstrap(np.arange(2 * tested) % tested, classes(tested), 100, seed=0), []
    study, ideal = study_of(classes(tested), {}), ndtr(-ndtri(0.05) - 2)
    for _ in range(200):
        scores = CheckpointScores("d", drifting(rng, tested, validated, distance=2), study, settings, bootstrap)
        row = deployment_row("mp3_16", [scores], scores.threshold_row(), bootstrap)
        naive = bootstrap.estimate("miss_rate", scores.figures("mp3_16")["miss_rate"])
        truths = [(row.false_accept_rate, ndtr(-row.threshold - 3)), (row.miss_rate, ndtr(row.threshold + 1))]
        truths += [(row.miss_rate, ideal), (naive, ideal)]
        covered.append([rate.low <= truth <= rate.high for rate, truth in truths])
    print(np.mean(covered, axis=0))
    *ours, without = np.mean(covered, axis=0)
    assert min(ours) >= 0.92 > 0.85 > without


def test_without_a_validation_split_a_group_has_no_part_in_its_own_threshold():
    scores = np.concatenate([np.linspace(1, 2, 40), np.linspace(-2, -1, 38), [9, 9]])
    groups = np.array([*range(78), 78, 78])
    study = study_of(classes(40), {"d": DetectorScores({"clean": scores, "mp3_16": scores}.copy)}, groups)
    results = results_of(study, deployment=DEPLOYMENT | {"false_accept_rate": 0.01})
    assert results.metrics["false_accept_rate"][1] == 0
    assert results.deployment["false_accept_rate", "threshold_source"].row(0) == (2 / 40, "deployment test")
    assert "needs 100 fakes to be set on, and there are 40" in repr(Results.of(results))


def test_the_threshold_is_shown_as_the_detector_would_be_given_it():
    meaning = Meaning(higher_means="fake", output="probability")
    study = study_of(classes(100), {"d": drifting(np.random.default_rng(0), 100, 100, meaning=meaning)})
    results = results_of(study, deployment=DEPLOYMENT)
    log_odds, shown = results.deployment["threshold", "threshold_own_scale"].row(0)
    assert shown == pytest.approx(1 / (1 + np.exp(log_odds)))
    assert f"at {shown:.4g} (probability of fake), set for 5% fakes accepted" in repr(Results.of(results))


def test_a_rate_may_be_given_in_per_cent():
    deployment = StudySettings(deployment={"false_accept_rate": "0.7 %", "require": {"miss_rate": "5%"}}).deployment
    assert (deployment.false_accept_rate, deployment.require.miss_rate) == (0.007, 0.05)


def test_conditions_join_the_corruptions_with_the_projects_own_settings():
    listed = {"mp3": [32], "blur": {"use": "smooth", "window": "box", "levels": [6]}, "line": {"chain": ["gain:-6"]}}
    words = ["mp3:16", "blur:10", "line", "phone_call", {"gain": -3}]
    settings = StudySettings(corruptions=listed, deployment={"conditions": words})
    assert settings.deployment_conditions == ["mp3_16", "blur_10", "line", "phone_call", "gain_-3"]
    assert (settings.recipes["mp3"].levels, settings.recipes["blur"].levels) == ((16, 32), (6, 10))
    assert settings.deployment_recipes[1].steps[0].options == {"window": "box"}
    assert [recipe.levels for recipe in settings.recipes_for([])][:2] == [(16,), (10,)]


@pytest.mark.parametrize(
    ("deployment", "message"),
    [
        ({"conditions": ["mp4:16"]}, "deployment.conditions: .*Did you mean 'mp3'"),
        ({"conditions": ["opus"]}, "opus needs a level"),
        ({"conditions": ["smooth:6,window=box"]}, "two kinds of settings"),
        ({"false_accept_rate": 0.01, "miss_rate": 0.05}, "one rate only"),
        ({"false_accept_rate": 5}, "as 0.01 or 1%"),
        ({"require": {"misses": 0.1}}, "miss_rate"),
    ],
)
def test_a_faulty_deployment_is_refused(deployment, message):
    with pytest.raises(SpoofgaugeError, match=message):
        StudySettings.check({"corruptions": {"smooth": [6]}, "deployment": deployment}, "params.yaml")


@pytest.mark.parametrize("source", ["deployment validation", "deployment test"])
def test_a_project_measure_and_detect_use_one_threshold(project, capsys, source):
    rows = [
        {"path": str(path), "label": path.parts[1], "split": "validation" if path.stem < "clip2" else "test"}
        for path in sorted(path.relative_to(project.root) for path in project.root.glob("audio/**/*.wav"))
    ]
    pl.DataFrame(rows).write_csv("clips.csv")
    if source == "deployment validation":
        project.params["corpora"] = {"calls": {"format": "manifest", "path": "clips.csv"}}
    study = {"corruptions": {"mp3": [16]}, "deployment": {"conditions": ["gaussian_noise:0"], "miss_rate": 0.2}}
    project.params |= study
    assert not project.build().filter(condition="gaussian_noise_0")["acceptable"].item()
    assert project.found.detectors["n_acceptable", "threshold_source"].row(0) == (2, source)
    direct = spoofgauge.measure(
        {"mine": "brightness.py:load"}, project.params["corpora"], **study, statistics=project.params["statistics"]
    )
    assert direct.deployment.equals(project.found.deployment)
    cli("detect", "--detector", "mine", "--json", "audio/real/clip3.wav")
    output, tested = capsys.readouterr(), project.found.metrics
    assert f"{project.found.deployment['threshold'].item():+.3f} up (from: {source})" in output.err
    [found] = json.loads(output.out)
    accepted = project.found.clips.filter(pl.col("id").str.ends_with("real/clip3.wav"), condition="clean")["accepted"]
    assert found["verdict"] == ("genuine" if accepted.item() else "fake")
    if source == "deployment validation":
        for record in found["track_record"][0]["errors"]:
            rates = tested[record["error"]]
            assert (record["clean"], record["worst"]) == pytest.approx((rates[0], rates.max()))
        assert f"it rejected {tested['miss_rate'][0]:.1%} of 4 genuine clips when clean" in output.err


def test_a_track_record_is_not_flattered_by_a_threshold_from_the_same_clips(project, capsys):
    project.params |= {"corruptions": {}, "deployment": {"conditions": ["gaussian_noise:-20"], "miss_rate": 0.01}}
    (project.root / "brightness.py").write_text("def load():\n    return lambda batch: batch[:, 0]")
    assert project.build().filter(corruption="gaussian_noise")["miss_rate"].item() == 0
    cli("detect", "--detector", "mine", "--json", "audio/real/clip3.wav")
    [_, misses] = json.loads(capsys.readouterr().out)[0]["track_record"][0]["errors"]
    assert misses["worst"] == pytest.approx(project.found.deployment["miss_rate"].item())
    assert misses["worst"] > 0
