"""The gate for releases."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import spoofgauge
from spoofgauge import SpoofgaugeError
from spoofgauge.metrics.paired import chance_of_rises
from spoofgauge.report.results import Results
from spoofgauge.study.measurements import DetectorScores
from spoofgauge.study.thresholds import LabelledScores
from tests.support.project import BRIGHTNESS, cli, write_clip
from tests.support.studies import classes, normal_scores, results_of, study_of

CONDITIONS = ("clean", "g711_mulaw", "mp3_16")
REQUIRING = {"conditions": ["mp3:16"], "require": {"miss_rate": 0.05}}


def missing(misses, each=54, conditions=CONDITIONS, name="d", threshold=0.0):
    """A study whose detector is right, but for so many genuine clips in the second condition."""
    scores = dict.fromkeys(conditions, np.where(classes(each), 2.0, -2.0))
    scores[conditions[1]] = np.where(np.arange(2 * each) < misses, -1, scores["clean"])
    return study_of(classes(each), {name: DetectorScores(scores.copy, user_threshold=threshold)}, conditions=conditions)


def results(study, **settings):
    return Results.of(results_of(study, **settings))


@pytest.mark.parametrize(
    ("misses", "each", "passed", "words"),
    [(0, 100, True, "1 of 1 met."), (0, 54, False, "about 72 genuine clips would tell"), (12, 54, False, "1 broken")],
)
def test_a_requirement_is_tested_by_its_interval(misses, each, passed, words):
    found = results(missing(misses, each, ("clean", "mp3_16")), deployment=REQUIRING).check()
    assert (found.passed, words in str(found)) == (passed, True), found


def test_a_requirement_is_not_met_by_giving_up_the_target():
    deployment = REQUIRING | {"false_accept_rate": 0.01}
    assert results(missing(0, 100), deployment=deployment).check().passed
    found = results(missing(0, 100, threshold=-9.0), deployment=deployment).check()
    assert (found.passed, "at most 1% fakes accepted | broken" in " ".join(str(found).split())) == (False, True)


@pytest.mark.parametrize(("threshold", "error"), [(-9.0, "miss_rate"), (9.0, "false_accept_rate")])
def test_a_detector_that_gives_one_verdict_on_everything_does_not_pass(threshold, error):
    deployment = {"require": {error: 0.2}}
    assert results(missing(0, 100), deployment=deployment).check().passed
    found = results(missing(0, 100, threshold=threshold), deployment=deployment).check()
    assert (found.passed, "better than guessing | broken" in " ".join(str(found).split())) == (False, True)


def test_a_coin_seldom_meets_a_requirement():
    rng, passed = np.random.default_rng(0), 0
    for _ in range(20):
        tossed = DetectorScores({"clean": rng.standard_normal(400)}.copy, user_threshold=-1.3)
        study = study_of(classes(200), {"d": tossed}, conditions=["clean"])
        found = results(study, deployment={"require": {"miss_rate": 0.2}}).check()
        assert found.requirements[-1].is_met  # the one that was asked for
        passed += found.passed
    assert passed <= 3


@pytest.mark.parametrize(
    ("deployment", "key"),
    [
        ({"require": {"miss_rate": None, "false_accept_rate": 0.2}}, "require.miss_rate is"),
        ({"require": None}, "require is"),
        ({"False_Accept_Rate": None}, "false_accept_rate is"),
        ({"conditions": None}, "conditions: it is"),
    ],
)
def test_a_key_left_empty_does_not_loosen_the_gate(deployment, key):
    with pytest.raises(SpoofgaugeError, match=f"deployment.{key} empty"):
        spoofgauge.measure("aasist", "audio", deployment=deployment)


def test_one_comparison_is_the_exact_sign_test():
    changes = np.array([[1.0] * 9 + [-1] * 3 + [0] * 40]).T
    assert chance_of_rises(changes).item() == pytest.approx(binom.sf(8, 12, 0.5), abs=0.01)


def test_misses_that_go_from_none_to_a_third_are_found_among_64_noisy_conditions():
    rng, found = np.random.default_rng(0), 0
    for _ in range(40):
        changes = np.subtract(*(rng.random((2, 54, 128)) < 0.2).astype(float))
        changes[:, 0] = rng.random(54) < 1 / 3
        found += chance_of_rises(changes)[0] < 0.025
    print(found / 40)
    assert found >= 36


def simulated(rng, difficulty, harm=0.0):
    """A detector with noise and a scale of its own, and a threshold from 30 + 30 clips. Corruptions lower scores."""
    each = len(difficulty) // 2
    clean = 0.8 * difficulty + 0.6 * normal_scores(rng, each, 1)
    scores = {name: clean - n / 2 + 0.2 * rng.standard_normal(2 * each) for n, name in enumerate(CONDITIONS)}
    scores["g711_mulaw"] -= harm * classes(each)
    gain, shift = rng.uniform(1, 3), rng.normal()
    scores = {name: gain * found + shift for name, found in scores.items()}
    validation = LabelledScores(gain * normal_scores(rng, 30, 2.2) + shift, classes(30))
    return results(study_of(classes(each), {"d": DetectorScores(scores.copy, validation=validation)}, None, CONDITIONS))


def test_equal_detectors_seldom_raise_an_alarm_though_their_thresholds_differ():
    rng, checks = np.random.default_rng(0), []
    for _ in range(10):
        difficulty = normal_scores(rng, 300, 2)
        runs = [simulated(rng, difficulty) for _ in range(4)]
        checks += [runs[n].check(runs[n - 1]) for n in range(4)]
    print(sum(not each.passed for each in checks), sum(bool(each.regressions.traded) for each in checks), len(checks))
    assert sum(not each.passed for each in checks) < 0.05 * len(checks)
    assert sum(bool(each.regressions.traded) for each in checks) > 5
    assert [each.condition for each in simulated(rng, difficulty, 2).check(runs[0]).regressions.worse] == ["g711_mulaw"]


@pytest.mark.parametrize("seed", range(8))
def test_a_worse_detector_whose_scores_all_lie_higher_has_not_traded_an_error(seed):
    def run(distance, shift):
        rng = np.random.default_rng(seed)
        tested, held_out = (normal_scores(rng, each, distance) + shift for each in (500, 30))
        detector = DetectorScores({"clean": tested}.copy, validation=LabelledScores(held_out, classes(30)))
        return results(study_of(classes(500), {"d": detector}, None, ["clean"]), deployment={"false_accept_rate": 0.05})

    found = run(2.2, 0.4).check(run(3, 0))
    assert (found.passed, found.regressions.traded) == (False, [])


def deployed(rescale, validation=lambda scores: scores):
    rng = np.random.default_rng(0)
    tested, held_out = (rescale(normal_scores(rng, each, 4)) for each in (100, 30))
    detector = DetectorScores({"clean": tested}.copy, validation=LabelledScores(validation(held_out), classes(30)))
    return results(study_of(classes(100), {"d": detector}, None, ["clean"]), deployment={"false_accept_rate": 0.05})


@pytest.mark.parametrize(
    "new",
    [
        {"rescale": lambda scores: np.minimum(scores, -1)},
        {"rescale": lambda scores: (scores > -1).astype(float)},
        {"rescale": np.array, "validation": lambda scores: np.append(scores[:-1], 9)},
    ],
    ids=["saturated", "verdicts only", "one stray validation clip"],
)
def test_a_threshold_that_now_rejects_every_caller_is_no_trade(new):
    found = deployed(**new).check(deployed(np.array))
    assert [(each.error, each.new[each.error]) for each in found.regressions.worse] == [("miss_rate", 1)]


def test_a_threshold_above_tied_scores_is_above_them_as_printed():
    threshold = deployed(lambda scores: (scores > -1).astype(float)).thresholds["threshold_own_scale"].item()
    assert 1 < float(f"{threshold:.4g}") < 1.01


def test_a_flipped_bit_in_the_saved_scores_is_refused(tmp_path):
    results(missing(0)).save(tmp_path)
    content = bytearray((tmp_path / "clips.parquet").read_bytes())
    content[100] ^= 1
    (tmp_path / "clips.parquet").write_bytes(content)
    with pytest.raises(SpoofgaugeError, match=r"clips\.parquet is damaged"):
        spoofgauge.load_results(tmp_path)


def test_the_command_needs_only_the_folders_and_tells_by_its_status(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    results(missing(0)).save("old")
    results(missing(18, threshold=0.5)).save("results")
    with pytest.raises(SystemExit) as stopped:
        cli("check", "--against", "old")
    text = " ".join(capsys.readouterr().out.split())
    assert stopped.value.code == 3
    assert "| calls | d | g711_mulaw | 0.0% to 0.0% | 0.0% to 33.3% | genuine clips rejected |" in text
    assert "moved from 0 (log-odds of genuine) to 0.5 (log-odds of genuine)." in text
    cli("check", "old", "--against", "results")
    assert capsys.readouterr().out.startswith("## spoofgauge check: passed")
    (tmp_path / "old" / "clips.parquet").unlink()
    for words, message in [((), "nothing to check"), (("--against", "old"), "old results have no clips.parquet")]:
        with pytest.raises(SystemExit, match=f"^error: .*{message}"):
            cli("check", *words)


def test_a_threshold_that_the_user_moved_is_a_regression():
    assert not results(missing(0, threshold=3.0)).check(results(missing(0))).passed


def test_what_only_the_old_run_has_does_not_pass_and_what_is_new_is_noted():
    whole = missing(0)
    renamed = replace(whole, clips=whole.clips.with_columns(pl.col("id").replace("recording3", "other")))
    two = replace(whole, detectors=dict.fromkeys("de", whole.detectors["d"]))
    for smaller, larger, words in [
        (missing(0, conditions=CONDITIONS[:2]), whole, "run's conditions on calls: mp3_16"),
        (whole, two, "run's detectors: e"),
    ]:
        lacking, grown = results(smaller).check(results(larger)), results(larger).check(results(smaller))
        assert (lacking.passed, grown.passed, words in str(lacking), words in str(grown)) == (False, True, True, True)
    found = results(renamed).check(results(whole))
    assert (found.passed, "lacks 1 of the old run's clips" in str(found), "recording" in str(found)) == (
        False,
        True,
        False,
    )
    assert results(whole).check(results(two), detector="d").passed


def test_other_audio_under_the_old_names_does_not_pass(project):
    def under(*chain):
        line = {"chain": [{"python": lambda audio, level, rng: audio}, *chain]}
        return spoofgauge.measure("brightness.py:load", "audio", corruptions={"line": line, "gain": [-6]})

    under("gaussian_noise:0").save("old")
    assert under("gaussian_noise:0").check("old").passed
    write_clip(project.root / "audio" / "real" / "clip0.wav", 9)
    found = under("gaussian_noise:40").check("old")
    assert (found.passed, found.regressions.comparisons) == (False, 4)
    assert "conditions on audio differently: line." in str(found)
    assert "1 of the clips of audio have changed" in str(found)


@pytest.mark.parametrize(
    ("edit", "passed"),
    [(("0.003", "0.001"), False), (("return audio", "return 0.9 * audio"), False), (("np.diff", "2 * np.diff"), True)],
    ids=["less noise", "only quieter", "only the detector beside it"],
)
def test_an_edit_inside_the_users_corruption_is_heard(project, edit, passed):
    def run(name, code):
        (project.root / name).mkdir()
        (project.root / name / "mine.py").write_text(code)
        corruptions = {"hiss": {"python": f"{project.root / name}/mine.py:hiss"}}
        return spoofgauge.measure("brightness.py:load", "audio", corruptions=corruptions)

    code = BRIGHTNESS + "def hiss(audio, level, rng):\n    return audio + 0.003 * rng.standard_normal(len(audio))"
    run("old", code).save("before")
    found = run("new", code.replace(*edit)).check("before")
    assert (found.passed, "made other audio for 1 of the conditions on audio: hiss" in str(found)) == (
        passed,
        not passed,
    )


def test_other_recordings_in_the_same_folder_are_heard(project):
    project.params["corruptions"] = {"background_noise": {"levels": [10], "folder": "noises"}}
    write_clip(project.root / "noises" / "street.wav", 20)
    project.build()
    Results.of(project.found).save("before")
    write_clip(project.root / "noises" / "street.wav", 21, dull=True)
    project.build()
    assert "other audio for 1 of the conditions on calls" in str(Results.of(project.found).check("before"))


def test_a_renamed_detector_is_still_compared_and_its_name_stays_text():
    found = results(missing(18, name="<b>v|2")).check(results(missing(0)))
    assert (found.passed, "\\<b>v\\|2 is compared with the old run's d" in str(found)) == (False, True)


@pytest.mark.parametrize(
    ("change", "message"), [(pl.col("id") + "x", "share no clips"), (pl.col("label").reverse(), "fake in the other")]
)
def test_runs_on_other_clips_cannot_be_compared(change, message):
    study = missing(0)
    with pytest.raises(SpoofgaugeError, match=message):
        results(replace(study, clips=study.clips.with_columns(change))).check(results(study))


def test_a_projects_outdated_results_do_not_pass(project, capsys):
    weights, detector = project.root / "weights.txt", project.root / "brightness.py"
    weights.write_text("1")
    detector.write_text(detector.read_text().replace("batch: np", "batch: np.loadtxt('weights.txt') * np"))
    project.params |= {"corruptions": {}, "deployment": {"require": {"miss_rate": 0.9}}}
    project.build(report=True)
    cli("check")
    with pytest.raises(SystemExit, match="the very results"):
        cli("check", "--against", project.root / "results")

    def refused(message):
        with pytest.raises(SystemExit, match=f"^error: .*{message}"):
            cli("check")

    for text, message in [("-1", "out of date: model mine changed"), ("nan", "probing mine: .*finite")]:
        weights.write_text(text)
        refused(message)
    weights.write_text("1")
    write_clip(project.root / "audio" / "real" / "clip0.wav", 9)
    refused("corpus calls changed")
    project.params["deployment"]["require"]["miss_rate"] = 0.01
    project.save()
    refused("deployment changed")
    cli("check", "results")
    assert capsys.readouterr().out.count("check: passed") == 2
