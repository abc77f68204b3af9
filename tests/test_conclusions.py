"""What the page says in words, and what its explorer and excerpts hold."""

import html
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from spoofgauge.report import conclusions, style
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.excerpts import choose_excerpts
from spoofgauge.report.explorer import explorer_of
from spoofgauge.report.page import render_page
from spoofgauge.study.measurements import TrainingSeed
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings
from tests.support.studies import CLEAN, measured, results_of, with_passing_fakes


def explored(results):
    return explorer_of(by_corpus(results)[0], results.lazy_clips)


def page_text(results):
    page = re.sub(r"<(script|style).*?</\1>", "", render_page([explored(results)], [], []), flags=re.S)
    return " ".join(html.unescape(re.sub("<.*?>", "", page)).split())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("passing", "opening"), [(2, "This corpus cannot tell good from poor."), (24, "good is better than poor.")]
)
def test_one_detector_is_called_better_only_beyond_chance(order, passing, opening):
    detectors = [("good", [CLEAN, CLEAN]), ("poor", [CLEAN, with_passing_fakes(passing)])]
    text = page_text(results_of(measured([("mp3", 16, 4)], dict(detectors[::order]))))
    assert f"{opening} Under corruption, the equal error rate (EER) of good is {passing / 0.4:.1f} points" in text
    assert f"under mp3 (level 16), it accepts {passing} of 40 fakes and rejects 0 of 40 genuine clips" in text
    assert ("1. poor" in text, "too small" in text) == (passing == 2, True)


def test_a_corpus_of_genuine_clips_is_told_as_false_accusations():
    scores = np.where(np.arange(80) < 74, -1.0, 1.0)
    text = page_text(results_of(measured([("mp3", 16, 4)], {"d": [scores, scores]}, ("genuine", "genuine"))))
    assert "d rejects 92.5% of genuine clips when the audio is clean" in text
    assert "d is not shown to break. At worst it rejects 92.5% of genuine clips" in text
    assert "It has no fakes" in text


def test_the_mildest_level_is_the_one_that_sounds_best():
    broken = with_passing_fakes(30)
    [corpus] = by_corpus(results_of(measured([("echo", 0.1, 3.8), ("echo", 0.9, 4.2)], {"d": [CLEAN, broken, broken]})))
    assert conclusions.breaking_point(corpus, "d", "echo").startswith("breaks already under echo (level 0.9): it")


def test_a_deployment_and_several_seeds_are_shown():
    given = measured([("mp3", 16, 4)], {"a": [CLEAN, CLEAN], "b": [CLEAN, with_passing_fakes(8)]})
    seeds = {name: replace(one, trained=TrainingSeed("d", n)) for n, (name, one) in enumerate(given.detectors.items())}
    settings = StudySettings(statistics={"resamples": 100}, deployment={"conditions": ["mp3:16"], "miss_rate": 0.05})
    text = page_text(analyse(settings, [replace(given, detectors=seeds)]))
    assert "In the deployment, under mp3 (level 16), it accepts 10.0% of fakes and rejects 0.0% of genuine" in text
    for words in ("means over 2 training seeds", "d, seed 1", "threshold is 0, as log-odds", "fakes; has 40"):
        assert words in text


@given(st.lists(st.sampled_from([-1e6, -1, -1e-9, 0, 1e-9, 0.1, 3]), min_size=80, max_size=80))
def test_the_bars_on_each_side_of_the_threshold_add_up_to_the_tables_rates(scores):
    results = results_of(measured([], {"d": [np.array(scores, float)]}))
    [one], row = explored(results).detectors, results.metrics.row(0, named=True)
    genuine, fake, _ = one.views[0]
    assert (len(genuine), len(fake), sum(genuine + fake)) == (32, 32, 80)
    assert sum(genuine[: one.bins_rejected]) == round(40 * row["miss_rate"])
    assert sum(fake[one.bins_rejected :]) == round(40 * row["false_accept_rate"])


def test_an_excerpt_of_a_long_call_is_where_someone_speaks():
    call = np.zeros(60 * 16_000, np.float32)
    call[40 * 16_000 : 44 * 16_000] = 0.25
    given = measured([("slow", 2, 4)], {"d": [CLEAN, with_passing_fakes(1)]})
    given = replace(given, audio_of=lambda _, condition, rate: call.repeat(2 if condition == "slow_2" else 1))
    excerpts = choose_excerpts([explored(results_of(given))])
    assert {excerpt.of.condition for excerpt in excerpts} == {"clean", "slow_2"}
    assert all(soundfile.read(io.BytesIO(excerpt.flac))[0].tolist() == [0.25] * 64_000 for excerpt in excerpts)


def test_chinese_names_are_drawn_as_themselves():
    def drawn(name):
        figure = style.new_figure(1, 1)
        figure.subplots().set_xticks([0.5], [name])
        return style.with_fallback_fonts(figure)._repr_png_()

    if not style._font_with("语音"):
        pytest.skip("no Chinese font is installed")
    assert drawn("语") != drawn("音")  # two boxes would be alike
