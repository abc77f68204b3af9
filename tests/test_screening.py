"""Which clips are tested, and what a run says about the rest."""

import polars as pl
import pytest

from spoofgauge import SpoofgaugeError
from spoofgauge.corpora import corpus_settings, corpus_to_measure
from spoofgauge.corpora.inspection import SILENT, Inspection
from spoofgauge.corpora.layout import completed
from spoofgauge.corpora.screening import screen
from spoofgauge.corpora.selection import select
from spoofgauge.corpora.settings import ClipSettings, Corpus


def table(*splits):
    clips = [(f"clip{n}", ["real", "spoof"][n % 2], split) for n, split in enumerate(splits)]
    return pl.DataFrame(clips, ["id", "label", "split"], orient="row")


@pytest.mark.parametrize(
    ("marked", "used"),
    [
        (["", ""], {"clip0": "test", "clip1": "test"}),
        (["train", "dev", "eval"], {"clip1": "validation", "clip2": "test"}),
        (["train", "dev"], {"clip1": "test"}),
    ],
)
def test_measuring_tests_all_but_never_a_training_part(marked, used):
    corpus = corpus_to_measure(table(*marked), 0)
    assert dict(corpus.clips.select("id", "split").rows()) == used
    assert (bool(corpus.notes), corpus.split_by_hash) == (any(marked), False)


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        (table("train", "train"), "none can be tested"),
        (table("test", ""), "the split of clip1 is ''"),
        (table("", "").with_columns(label=1), "the label of clip0, clip1 is '1'"),
        (table("", "").with_columns(id=pl.lit("a")), "several clips have the id a"),
    ],
)
def test_tables_that_cannot_be_measured(clips, message):
    with pytest.raises(SpoofgaugeError, match=message):
        corpus_to_measure(clips, 0)


def test_a_run_that_tests_a_fifth_says_so():
    corpus = select(Corpus(completed(table(*[""] * 1000))), ClipSettings(), 0)
    assert corpus.split_by_hash
    assert f"Only {len(corpus.clips.filter(split='test'))} of the corpus's 1,000 clips" in corpus.notes[0]


def screened(digests, faults, splits, **settings):
    inspections = [Inspection(digest, 1, faults.get(n, "")) for n, digest in enumerate(digests)]
    return screen(Corpus(completed(table(*splits))), inspections, ClipSettings(**settings))


def test_silence_contradictions_and_leaks_do_not_count():
    corpus = screened(
        "aabcbdef", {5: SILENT, 6: "bad"}, ["test"] * 4 + ["train"] + ["test"] * 3, exclude_unreadable=True
    )
    marks = ["duplicate", "duplicate", "test", "test", "duplicate", "unreadable", "unreadable", "test"]
    assert corpus.clips["split"].to_list() == marks
    assert len(corpus.notes) == 4
    assert not any("clip0" in note for note in corpus.notes)


@pytest.mark.parametrize(
    ("digests", "faults", "message"),
    [("abc", {1: "b.wav is cut short"}, "1 of 3 clips cannot be used:\n  b.wav"), ("aab", {}, "no fake clip is left")],
)
def test_what_cannot_be_left_out_quietly(digests, faults, message):
    with pytest.raises(SpoofgaugeError, match=message):
        screened(digests, faults, ["test"] * 3)


@pytest.mark.parametrize(
    "given",
    [
        {"format": "folders", "root": "a", "split": "test", "max_clips": 4},
        {"format": "manifest", "path": "a.csv", "root": "b", "genuine_label": "1"},
        {"format": "asvspoof2021", "root": "a", "track": "LA"},
    ],
)
def test_stored_keys_hold_only_the_settings_that_were_given(given):
    assert corpus_settings(given | {"licence": "MIT", "balance": False}).selection() == given
