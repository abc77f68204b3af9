"""Intervals are tested on simulated corpora, where the truth is known."""

from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import binomtest

from spoofgauge.metrics.intervals import MOST_UNITS, Bootstrap
from spoofgauge.metrics.rates import BAYES_THRESHOLD, MISS_COST
from spoofgauge.study.breakdowns import Breakdowns
from tests.support.studies import CLEAN, classes, measured, results_of, study_of, with_passing_fakes

CORPORA = 300
SHRINKING = np.array([0.95, 0.9, 0.8])  # of the distance between the classes, under each of three corruptions
NOISE = 0.3  # the deviation of what a corruption adds to a score


def true_figures(distance):
    """Clean scores are normal with unit variance. The classes' means lie `distance` apart, on either side of 0."""
    half, grid = distance / 2, np.linspace(-12, 12, 4801)
    density = np.exp(-((grid - half) ** 2) / 2)
    density /= density.sum()
    cost = MISS_COST * ndtr(grid - half) + ndtr(-grid - half)
    corrupted_error = ndtr(-half * SHRINKING / np.hypot(1, NOISE))
    holds = np.prod([ndtr((grid - half * (1 - share)) / NOISE) for share in SHRINKING], axis=0)
    return dict.fromkeys(("eer", "false_accept_rate", "miss_rate", "fixed_error"), ndtr(-half)) | {
        "auroc": ndtr(distance / 2**0.5),
        "min_dcf": cost.min(),
        "act_dcf": np.interp(BAYES_THRESHOLD, grid, cost),
        "cllr": density @ np.logaddexp(0, -grid) / np.log(2),
        "mean eer": corrupted_error.mean(),
        "mean miss_rate": corrupted_error.mean(),
        "difference": corrupted_error[-1] - ndtr(-half),
        "evasion": 1 - np.average(holds, weights=density * (grid >= 0)),
    }


@pytest.mark.parametrize(
    ("groups", "genuines", "fakes", "distance"),
    [(300, 1, 1, 2), (50, 1, 1, 2), (50, 1, 1, 4), (50, 1, 1, 5.5), (20, 1, 10, 3), (12, 20, 20, 2), (12, 20, 20, 4.5)],
)
def test_intervals_cover_the_truth(groups, genuines, fakes, distance):
    """Half of the variance of the scores is shared by a group's clips of one class."""
    rng, sizes = np.random.default_rng(0), np.repeat([genuines, fakes], groups)
    is_genuine = np.arange(sizes.sum()) < groups * genuines
    bootstrap = Bootstrap(np.tile(np.arange(groups), 2).repeat(sizes), is_genuine, 200, seed=0)
    truth, means = true_figures(distance), np.where(is_genuine, distance, -distance) / 2
    covered, eers, widths = Counter(), [], []
    for _ in range(CORPORA):
        spread = (rng.standard_normal(2 * groups).repeat(sizes) + rng.standard_normal(len(means))) / 2**0.5
        scores = [means + spread, *(share * means + spread + rng.normal(0, NOISE, len(means)) for share in SHRINKING)]
        clean, *corrupted = (bootstrap.measure(each, 0) for each in scores)
        found = bootstrap.estimates(clean)
        for metric in ("eer", "miss_rate"):
            found[f"mean {metric}"] = bootstrap.estimate(metric, np.mean([one[metric] for one in corrupted], axis=0))
        found["difference"] = bootstrap.difference("eer", corrupted[-1]["eer"], clean["eer"])
        found["evasion"] = bootstrap.share(np.max(scores[1:], axis=0) >= 0, ~is_genuine & (scores[0] < 0))
        covered.update({name: int(found[name].low <= value <= found[name].high) for name, value in truth.items()})
        eers.append(found["eer"].value)
        widths.append(found["eer"].high - found["eer"].low)
    print(f"true EER {truth['eer']:.1%}:", {name: round(100 * count / CORPORA) for name, count in covered.items()})
    assert min(covered.values()) >= 0.92 * CORPORA
    assert distance > 2 or np.mean(widths) < 1.35 * 2 * 1.96 * np.std(eers)  # and they are not simply wide


def test_independent_clips_get_wilsons_upper_bound():
    bootstrap = Bootstrap(np.arange(200), np.zeros(200, bool), 4000, seed=0)
    for errors in (0, 1, 5, 60):
        found = bootstrap.share(np.arange(200) < errors, np.ones(200, bool))
        assert found.high == pytest.approx(binomtest(errors, 200).proportion_ci(method="wilson").high, rel=0.02)


def test_a_worse_detector_never_gets_a_better_bound():
    """Its first errors fall in one of twelve conditions, so that the means are barely above 0."""
    levels = [(f"corruption{number}", 1, 4) for number in range(12)]
    results = results_of(measured(levels, {str(n): [*[CLEAN] * 12, with_passing_fakes(n)] for n in range(6)}))
    last = results.metrics.filter(corruption="corruption11")
    for bounds in (
        *(results.detectors[f"{name}_high"] for name in ("mean_eer", "mean_false_accept_rate", "evasion_rate")),
        *(last[f"{name}_high"] for name in ("eer", "min_dcf", "act_dcf", "eer_change", "fixed_error_change")),
        1 - last["auroc_low"],
        -results.comparisons.filter(detector="0", condition="all acceptable")["eer_difference_low"],
    ):
        assert bounds[0] > 0.04
        assert all(better < worse < 2.5 * better for better, worse in pairwise(bounds)), bounds


@given(st.lists(st.integers(-4, 4), min_size=8, max_size=40))
def test_intervals_hold_their_values_and_actual_cost_never_lies_under_the_least(scores):
    bootstrap = Bootstrap(np.arange(len(scores)), np.arange(len(scores)) % 2 == 0, 50, seed=0)
    found = bootstrap.estimates(bootstrap.measure(np.array(scores, float), 0))
    assert all(figure.low <= figure.value + 1e-12 and figure.value <= figure.high for figure in found.values())
    assert found["act_dcf"].low >= found["min_dcf"].low
    assert found["act_dcf"].high >= found["min_dcf"].high


def test_very_many_units_take_bounded_memory_and_give_the_same_interval():
    clips = 50 * MOST_UNITS
    bootstrap = Bootstrap(np.arange(clips), np.zeros(clips, bool), 1000, seed=0)
    found, expected = (
        bootstrap.share(np.arange(clips) < clips // 10, np.ones(clips, bool)),
        binomtest(clips // 10, clips),
    )
    assert bootstrap.weights.nbytes < 5e6
    assert found.high - found.low == pytest.approx(np.ptp(expected.proportion_ci(method="wilson")), rel=0.07)


@pytest.mark.parametrize(("groups", "size"), [(12, 20), (100, 1)])
def test_breakdowns_cover_the_truth_where_clips_come_in_groups(groups, size):
    rng, is_genuine = np.random.default_rng(0), classes(groups * size)
    clips = study_of(is_genuine, {}, np.tile(np.arange(groups).repeat(size), 2)).clips
    breakdowns, covered = Breakdowns(clips.with_columns(generator=pl.lit("a"))), []
    truth = {"eer": ndtr(-1), "false_accept_rate": ndtr(-1), "miss_rate": ndtr(-1), "fixed_accuracy": ndtr(1)}
    for _ in range(CORPORA):
        spread = (rng.standard_normal(2 * groups).repeat(size) + rng.standard_normal(len(is_genuine))) / 2**0.5
        [row] = breakdowns.rows([np.where(is_genuine, 1, -1) + spread], [0])
        covered.append([row[f"{name}_low"] <= value <= row[f"{name}_high"] for name, value in truth.items()])
    print(np.mean(covered, axis=0))
    assert 0.92 <= np.mean(covered, axis=0).min() < 0.98
