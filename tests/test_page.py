"""The report's page, in real browsers."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from spoofgauge.report import writing
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings
from tests.support.browsers import browser
from tests.support.studies import CLEAN, measured, with_passing_fakes

HOSTILE = "</script><img src=x onerror=document.title='run'>"
LEVELS = [("mp3", 8, 2), ("mp3", 16, 4), *(("hiss", level, 4) for level in range(200))]
CHOOSE = """const [detector, condition] = all('select'); detector.selectedIndex = {}; condition.value = '{}';
    condition.dispatchEvent(new Event('change', {{bubbles: true}}));"""
SECONDS = """return Promise.all(all('audio').slice(0, 2).map(player => new Promise(done => {
    player.oncanplay = () => done(player.duration); player.onerror = () => done(player.error.message);
    player.play().catch(() => {}); })))"""


def tone(clip_id, condition, sample_rate):
    """Its length tells which clip and which version it is."""
    seconds = int(re.search(r"\d+$", clip_id)[0]) / 100 + 0.1 + (condition != "clean")
    return 0.1 * np.sin(np.arange(round(seconds * sample_rate), dtype=np.float32) / 5)


def write(folder, levels=LEVELS[:2], detectors=None, **report):
    accuser = np.concatenate([-np.arange(1, 31), CLEAN[30:]])
    detectors = detectors or {
        HOSTILE: [CLEAN, *[with_passing_fakes(20)] * len(levels)],
        "语音检测器_with_a_long_name_that_has_no_spaces": [CLEAN, *[accuser] * len(levels)],
    }
    given = measured(levels, detectors)
    clips = given.clips.with_columns(id=HOSTILE + pl.col("id"), speaker=pl.lit(HOSTILE))
    given = replace(given, corpus=HOSTILE, clips=clips, audio_of=tone)
    settings = StudySettings(statistics={"resamples": 100}, report={"title": HOSTILE, **report})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "all_figures", lambda _: [])  # slow, and the page does not hold them
        writing.write_results(analyse(settings, [given], {"detectors": {HOSTILE: {}}}), folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("page #1"))


@pytest.fixture(scope="module")
def long_page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("long"), LEVELS, audio=False)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    with browser(request.param, tmp_path_factory.mktemp(request.param), is_dark=True) as opened:
        yield opened


def test_a_reader_picks_a_condition_and_sees_and_hears_its_worst_mistakes(tab, page):
    tab.open(page)
    accuser = tab.run("return all('select')[0].textContent.startsWith('<') ? 1 : 0")
    counts = tab.run(CHOOSE.format(accuser, "mp3_16") + "return all('.counts').map(e => e.textContent)")
    assert ["Rejects 0 of 40" in counts[0], "Rejects 30 of 40 genuine clips (75.0%)" in counts[1]] == [True, True]
    assert tab.run("return all('.case .name').map(e => e.textContent)") == [
        f"{HOSTILE}recording{number}" for number in (29, 28, 27)
    ]
    assert tab.run(SECONDS) == pytest.approx([0.39, 1.39], abs=0.01)
    played = """const player = all('audio')[1]; player.muted = true; player.play();
        return new Promise(done => player.onended = player.onerror = () => done(player.currentTime))"""
    assert tab.run(played) == pytest.approx(1.39, abs=0.05)
    assert (tab.run("return [document.title, document.images.length]"), tab.errors) == ([HOSTILE, 0], [])


@pytest.mark.parametrize("folder_of_another_run", [False, True])
def test_sent_on_alone_it_names_and_plays_nothing_and_says_why(tab, page, tmp_path, folder_of_another_run):
    assert not re.search(r"recording\d|data:audio", page.read_text())
    if folder_of_another_run:
        write(tmp_path, detectors={"other": [CLEAN, CLEAN, -CLEAN]})
    shutil.copy(page, tmp_path)
    tab.open(tmp_path / page.name)
    text, players, bars = tab.run("return [document.body.innerText, all('audio').length, all('.bars i').length]")
    assert ("are not part of this page" in text, "recording" in text, players, bars > 0) == (True, False, 0, True)


def test_embedded_audio_plays_without_the_folder(tab, tmp_path):
    page = write(tmp_path, audio=True)
    shutil.rmtree(tmp_path / "audio")
    tab.open(page)
    clean, corrupted = tab.run(SECONDS)
    assert corrupted - clean == pytest.approx(1, abs=0.01)
    assert not re.search(r"recording\d", page.read_text())


@pytest.mark.parametrize("width", [390, 768, 1280])
def test_everything_is_in_view_and_legible(tab, long_page, width):
    tab.open(long_page, width)
    found = tab.run("""
        const box = e => e.getBoundingClientRect(), page = document.documentElement;
        const answer = box(all('.answer p')[1]).bottom;
        all('details').forEach(e => e.open = true);
        scrollTo(0, page.scrollHeight);
        const ticks = all('.plot text:not(.y)').map(box);
        return {
            answer_on_first_screen: answer < innerHeight,
            way_back_up: box(all('nav a')[0]).top >= 0,
            fits: page.scrollWidth <= page.clientWidth && all('td').every(e => e.scrollWidth <= e.clientWidth + 1),
            chart_text_is_large: Math.min(...ticks.map(tick => tick.height)) >= 11,
            ticks_apart: ticks.slice(1).every((b, n) => b.top != ticks[n].top || b.left > ticks[n].right),
            dark: getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(value => value < 50),
        }""")
    assert found == dict.fromkeys(found, True)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_printing_gives_every_rate_whole(tab, page):
    tab.open(page)
    shown = tab.run("return all('td small').map(e => e.textContent).filter(text => text.startsWith('['))")
    closed = tab.run("return all('details:not([open])').length")
    text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=tab.printed(), capture_output=True, check=True).stdout
    printed = re.findall(r"\[-?[\d.]+,-?[\d.]+\]", text.decode().replace(" ", ""))
    assert sorted(printed) == sorted(interval.replace(" ", "") for interval in shown)
    assert min(closed, len(shown) - 30) > 0


def test_fifteen_detectors_and_ninety_conditions_take_under_3_mb(tmp_path):
    rng, levels = np.random.default_rng(0), [(f"corruption{n // 5}", n, 4) for n in range(90)]
    detectors = {f"detector_{number}": CLEAN + rng.normal(0, 2, (91, 80)) for number in range(15)}
    assert write(tmp_path, levels, detectors).stat().st_size < 3_000_000
    assert sum(file.stat().st_size for file in (tmp_path / "audio").glob("*.flac")) < 16_000_000
    script = (tmp_path / "audio" / "clips.js").read_text()
    assert all(f'"{name}_{level}"' in script for name, level, _ in levels)  # each can be heard
