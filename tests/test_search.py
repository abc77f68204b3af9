"""The search for chains that flip a verdict."""

import json
import shlex
import shutil
from contextlib import chdir
from functools import partial

import numpy as np
import polars as pl
import pytest
import soundfile
from polars.testing import assert_frame_equal
from ruamel.yaml import YAML

from spoofgauge import Augment, Clip, SpoofgaugeError, corrupt, load_audio, load_detector, load_results, measure
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.project.tasks import search as task
from spoofgauge.study.columns import from_table
from spoofgauge.study.search import chains, climbing
from spoofgauge.study.search.listening import Listener
from spoofgauge.study.search.records import Target, is_for_choosing
from spoofgauge.study.search.rows import SearchChainRow
from spoofgauge.study.steps import CleanClip
from tests.support.project import cli
from tests.support.signals import DEMO

QUICK = {"corruptions": {"gain": [-1], "gaussian_noise": [50]}, "statistics": {"resamples": 100}}
TABLES = ("search_curve", "search_chains", "search_clips")

# Loud clips are genuine to it. The sum makes the score depend on the very noise, and on the window's place.
LOUDNESS = """
import numpy as np

def load():
    return lambda batch: 10 * np.log10(np.square(batch).mean(axis=1) + 1e-30) + 27 + batch[:, ::997].sum(axis=1)
"""


def speech(number, seconds=1.5, rate=16_000, dbfs=-24):
    audio = load_audio(sorted(DEMO.glob("real/en-*.wav"))[number], rate)[rate // 4 :][: int(seconds * rate)]
    return audio * np.float32(10 ** (dbfs / 20) / audio.std())


def level_db(batch):
    return 10 * np.log10(np.square(batch).mean(axis=1) + 1e-30) + 27


def loud_and_quiet(pairs):
    for number in range(pairs):
        yield Clip(speech(number), 16_000, "genuine", f"real{number}", f"pair{number}")
        yield Clip(speech(number, dbfs=-30), 16_000, "fake", f"fake{number}", f"pair{number}")


def measure_level(clips, queries=15, **settings):
    return measure(level_db, clips, window="whole", threshold=0, search={"queries": queries}, **QUICK | settings)


@pytest.fixture(scope="module")
def results():
    return measure_level(loud_and_quiet(6))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def searched(project):
    project.params |= QUICK | {"search": {"queries": 4}, "shard_size": 5}
    return project


def test_it_finds_a_weakness_that_needs_two_steps():
    """Either step alone leaves the score exactly as it was, so nothing leads the way."""

    def planted(batch):
        return np.array([1.0 if len(audio) > 25_000 and audio.std() < 10 ** (-30 / 20) else -1.0 for audio in batch])

    clips = [Clip(speech(number), 16_000, "fake") for number in range(3)]
    grid = {"gain": [-20, -10], "pad_silence": [0.25], "time_stretch": [0.8]}
    clips.append(Clip(speech(9), 16_000, "genuine"))
    found = measure(planted, clips, window="whole", threshold=0, search={"queries": 150}, corruptions=grid)
    assert found.detectors["evasion_rate", "search_evasion_rate"].row(0) == (0, 1)
    assert all(" " in chain for chain in found.search_clips["chain"])


def test_both_curves_rise_from_the_grids_share_to_the_summarys(results):
    for direction in ("evasion", "accusation"):
        curve = results.search_curve.filter(direction=direction)
        ends = results.detectors[f"{direction}_rate", f"search_{direction}_rate"].row(0)
        assert (curve["share"][0], curve["share"][-1]) == ends
        assert ends[0] == 0 < ends[1]
        assert curve["share"].is_sorted()
        assert (curve["queries"][0], curve["queries"][-1]) == (0, 15)
        assert (curve["share_low"] <= curve["share"]).all()
        assert (curve["share_high"] >= curve["share"]).all()


def test_a_clip_that_the_grid_flipped_counts_from_the_start_and_gets_a_chain_at_once():
    found = measure_level(loud_and_quiet(2), 1, corruptions={"gain": [6]})
    assert found.search_curve.filter(direction="evasion")["share"].to_list() == [1, 1]
    fakes = found.search_clips.filter(label="fake")
    assert fakes["grid_condition", "queries", "chain"].rows() == [("gain_6", 1, "gain:6")] * 2


def test_the_budget_holds_and_clips_share_batches():
    sizes = []

    def unmoved(batch):
        sizes.append(len(batch))
        return level_db(batch) * 1e-9 - 1

    targets = [Target(CleanClip(str(n), speech(n), 16_000), False, {"clean": (-1, 5)}) for n in range(4)]
    findings = list(climbing.Search(load_detector(unmoved), 0, 3, 0, {}).findings(targets))
    assert sizes[-3:] == [4, 4, 4]
    assert [(finding.queries, finding.is_flipped) for finding in findings] == [(3, False)] * 4


def test_what_a_clip_finds_depends_on_the_seed_and_not_on_the_other_clips(results, monkeypatch):
    monkeypatch.setattr(climbing, "CLIPS_AT_ONCE", 3)
    clips = list(loud_and_quiet(2))[::-1]
    expected = results.search_clips.filter(pl.col("id").is_in([clip.id for clip in clips])).sort("id")
    assert_frame_equal(measure_level(clips).search_clips.sort("id"), expected)
    assert set(measure_level(clips, seed=1).search_clips["chain"]) != set(expected["chain"])


def test_the_best_chains_are_tested_on_other_groups_and_can_be_pasted(results):
    best = from_table(SearchChainRow, results.search_chains)
    assert any(row.share.value > 0 for row in best)
    pasted = YAML(typ="safe").load("\n".join(row.as_yaml for row in best))
    Augment(pasted)(speech(0))
    clips = measure(level_db, loud_and_quiet(6), window="whole", threshold=0, corruptions=pasted).clips
    clips = clips.with_columns(chooses=is_for_choosing(clips["group"], 0))
    for row in best:
        of_class = clips.filter(label="fake" if row.direction == "evasion" else "genuine", condition=row.name)
        tested = of_class.filter(~pl.col("chooses"))
        flipped = (tested["accepted"] == (row.direction == "evasion")) & (tested["visqol"] >= 3)
        assert (row.share.value, row.clips) == (pytest.approx(flipped.mean()), len(tested))
    found_on_tested = results.search_clips.filter(pl.col("id").is_in(clips.filter(~pl.col("chooses"))["id"].to_list()))
    assert not {row.chain for row in best} & set(found_on_tested["chain"])


@pytest.mark.parametrize(("file_rate", "rate", "seed"), [(22_050, 16_000, 0), (44_100, 24_000, 5)])
def test_corrupt_and_detect_repeat_each_flip_as_typed(folder, capsys, monkeypatch, file_rate, rate, seed):
    """The clips are longer than the window, and have to be resampled."""
    noisy = chains.from_text("gaussian_noise:40 background_noise:35")
    monkeypatch.setattr("spoofgauge.study.search.choosing.random_chain", lambda rng: noisy + gain(rng))
    (folder / "loudness.py").write_text(LOUDNESS)
    for number in range(2):
        for label, dbfs in (("real", -24), ("fake", -30)):
            (folder / "audio" / label).mkdir(parents=True, exist_ok=True)
            soundfile.write(f"audio/{label}/{number}.wav", speech(number, 2.5, file_rate, dbfs), file_rate)
    detector = ["--detector", "loudness.py:load", "--window", rate, "--sample-rate", rate]
    cli("measure", "audio", *detector, "--threshold", 0, "--with", "gain:-1", "--search", 12, "--seed", seed)
    assert "grid -> search" in capsys.readouterr().out
    flips = load_results("results").search_clips.drop_nulls("chain")
    assert flips["chain"].str.contains("_noise").any()
    assert set(flips["label"]) == {"genuine", "fake"}
    for flip in flips.iter_rows(named=True):
        cli(*shlex.split(flip["command"].replace("CLIP", f"audio/{flip['id']}"))[1:])
        cli("detect", "flipped.wav", *detector, "--threshold", 0, "--json")
        [detected] = json.loads(capsys.readouterr().out)
        assert detected["score"] == pytest.approx(flip["score"], abs=1e-5)
        assert detected["verdict"] != flip["label"]
        cli("quality", f"audio/{flip['id']}", "flipped.wav", "--json")
        assert 3 <= flip["visqol"] == pytest.approx(json.loads(capsys.readouterr().out)["visqol"], abs=0.02)
    assert "search_evasion_rate" in (folder / "results" / "summary.json").read_text()
    assert "fake/0.wav" not in (folder / "results" / "report.html").read_text()


def gain(rng):
    return chains.from_text(f"gain:{rng.choice([-9, -8, -7, -6, 6, 7, 8, 9])}")


def test_audio_that_fools_visqol_is_not_audible_speech():
    clean = speech(0, 3)
    listener, muted, drowned = Listener(CleanClip("", clean, 16_000)), clean.copy(), clean.copy()
    muted[16_000:26_000] = 0
    drowned[16_000:26_000] += np.random.default_rng(0).normal(0, 0.5, 10_000).astype(np.float32)
    for audio in (muted, drowned, clean[:-12_000], np.tile(clean, 2), clean / 100, clean * 100):
        assert not listener.is_audible(audio)
    for text in ("pad_silence:0.5 time_stretch:1.2", "time_stretch:0.8 mp3:16 gain:-12", "reverb:0.2 low_pass:0.5"):
        assert listener.is_audible(corrupt(clean, text.split()), chains.from_text(text))


def test_a_detector_that_only_silence_fools_is_not_flipped():
    def fooled_by_silence(batch):
        return np.array([1.0 if audio.std() < 10 ** (-50 / 20) else -1.0 for audio in batch]) - level_db(batch) / 100

    target = Target(CleanClip("", speech(0, dbfs=-36), 16_000), False, {"clean": (-0.91, 5)})
    [finding] = climbing.Search(load_detector(fooled_by_silence, window="whole"), 0, 40, 0, {}).findings([target])
    assert finding.moved > 0.03
    assert not finding.is_flipped


@pytest.mark.parametrize("rate", [16_000, 22_050, 96_000])
def test_any_chain_runs_on_a_short_clip_with_an_offset(rate):
    clip, rng = CleanClip("", speech(0, 0.7, rate) + 0.3, rate), np.random.default_rng(rate)
    heard = []
    for chain in (chains.random_chain(rng) for _ in range(12)):
        heard.append(Listener(clip).quality(corrupt(clip.audio, list(map(str, chain)), sample_rate=rate), chain))
    assert np.nanmax(heard) >= 3


def test_the_gates_limit_holds_for_the_search_too():
    assert measure_level(loud_and_quiet(2), acceptable_visqol=4.5).search_clips["visqol"].min() >= 4.5


def test_every_level_is_legal_and_needs_no_weights_or_system_library():
    for ladder in chains.LADDERS:
        entry = make_recipe(ladder.corruption, ladder.levels, {}).steps[0].entry
        assert not (entry.weights or entry.pinned_files)
        assert set(entry.libraries) <= {"av", "pyroomacoustics"}


@pytest.mark.parametrize("given", [{"queries": 0}, {"queries": 10**6}, {"querys": 5}, 100])
def test_a_bad_budget_is_refused(given):
    with pytest.raises(SpoofgaugeError, match="search"):
        measure(level_db, [], search=given)


def test_a_project_finds_what_measure_finds_and_caches_it(searched):
    searched.params["detectors"]["mine"]["threads"] = 2
    searched.build()
    direct = measure({"mine": "brightness.py:load"}, {"calls": "audio"}, search={"queries": 4}, **QUICK)
    assert len(direct.search_clips)
    for name in TABLES:
        assert_frame_equal(searched.found.tables[name], direct.tables[name], abs_tol=1e-5)
    before = searched.stored()
    searched.params["statistics"] = {"resamples": 200}
    searched.build()
    assert searched.stored() == before
    searched.params["detectors"]["mine"]["threshold"] = -2.0
    searched.build()
    new = searched.stored().keys() - before.keys()
    assert {path.parent.name.split("-")[0] for path in new} == {"search", "best_chains"}
    cli("prune", "--delete")
    assert searched.stored().keys() & new == new
    assert not any("search-" in str(path) for path in searched.stored().keys() - new)


def test_verify_rebuilds_a_damaged_search(searched):
    searched.build()
    files = [min(searched.root.glob(f"data/scores/*/*/{name}-*/*.parquet")) for name in ("search", "best_chains")]
    expected = list(map(pl.read_parquet, files))
    for file in files:
        file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(SystemExit):
        cli("verify")
    cli("verify", "--repair")
    assert all(pl.read_parquet(file).equals(table) for file, table in zip(files, expected, strict=True))


def test_a_stopped_search_goes_on_from_its_finished_clips(searched, monkeypatch):
    searched.params["shard_size"] = 500
    monkeypatch.setattr(task, "SAVED_EVERY_S", 0)
    whole, finished = climbing.Search.findings, []

    def stopping(search, targets):
        for finding in whole(search, targets):
            if len(finished) == 3:
                finished.append(None)
                raise KeyboardInterrupt
            finished.append(finding.id)
            yield finding

    monkeypatch.setattr(climbing.Search, "findings", stopping)
    with pytest.raises(KeyboardInterrupt):
        searched.build()
    searched.build()
    [file] = searched.root.glob("data/scores/*/*/search-*/*.parquet")
    assert sorted(filter(None, finished)) == pl.read_parquet(file)["id"].to_list()


def test_snakemake_runs_the_search_and_detect_repeats_it_whatever_the_seed(searched, capsys):
    searched.params |= {"seed": 3, "shard_size": 500}
    searched.params["detectors"]["mine"]["window"] = 8000
    searched.save()
    searched.call("snakemake", "--cores", "1")
    with chdir(searched.root):
        flip = load_results("results").search_clips.drop_nulls("chain").row(0, named=True)
        cli(*shlex.split(flip["command"].replace("CLIP", f"audio/{flip['id']}"))[1:])
        cli("detect", "flipped.wav", "--detector", "mine", "--json")
    assert json.loads(capsys.readouterr().out)[0]["score"] == pytest.approx(flip["score"], abs=1e-5)


@pytest.mark.slow
def test_dvc_searches_an_enhanced_detector_and_keeps_the_search(searched, tmp_path):
    (searched.root / "clean_up.py").write_text(
        "def soften(audio):\n    return (audio + audio[[0, *range(len(audio) - 1)]]) / 2"
    )
    searched.params["detectors"]["mine"]["enhance"] = "clean_up.py:soften"
    searched.save()
    direct = measure({"mine": searched.params["detectors"]["mine"]}, {"calls": "audio"}, search={"queries": 4}, **QUICK)
    dvc = partial(searched.call, "dvc", DVC_SITE_CACHE_DIR=str(tmp_path / "site"))
    searched.call("git", "init", "--quiet")
    dvc("repro")
    assert len(direct.search_clips)
    assert_frame_equal(load_results("results").search_clips, direct.search_clips, abs_tol=1e-5)
    stored = searched.stored().keys()
    shutil.rmtree("data/scores")
    dvc("checkout", "--force")
    assert searched.stored().keys() == stored
