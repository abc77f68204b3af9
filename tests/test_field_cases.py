"""The outside collection of files as the field saves them. Its README gives each one's right result."""

import json

import numpy as np
import pytest

from spoofgauge import load_audio
from spoofgauge.corpora import corpus_settings, corpus_to_measure
from spoofgauge.corpora.inspection import inspect_clip
from tests.support.project import cli


@pytest.fixture
def enter(reference_data, monkeypatch):
    return lambda case: monkeypatch.chdir(reference_data / "cases" / case)


@pytest.mark.parametrize(
    ("case", "settings", "genuine", "fake", "generators"),
    [
        ("mlaad_stray_quote", {"path": "meta.csv"}, 4, 4, 0),
        ("dat_files_skipped", {"root": "audio"}, 3, 3, 0),
        ("mlaad_folders_generator", {"root": "audio"}, 2, 4, 2),
        ("mlaad_meta_as_shipped", {"path": "fake/en/tts/meta.csv", "label": "fake"}, 0, 2, 0),
        ("fake_or_real_split_folders", {"root": "."}, 2, 2, 0),
        ("parquet_embedded_audio", {"path": "test.parquet"}, 2, 2, 0),
        ("kaldi_and_jsonl", {"path": "wav.scp"}, 2, 2, 0),
        ("kaldi_and_jsonl", {"path": "raw.list"}, 2, 2, 0),
        ("headerless_list", {"path": "label.txt"}, 2, 2, 0),
        (
            "spoofceleb_attack_as_label",
            {"path": "evaluation.csv", "columns": {"label": "attack"}, "genuine_label": "a00"},
            *(2, 4, 2),
        ),
        ("antideepfake_root_placeholder", {"path": "protocol.csv"}, 1, 1, 1),
        ("asvspoof2021_df_parts", {"format": "asvspoof2021", "root": "."}, 2, 2, 1),
    ],
)
def test_corpora(enter, case, settings, genuine, fake, generators):
    enter(case)
    settings = corpus_settings({"format": "manifest" if "path" in settings else "folders"} | settings)
    clips = corpus_to_measure(settings, 0).clips.filter(split="test")
    assert sorted(clips["label"]) == ["fake"] * fake + ["genuine"] * genuine
    assert len(set(clips.filter(label="fake")["generator"]) - {""}) == generators
    assert not any(inspect_clip(path, None).fault for path in clips["path"])


def test_an_inverted_channel(enter):
    enter("antiphase_stereo")
    assert np.allclose(load_audio("in.wav"), load_audio("left.wav"), atol=2**-15)


@pytest.mark.parametrize(
    ("case", "words", "eer", "by_codec"),
    [
        ("keys_asvspoof2021_codec", "scores.txt keys.txt", 0.25, {"opus": 0, "alaw": 0.5}),
        ("keys_three_columns", "scores.txt keys.txt", 0.25, {}),
        ("scores_id_score_label", "scores.txt keys.txt", 0.25, {}),
        ("scores_two_class_columns", "scores.txt keys.txt --genuine-column 1", 0.25, {}),
        ("scores_logit_pair_cell", "scores.csv keys.txt --genuine-column 1", 0.25, {}),
        ("scores_decisions_only", "predictions.csv keys.txt", None, {}),
    ],
)
def test_score_files(enter, capsys, case, words, eer, by_codec):
    enter(case)
    cli("metrics", *words.split(), "--json")
    found = json.loads(capsys.readouterr().out)
    # The file of verdicts calls every fake a fake, whatever the README says of it.
    assert (found["eer"], found["miss_rate"], found["false_accept_rate"]) == (eer, 0.25, 0.25 if eer else 0)
    assert {row["name"]: row["eer"] for row in found["breakdowns"] if row["by"] == "codec"} == by_codec
