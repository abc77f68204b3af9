"""Operating points, DET curves and ranks."""

import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from spoofgauge import evaluate
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.report.results import Results
from spoofgauge.report.summary import SUMMARY
from spoofgauge.study.measurements import DetectorScores
from spoofgauge.study.operating_points import operating_point_rows
from tests.support.project import cli
from tests.support.studies import CLEAN, classes, measured, normal_scores, results_of, study_of, with_passing_fakes

SCORES = st.lists(st.integers(-30, 30), min_size=20, max_size=130)


@given(SCORES, SCORES)
def test_points_are_the_best_of_all_thresholds_ties_included(genuine, fake):
    found = evaluate(genuine, fake)
    reachable = [(np.mean(np.array(fake) >= at), np.mean(np.array(genuine) < at)) for at in range(-30, 32)]
    assert set(found.det_curve) <= set(reachable)
    assert [miss for _, miss in found.det_curve] == sorted((miss for _, miss in found.det_curve), reverse=True)
    for point in found.operating_points:
        held = ("false_accept_rate", "miss_rate").index(point.held)
        best = min(rates[1 - held] for rates in reachable if rates[held] <= point.target)
        assert point.clips == len((fake, genuine)[held])
        assert point.rate == best if point.clips * point.target >= 1 else math.isnan(point.rate)


@pytest.mark.parametrize("each", [100, 300, 1000])
def test_the_intervals_of_operating_points_cover_the_truth(each):
    rng, bootstrap = np.random.default_rng(0), Bootstrap(np.arange(2 * each), classes(each), 200, seed=0)
    covered = [
        [row.rate.low <= ndtr(-ndtri(row.target) - 3) <= row.rate.high for row in rows]
        for rows in (operating_point_rows("", "", "", [normal_scores(rng, each, 3)], bootstrap) for _ in range(300))
    ]
    print(np.mean(covered, axis=0))
    assert np.mean(covered, axis=0).min() >= 0.9


def test_metrics_and_a_study_give_the_points_and_say_how_many_clips_a_rate_needs(tmp_path, capsys):
    scores = with_passing_fakes(3)
    (tmp_path / "scores.txt").write_text("".join(f"c{n} {score}\n" for n, score in enumerate(scores)))
    (tmp_path / "keys.txt").write_text("".join(f"c{n} {'bonafide' if n < 40 else 'spoof'}\n" for n in range(80)))
    cli("metrics", tmp_path / "scores.txt", tmp_path / "keys.txt")
    text = " ".join(capsys.readouterr().out.split())
    assert "Genuine rejected at 1% fakes accepted undefined: it needs 100 fakes, and there are 40" in text
    assert "Fakes accepted at 5% genuine rejected 7.50% [" in text
    cli("metrics", tmp_path / "scores.txt", tmp_path / "keys.txt", "--json")
    printed, study = json.loads(capsys.readouterr().out), results_of(measured([], {"d": [scores]}))
    assert [row["rate"] for row in printed["operating_points"]] == [None, 1, None, 0.075]
    assert study.operating_points["rate"].to_list() == [None, 1, None, 0.075]
    assert printed["det_points"] == study.det_points.select("false_accept_rate", "miss_rate").to_dicts()


def test_detectors_that_cannot_be_told_apart_share_a_rank(tmp_path):
    wrong = {"poor": 20, "nearly": 1, "perfect": 0}
    results = Results.of(
        results_of(measured([("c", 1, 4)], {n: [CLEAN, with_passing_fakes(k)] for n, k in wrong.items()}))
    )
    assert results.detectors["rank"].to_list() == [3, 1, 1]
    assert [(line.split()[0], line.split()[-1]) for line in repr(results).splitlines()[2:5]] == [
        ("perfect", "1"),
        ("nearly", "1"),
        ("poor", "3"),
    ]
    results.save(tmp_path)
    assert json.loads((tmp_path / SUMMARY).read_text())["calls"]["poor"]["rank"] == 3


def test_many_equal_detectors_are_seldom_ranked_apart():
    rng, apart, unadjusted = np.random.default_rng(0), 0, 0
    for _ in range(20):
        scores = {str(n): DetectorScores({"clean": normal_scores(rng, 300, 1)}.copy) for n in range(8)}
        results = results_of(study_of(classes(300), scores, conditions=["clean"]))
        apart += results.detectors["rank"].max() > 1
        unadjusted += (
            len(results.comparisons.filter(pl.col("eer_difference_low") * pl.col("eer_difference_high") > 0)) > 0
        )
    assert apart <= 1 < 5 <= unadjusted
