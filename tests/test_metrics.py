import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score, roc_curve

from spoofgauge import SpoofgaugeError, evaluate
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.study.analysis import OVERALL, Analysis, Condition, Scored

SCORES = st.lists(st.integers(-6, 6).map(float), min_size=1, max_size=30)


@pytest.mark.parametrize(
    ("genuine", "fake", "expected"),
    [
        ([2, 1, 0.5, -1], [0, -0.5, -2, -3], (0.25, 0.475, 0.975, 0.643851)),
        ([2, 3], [0, 1], (0, 0, 1, 0.786963)),
        ([0.5] * 4, [0.5] * 4, (0.5, 1, 1, 1.044622)),
        ([-800, 3], [0, 1], (0.5, 0.95, 1.95, (800.048587 + 2.006409) / 4 / math.log(2))),
    ],
)
def test_cases_worked_by_hand(genuine, fake, expected):
    result = evaluate(genuine, fake)
    assert (result.eer, result.min_dcf, result.act_dcf, result.cllr) == pytest.approx(expected, abs=1e-5)
    assert result.accuracy == 1 - result.eer


@given(SCORES, SCORES)
def test_agreement_with_scikit_learn_ties_included(genuine, fake):
    labels, scores, result = [1] * len(genuine) + [0] * len(fake), genuine + fake, evaluate(genuine, fake)
    accepts, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
    gaps = np.abs(1 - hits - accepts)
    assert result.auroc == pytest.approx(roc_auc_score(labels, scores))
    assert result.min_dcf == pytest.approx(np.min(1.9 * (1 - hits) + accepts))
    assert np.isclose(((1 - hits + accepts) / 2)[gaps < gaps.min() + 1e-9], result.eer).any()
    assert result.accuracy == pytest.approx(np.mean((np.array(scores) >= result.threshold) == labels))


@given(SCORES, SCORES)
def test_a_resample_is_measured_as_if_its_clips_were_repeated(genuine, fake):
    scores, is_genuine = np.array(genuine + fake), np.arange(len(genuine + fake)) < len(genuine)
    bootstrap = Bootstrap(np.arange(len(scores)) // 2, is_genuine, 3, seed=0)
    counts = bootstrap.weights[bootstrap.unit, 3]
    drawn, drawn_genuine = scores.repeat(counts), is_genuine.repeat(counts)
    expected, found = vars(evaluate(drawn[drawn_genuine], drawn[~drawn_genuine])), bootstrap.measure(scores, 0)
    for name in ("eer", "accuracy", "auroc", "min_dcf", "act_dcf", "cllr"):
        assert found[name][3] == pytest.approx(expected[name])


def test_a_score_that_is_not_finite_is_an_error():
    with pytest.raises(SpoofgaugeError, match="genuine score 1 is nan"):
        evaluate([1, math.nan], [0])


@pytest.mark.parametrize(("groups", "per_group", "distance"), [(50, 1, 2), (50, 1, 4), (12, 20, 2), (300, 1, 2)])
def test_intervals_cover_the_truth(groups, per_group, distance):
    """Scores have unit variance, half of it shared by a group's clips of one class."""
    rng, trials = np.random.default_rng(0), 300
    is_genuine = np.arange(2 * groups * per_group) < groups * per_group
    bootstrap = Bootstrap(np.tile(np.arange(groups).repeat(per_group), 2), is_genuine, 400, seed=0)
    truth = {"eer": ndtr(-distance / 2), "false_accept_rate": ndtr(-distance / 2), "auroc": ndtr(distance / 2**0.5)}
    truth_of_difference = ndtr(-distance / 2 / 2**0.5) - truth["eer"]
    covered = dict.fromkeys([*truth, "difference"], 0)
    for _ in range(trials):
        spread = rng.standard_normal(2 * groups).repeat(per_group) + rng.standard_normal(len(is_genuine))
        scores = spread / 2**0.5 + np.where(is_genuine, distance, -distance) / 2
        found, worse = (bootstrap.measure(s, 0) for s in (scores, scores + rng.standard_normal(len(scores))))
        row = bootstrap.metric_columns(found)
        for name, value in truth.items():
            covered[name] += row[f"{name}_low"] <= value <= row[f"{name}_high"]
        low, high = bootstrap.interval(worse["eer"] - found["eer"])
        covered["difference"] += low <= truth_of_difference <= high
    print({name: round(count / trials, 3) for name, count in covered.items()})
    assert min(covered.values()) >= 0.9 * trials
    assert distance == 4 or covered["eer"] < trials  # and they are not simply wide


def test_no_errors_is_not_certainty():
    bootstrap = Bootstrap(np.arange(40), np.arange(40) < 20, 200, seed=0)
    row = bootstrap.metric_columns(bootstrap.measure(np.where(bootstrap.is_genuine, 1.0, -1.0), 0))
    assert (row["eer"], row["eer_high"]) == pytest.approx((0, 0.088), abs=0.001)
    assert row["auroc_low"] < 1


GENUINE, FAKE = np.linspace(1, 2, 40), np.linspace(-2, -1, 40)
CLEAN = np.concatenate([GENUINE, FAKE])


def analyse(conditions, detectors, labels=("genuine", "fake")):
    """`conditions` are (corruption, level, ViSQOL); a detector has scores for clean audio and for each of them."""
    clips = pl.DataFrame(
        {"label": np.repeat(labels, 40), "generator": [""] * 40 + ["a"] * 36 + ["b"] * 4, "speaker": ""}
    )
    described = [
        Condition(f"{name}_{level}", name, str(level), "noise", n, np.ones(80) * visqol, np.zeros(80), np.mean(visqol))
        for n, (name, level, visqol) in enumerate([("clean", "", 5), *conditions])
    ]
    bootstrap = Bootstrap(np.arange(80), (clips["label"] == "genuine").to_numpy(), 200, seed=0)
    loaders = {name: lambda scores=scores: Scored(scores, 0.0, "user") for name, scores in detectors.items()}
    return Analysis(clips, described, bootstrap, break_margin=0.1).tables(loaders)


def with_passing_fakes(count):
    return np.concatenate([GENUINE, FAKE[: 40 - count], [5] * count])


def test_drift_leaves_the_eer_and_shows_at_the_fixed_threshold():
    drifted = analyse([("drift", 10, 4)], {"d": [CLEAN, CLEAN + 10]})["metrics"][1]
    assert (drifted["eer"], drifted["accuracy"], drifted["false_accept_rate"], drifted["fixed_accuracy"]) == (
        0,
        1,
        1,
        0.5,
    )


def test_one_failing_generator_shows_in_the_breakdown():
    tables = analyse([], {"d": [with_passing_fakes(4)]})
    assert tables["metrics"][0]["eer"] == pytest.approx(0.1)
    assert {row["name"]: row["false_accept_rate"] for row in tables["breakdowns"]} == {"a": 0, "b": 1}


def test_only_fakes_leave_the_eer_undefined_and_give_the_accept_rate():
    [row] = analyse([], {"d": [CLEAN]}, labels=("fake", "fake"))["metrics"]
    assert np.isnan([row["eer"], row["auroc"], row["min_dcf"], row["cllr"], row["accuracy"]]).all()
    assert row["false_accept_rate_low"] < row["false_accept_rate"] == 0.5


def test_means_skip_poor_audio_and_weigh_each_corruption_the_same():
    conditions = [("many", 1, 4), ("many", 2, 3), ("many", 3, 2.9), ("one", 1, 4), ("unmeasured", 1, math.nan)]
    tables = analyse(conditions, {"d": [with_passing_fakes(n) for n in (0, 4, 12, 40, 16, 40)], "steady": [CLEAN] * 6})
    assert tables["families"][0]["mean_eer"] == pytest.approx(((0.1 + 0.3) / 2 + 0.4) / 2)
    assert [row["breaks_at"] for row in tables["corruptions"]] == ["2", "1", "1", None, None, None]
    assert (tables["metrics"][5]["acceptable"], tables["metrics"][5]["visqol_missing"]) == (False, 80)
    [overall] = (row for row in tables["comparisons"] if row["condition"] == OVERALL)
    assert 0 < overall["eer_difference_low"] < overall["eer_difference"] == pytest.approx(0.3)


def test_evasion_counts_caught_fakes_that_pass_while_they_sound_acceptable():
    # Four fakes pass when clean. Ten more pass when corrupted, and four of those ten then sound poor.
    quality = np.where((np.arange(80) >= 66) & (np.arange(80) < 70), 2.0, 4.0)
    [row] = analyse([("c", 1, quality)], {"d": [with_passing_fakes(4), with_passing_fakes(14)]})["detectors"]
    assert (row["fakes_caught"], row["evasion_rate"]) == (36, pytest.approx(6 / 36))
