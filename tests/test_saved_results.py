import json
import math
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
import pytest

from spoofgauge import Results, SpoofgaugeError, load_results
from spoofgauge.report.breakdowns import breakdowns_of
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.names import planned_files
from spoofgauge.report.writing import write_results
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.privacy import public_settings, public_text
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings
from tests.support.studies import CLEAN, clips_of, measured, quality_of, results_of, scores_of, with_passing_fakes

PARAMS = {
    "corpora": {"calls": {"root": "/home/alice/secret project/calls"}},
    "corruptions": {"mine": {"python": "/home/alice/mine.py:apply", "login": "hunter2", "strength": 3}},
    "detectors": {"d": {"command": ["/home/alice/bin/score", "--api-key=hunter2", "-H", "Bearer hunter2", "hunter2"]}},
}


def made_up(**settings):
    settings = StudySettings(**{"corruptions": {"mp3": [8, 16]}, "statistics": {"resamples": 100}} | settings)
    conditions = conditions_of(settings.recipes.values())
    scores = [with_passing_fakes(3 * number) for number in range(len(conditions))]
    measurements = Measurements(
        corpus="my calls",
        clips=clips_of().with_columns(("/home/alice/" + pl.col("id", "group")).name.keep(), speaker=pl.lit("007")),
        conditions=conditions,
        quality={16_000: quality_of(conditions, [4] * len(conditions))},
        detectors={name: scores_of(conditions, scores) for name in ("=1+1", "'=1+1", "<b>")},
        notes=["It was fetched from https://alice:hunter2@example.org/hunter2?key=hunter2 to /home/alice/calls."],
        audio_of=lambda clip, _, rate: np.full(6 * rate, 0.25, np.float32) if clip.startswith("/home") else None,
    )
    return settings, Results.of(analyse(settings, [measurements], PARAMS, {"file /home/alice/mine.py": "abc"}))


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    settings, results = made_up(studies={"speakers": {}})
    folder = tmp_path_factory.mktemp("results [1]")
    write_results(results, folder)
    return settings, results, folder


def test_the_planned_files_are_those_written(saved):
    settings, _, folder = saved
    written, planned = set(files_in(folder)), set(planned_files(settings, ["my calls"]))
    assert "audio/excerpt_000.flac" in written <= planned
    assert all(name.startswith("audio/excerpt_") for name in planned - written)


def test_without_corruptions_or_audio_there_are_no_sounds_or_names(tmp_path):
    settings, results = made_up(corruptions={}, report={"audio": False})
    write_results(results, tmp_path)
    assert files_in(tmp_path) == planned_files(settings, ["my calls"])
    assert not (tmp_path / "audio").exists()


def test_results_come_back_whole(saved):
    _, results, folder = saved
    loaded = load_results(folder)
    for name, table in results.tables.items():
        assert (loaded.tables[name].schema, loaded.tables[name].rows()) == (table.schema, table.rows())
    assert loaded.clips.equals(results.clips)
    assert (loaded.record, repr(loaded)) == (results.record, repr(results))
    assert loaded.audio["my calls"]("recording79", "mp3_8", 16_000).tolist() == [0.25] * 4 * 16_000


def test_nothing_that_is_saved_leaks(saved):
    _, results, folder = saved
    for name in files_in(folder):
        if not name.endswith((".png", ".pdf", ".flac", ".parquet", "clips.js")):
            text = (folder / name).read_text()
            assert not [word for word in ("/home", "alice:", "hunter2", "recording1", "data:audio") if word in text]
    assert "strength: 3" in (folder / "report.html").read_text()
    assert (folder / "audio" / ".gitignore").read_text() == "*\n"
    assert results.clips.select("id", "group").row(0) == ("recording0", "recording0")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/alice/my corpus/calls", "…/calls"),
        ("file /home/alice/my corpus/a.py and /tmp/b/c.py", "file …/a.py and …/c.py"),
        (r"C:\Users\alice\a.py:load", "…/a.py:load"),
        ("s3://key:hunter2@bucket/path", "s3://bucket/…"),
        ("mine:3,token=hunter2,depth=2", "mine:3,token=(hidden),depth=2"),
        *[(text, text) for text in ("data/demo/manifest.csv", "../audio/calls", "openai/whisper-tiny", "1/2 or 3 / 4")],
    ],
)
def test_text_loses_paths_and_secrets_only(text, shown):
    assert public_text(text) == shown


def test_a_command_keeps_its_program_script_and_option_names():
    shown = public_settings({"command": ["python", "score.py", "--token", "abc", "-pabc", "KEY=abc"], "keys": "k.txt"})
    assert shown == {"command": ["python", "score.py", "--token", *["(hidden)"] * 3], "keys": "k.txt"}


def test_saving_keeps_other_files_and_earlier_results_keep_their_clips(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    Results.of(results_of(measured([], {"d": [CLEAN]}))).save(tmp_path)
    earlier = load_results(tmp_path)
    Results.of(results_of(measured([], {"d": [-CLEAN]}))).save(str(tmp_path))
    assert (earlier.clips["score"][0], load_results(tmp_path).clips["score"][0]) == (1, -1)
    (tmp_path / "metrics.csv").write_text("edited")
    with pytest.raises(SpoofgaugeError, match=r"metrics\.csv"):
        earlier.save(tmp_path)
    assert (tmp_path / "mine.txt").read_text() == "mine"


def test_results_of_the_first_release_open_with_what_they_have(tmp_path):
    folder = Path(__file__).parent / "formats" / "results-0.1"
    results, stored = load_results(folder), pl.read_csv(folder / "metrics.csv", schema_overrides={"level": pl.String})
    assert results.metrics.select(stored.columns).rows() == stored.rows()
    assert (results.detectors["accusation_rate"].to_list(), len(results.clips)) == ([None, None], 0)
    for words in ("from spoofgauge 0.1", "only 3 groups", "level alone separates"):
        assert repr(results).count(words) == 1
    results.save(tmp_path)
    assert repr(load_results(tmp_path)) == repr(results)


@pytest.mark.parametrize("labels", [("genuine", "genuine"), ("fake", "fake")])
def test_one_class_one_group_and_no_quality_still_give_a_report(tmp_path, labels):
    given = measured([("c", 1, math.nan)], {"d": [CLEAN, CLEAN], "e": [CLEAN, -CLEAN]}, labels, clean_visqol=math.nan)
    results = Results.of(results_of(replace(given, clips=given.clips.with_columns(group=pl.lit("call")))))
    results.save(tmp_path)
    page = re.sub(r'"data:.*?"', "", (tmp_path / "report.html").read_text())
    assert "undefined" in page
    assert not re.search(r"\b(nan|None)\b", page + repr(results))
    assert "50.0%" in repr(results)


def test_the_page_shows_only_the_worst_of_many_speakers():
    given = measured([("c", 1, 4)], {"d": [CLEAN, with_passing_fakes(3)]})
    [corpus] = by_corpus(results_of(replace(given, clips=given.clips.with_columns(speaker="id"))))
    [shown] = (breakdown for breakdown in breakdowns_of(corpus) if breakdown.by == "speaker")
    assert (shown.names, len(shown.lines["d"])) == (80, 20)
    worst = [(line.clean.name, line.mean_false_accept_rate, line.worst.condition) for line in shown.lines["d"][:3]]
    assert worst == [(f"recording{number}", 1, "c_1") for number in (77, 78, 79)]


def test_a_later_format_and_a_folder_without_results_are_refused(tmp_path):
    with pytest.raises(SpoofgaugeError, match="holds no results"):
        load_results(tmp_path)
    write_results(results_of(measured([], {"d": [CLEAN]})), tmp_path)
    record = json.loads((tmp_path / "record.json").read_text())
    (tmp_path / "record.json").write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(SpoofgaugeError, match="Upgrade spoofgauge"):
        load_results(tmp_path)


def test_results_show_both_errors_and_plot_without_changing_matplotlib(saved):
    _, results, _ = saved
    assert "Fakes accepted  Genuine rejected" in repr(results)
    assert "0.0% -> 11.2%" in repr(results)
    assert "&lt;b&gt;" in results._repr_html_()
    with matplotlib.rc_context({"font.size": 30}):
        before = dict.copy(matplotlib.rcParams)
        figures = results.plot()
        assert dict.copy(matplotlib.rcParams) == before
    [curves] = (figure for name, figure in figures.items() if name.endswith("/mp3"))
    assert curves.axes[3].lines[1].get_ydata().tolist() == pytest.approx([7.5, 15])


def test_showing_saved_results_needs_no_matplotlib(saved):
    code = (
        "import pathlib, sys; from spoofgauge.report.summary import print_summary;"
        "print_summary(pathlib.Path(sys.argv[1])); assert not {'matplotlib', 'polars'} & sys.modules.keys()"
    )
    printed = subprocess.run([sys.executable, "-c", code, saved[2]], capture_output=True, text=True, check=True).stdout
    assert printed.startswith(repr(saved[1]))
