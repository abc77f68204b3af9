import math
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from spoofgauge import SpoofgaugeError, load_results
from spoofgauge.detectors.outputs import Meaning
from spoofgauge.report.results import Results
from spoofgauge.study.rows import OVERALL
from spoofgauge.study.thresholds import LabelledScores, Threshold, fixed_threshold
from tests.support.studies import CLEAN, measured, quality_of, results_of, scores_of, with_passing_fakes


def analyse(*given, **options):
    return {name: table.to_dicts() for name, table in results_of(measured(*given, **options)).tables.items()}


def test_the_threshold_comes_from_the_first_source_that_has_one():
    def around(middle, is_genuine=(False, True)):
        return LabelledScores(np.array([middle - 1.0, middle + 1.0]), np.array(is_genuine))

    given = {"user": 0.0, "validation": around(2), "checkpoint": 3.0, "clean_test": around(4)}
    for expected in ((0, "user"), (2, "validation"), (3, "training validation"), (4, "clean test")):
        assert fixed_threshold(**given) == Threshold(*expected)
        del given[next(iter(given))]
    one_class = around(2, (True, True))
    assert fixed_threshold(validation=one_class, clean_test=one_class) == Threshold(0, "even odds")


def test_drift_leaves_the_eer_and_shows_at_the_fixed_threshold():
    tables = analyse([("drift", 10, 4)], {"d": [CLEAN, CLEAN + 10]})
    assert [tables["metrics"][1][name] for name in ("eer", "accuracy", "fixed_accuracy")] == [0, 1, 0.5]
    assert [tables["detectors"][0][f"mean_{name}"] for name in ("false_accept_rate", "miss_rate")] == [1, 0]


def test_one_failing_generator_shows_in_the_breakdown():
    tables = analyse([], {"d": [with_passing_fakes(4)]})
    assert tables["metrics"][0]["eer"] == pytest.approx(0.1)
    assert {row["name"]: row["false_accept_rate"] for row in tables["breakdowns"]} == {"a": 0, "b": 1}


def test_only_fakes_leave_the_eer_undefined_and_give_the_accept_rate():
    [row] = analyse([], {"d": [CLEAN]}, labels=("fake", "fake"))["metrics"]
    for name in ("eer", "auroc", "min_dcf", "act_dcf", "cllr", "accuracy", "miss_rate", "eer_change"):
        assert [row[name], row[f"{name}_low"], row[f"{name}_high"]] == [None] * 3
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
    assert (row["fakes_caught"], row["evasion_rate"], row["accusation_rate"]) == (36, pytest.approx(6 / 36), 0)


def test_a_detector_that_comes_to_reject_everything_has_no_evasion_and_full_accusation():
    [row] = analyse([("c", 1, 4)], {"d": [CLEAN, CLEAN - 10]})["detectors"]
    assert (row["evasion_rate"], row["accusation_rate"], row["mean_miss_rate"]) == (0, 1, 1)


@pytest.mark.parametrize(("too_short", "expected"), [(80, None), (60, 0.5)])
def test_clips_too_short_for_visqol_do_not_count_as_having_held(too_short, expected):
    visqol = np.where(np.arange(80) < too_short, math.nan, 4)
    [row] = analyse([("c", 1, visqol)], {"d": [CLEAN, with_passing_fakes(10)]}, clean_visqol=visqol)["detectors"]
    assert (row["evasion_rate"], row["accusation_rate"], row["accusation_rate_high"]) == (expected, None, None)


def test_a_detector_at_another_rate_has_its_own_acceptable_conditions_and_changes_no_other():
    scores = [with_passing_fakes(n) for n in (0, 4, 20)]
    alone = measured([("a", 1, 4), ("b", 1, 4)], {"narrow": scores})
    both = replace(
        alone,
        quality={**alone.quality, 48_000: quality_of(alone.conditions, [5, 4, 2])},
        detectors={**alone.detectors, "wide": scores_of(alone.conditions, scores, sample_rate=48_000)},
    )
    before, after = results_of(alone), results_of(both)
    for name in ("metrics", "detectors", "families", "corruptions", "breakdowns"):
        assert after.tables[name].filter(detector="narrow").equals(before.tables[name])
    assert after.detectors["mean_eer"].to_list() == pytest.approx([0.3, 0.1])
    assert after.clips.filter(condition="b_1").unique("detector").sort("detector")["visqol"].to_list() == [4, 2]
    assert after.comparisons.filter(condition=OVERALL).select("eer_difference", "n_conditions").row(0) == (0, 1)
    assert after.shortcuts.filter(trait="bandwidth_hz")["sample_rate"].to_list() == [16_000, 48_000]
    assert "acceptable at 16 kHz but not at every rate: b_1" in repr(Results.of(after))


def test_the_table_of_clips_gives_the_rates_again():
    results = results_of(measured([("c", 1, 4)], {"d": [CLEAN, with_passing_fakes(10)], "e": [CLEAN, -CLEAN]}))
    fakes = results.clips.filter(label="fake").group_by("detector", "condition", maintain_order=True)
    assert fakes.agg(pl.col("accepted").mean())["accepted"].to_list() == results.metrics["false_accept_rate"].to_list()
    chosen = results.lazy_clips.filter(detector="e").select("score").head(100).collect()
    assert chosen["score"].to_list() == [*CLEAN, *-CLEAN[:20]]


def test_a_score_that_is_not_finite_names_its_clip():
    with pytest.raises(SpoofgaugeError, match="d under c_1 has no finite score for recording7"):
        analyse([("c", 1, 4)], {"d": [CLEAN, np.where(np.arange(80) == 7, math.nan, CLEAN)]})


def test_a_few_genuine_clips_do_not_hide_a_plain_rise_in_fakes_accepted():
    scores = [with_passing_fakes(n)[36:] for n in (0, 12)]
    whole = measured([("c", 1, 4)], {})
    [quality] = whole.quality.values()
    quality = replace(quality, visqol={name: v[36:] for name, v in quality.visqol.items()}, traits=quality.traits[36:])
    results = results_of(
        replace(
            whole,
            clips=whole.clips[36:],
            quality={16_000: quality},
            detectors={"d": scores_of(whole.conditions, scores)},
        )
    )
    assert results.metrics["fixed_error_change_low"][1] < 0 < results.metrics["false_accept_rate_change_low"][1]
    assert results.corruptions["breaks_at"].item() == "1"


def test_a_condition_can_count_whatever_its_quality():
    given = measured([("poor", 1, 2)], {"d": [CLEAN, with_passing_fakes(20)]})
    counted = replace(given, conditions=[replace(each, always_counts=True) for each in given.conditions])
    assert [results_of(one).detectors["mean_false_accept_rate"][0] for one in (given, counted)] == [None, 0.5]


def test_a_corpus_of_genuine_clips_alone_is_told_plainly():
    results = results_of(measured([("c", 1, 4)], {"d": [CLEAN, CLEAN - 10]}, labels=("genuine", "genuine")))
    text = repr(Results.of(results))
    assert re.search(
        r"d wrongly rejects 50.0% \[.*\] of the 80 genuine clips of calls when clean, and 100.0% .* c_1", text
    )
    assert "Clean EER" not in text


@pytest.mark.parametrize(
    ("meaning", "is_defined"),
    [(Meaning(is_assumed=True), False), (Meaning("fake", is_assumed=True), False), (Meaning(), True)],
)
def test_costs_of_scores_between_0_and_1_need_a_declared_scale(meaning, is_defined):
    study = measured([], {})
    scores = scores_of(study.conditions, [list(map(meaning.threshold, np.linspace(1, 0, 80)))], meaning=meaning)
    results = results_of(replace(study, detectors={"d": scores}))
    assert [value is not None for value in results.metrics["act_dcf", "cllr_high", "min_dcf"].row(0)] == [
        is_defined,
        is_defined,
        True,
    ]
    assert ("actDCF and Cllr are undefined" in repr(Results.of(results))) != is_defined


def test_the_misjudged_clips_are_listed_with_their_paths_and_stay_out_of_git(tmp_path):
    study = measured([("c", 1, 4)], {"d": [CLEAN, np.where(np.arange(80) < 2, -CLEAN, with_passing_fakes(1))]})
    study = replace(study, clips=study.clips.with_columns(path="/corpus/" + pl.col("id")))
    Results.of(results_of(study)).save(tmp_path)
    listed = load_results(tmp_path).misjudged
    assert listed["path"].to_list() == [f"/corpus/recording{number}" for number in (79, 1, 0)]
    assert set(listed["condition"]) == {"c_1"}
    [holder] = (file for file in tmp_path.rglob("*.*") if b"/corpus/" in file.read_bytes())
    assert (holder.parent / ".gitignore").read_text() == "*\n"
