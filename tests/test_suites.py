"""Suites, the quality gate, and what the results say that their means cover."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from spoofgauge import SpoofgaugeError, load_audio, visqol
from spoofgauge.corruptions.parsing import make_recipes
from spoofgauge.corruptions.suites import SUITES, fingerprint
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.latex import latex_tables
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings
from tests.support.optional import runnable
from tests.support.signals import level_db
from tests.support.studies import CLEAN, clips_of, measured, quality_of, scores_of, with_passing_fakes

PINNED = Path(__file__).with_name("suites.json")


def levels_db(recipe, speech):
    """For each condition: its length, its level, and the level of what changed."""
    clips = recipe.apply(speech, 16_000, 0, "clip")
    return {
        recipe.condition(level): [
            len(clip),
            *(round(float(level_db(x)), 1) for x in (clip, clip - np.resize(speech, len(clip)))),
        ]
        for level, clip in zip(recipe.levels, clips, strict=True)
    }


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_is_frozen(speech, suite):
    """If this fails, leave the suite as it was, and give the new one a new name."""
    pinned, recipes = json.loads(PINNED.read_text()), make_recipes(SUITES[suite])
    assert fingerprint(recipes, 0) == pinned["fingerprints"][suite]
    for recipe in (recipe for recipe in recipes if not recipe.is_neural):
        for condition, found in levels_db(runnable(recipe), speech).items():
            # An encoder's choices turn on rounding, which differs between processors.
            tolerance_db = 1.5 if set(recipe.libraries) - {"pyroomacoustics"} else 0.11
            assert found == pytest.approx(pinned[condition], abs=tolerance_db), condition


def test_the_standard_suite_needs_only_a_plain_install():
    assert not any(s.entry.weights or s.entry.is_optional for r in make_recipes(SUITES["standard-1"]) for s in r.steps)


@pytest.mark.slow
def test_the_standard_suite_is_acceptable_on_lj_speech(reference_data):
    recipes, scores = make_recipes(SUITES["standard-1"]), []
    for path in sorted((reference_data / "ljspeech" / "wavs").iterdir())[::5]:
        clip = load_audio(path)
        scores.append(visqol(clip, [made for recipe in recipes for made in recipe.apply(clip, 16_000, 0, path.name)]))
    assert np.mean(scores, axis=0).min() > 3.1


def study(chosen=None, clips=None, detectors=("d",), **given):
    """Every condition sounds poor. All fakes pass under the deployment's, and none under any other."""
    settings = StudySettings(statistics={"resamples": 100}, **given)
    conditions = conditions_of(settings.recipes_for(chosen))
    scores = [
        with_passing_fakes(40) if each.name in settings.deployment_conditions[:1] else CLEAN for each in conditions
    ]
    quality = {16_000: quality_of(conditions, [5] + [2] * (len(conditions) - 1))}
    scored = {name: scores_of(conditions, scores) for name in detectors}
    return analyse(
        settings, [Measurements("calls", clips_of() if clips is None else clips, conditions, quality, scored)]
    )


def test_a_suite_is_averaged_whole_and_alone():
    alone = study(corruptions="Messaging")
    deployed = study(corruptions="messaging", deployment={"conditions": ["gsm:13"], "false_accept_rate": 0.1})
    for results in (alone, deployed):
        assert results.detectors.select("n_acceptable", "mean_false_accept_rate").row(0) == (11, 0)
        assert results.record.corpora[0].suite == alone.record.corpora[0].suite
    assert "suite messaging" in deployed.record.corpora[0].notes[0]
    assert "gsm_13" in deployed.record.corpora[0].notes[0]


def test_fingerprints_follow_the_seed_and_the_content_of_the_clips():
    def suite(digest="a", seed=0):
        clips = clips_of().with_columns(digest=pl.col("id") + digest)
        return study(clips=clips, corruptions="messaging", seed=seed).record.corpora[0].suite

    usual, other_clips, other_seed = suite(), suite(digest="b"), suite(seed=1)
    assert other_seed.fingerprint != usual.fingerprint == other_clips.fingerprint
    assert other_clips.clips_fingerprint != usual.clips_fingerprint == other_seed.clips_fingerprint


def test_part_of_a_suite_does_not_bear_its_name():
    [record] = study(["mp3"], corruptions="messaging").record.corpora
    assert record.suite is None
    assert "only a part" in record.notes[0]


def test_an_unknown_suite_names_the_nearest():
    with pytest.raises(SpoofgaugeError, match="Did you mean 'standard-1'"):
        StudySettings.check({"corruptions": "standard"}, "params.yaml")


def test_the_gate_has_a_limit_and_names_what_it_left_out():
    given = measured([("call", 1, 2.996), ("fine", 1, 4)], {"d": [CLEAN, with_passing_fakes(20), CLEAN]})
    usual, lenient = (analyse(StudySettings(**limit), [given]) for limit in ({}, {"acceptable_visqol": 2.5}))
    figures = [one.detectors.select("mean_false_accept_rate", "evasion_rate").row(0) for one in (usual, lenient)]
    assert figures == [(0, 0), (0.25, 0.5)]
    assert usual.record.corpora[0].notes[0].endswith(": call_1 (2.99).")
    assert not lenient.record.corpora[0].notes


def test_the_defence_table_has_each_familys_paired_change():
    given = measured(
        [("hiss", 1, 4), ("codec", 1, 4)], {"plain": [CLEAN, with_passing_fakes(20), CLEAN], "cleaned": [CLEAN] * 3}
    )
    conditions = [*given.conditions[:2], replace(given.conditions[2], family="compression")]
    table = analyse(StudySettings(), [replace(given, conditions=conditions, plain_of={"cleaned": "plain"})]).defence
    changes = dict(table.select("family", "false_accept_rate_change").rows())
    assert changes == {"clean": 0, "noise": -0.5, "compression": 0, "all acceptable": -0.25}
    assert -0.75 < table["false_accept_rate_change_low"][1] < table["false_accept_rate_change_high"][1] < -0.25


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_tables_compile_and_fit_their_pages(tmp_path):
    names = ["a_b% & $x^2$", "[*] #\\input{x}", *(f"detector {n}" for n in range(9))]
    gated = study(detectors=names, corruptions=SUITES["paper"])
    tables = latex_tables(by_corpus(gated) + by_corpus(study(corruptions="standard-1")))
    assert all(words in tables for words in (r"ViSQOL $\geq 3$", "whole suite standard-1", r"mp3\_16 & 2.00$^\dagger$"))
    start = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{6.5in}\setlength{\textheight}{9in}"
    (tmp_path / "paper.tex").write_text(f"{start}\\begin{{document}}\n{tables}\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Overfull" not in done.stdout
    assert "too large" not in done.stdout
