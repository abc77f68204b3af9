"""Checksums, shards, and folders shared with users."""

import json

import numpy as np
import polars as pl
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from spoofgauge import SpoofgaugeError
from spoofgauge.audio.pcm import as_stored
from spoofgauge.corpora import inspection
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import write_text
from spoofgauge.storage.ownership import LEDGER, SharedFolder, publish
from tests.support.signals import noise, snr_db

SCORES = pl.DataFrame({"id": list("abcd"), "score": [0.5, -1, 2, 3]})


def test_a_flipped_bit_anywhere_in_a_table_is_found(tmp_path):
    path = tmp_path / "scores.parquet"
    parquet.write(path, SCORES, "scores", {"device": "cpu"})
    assert pl.read_parquet(path).equals(SCORES)
    assert parquet.read_with_about(path, "scores")[1]["device"] == "cpu"
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        with pytest.raises(SpoofgaugeError, match="damaged"):
            parquet.read(path, "scores")


@given(level_db=st.integers(-200, 40), sample_rate=st.sampled_from([16_000, 22_050, 48_000]))
def test_a_clip_comes_back_from_a_shard_at_its_own_level(tmp_path_factory, level_db, sample_rate):
    tar, audio = tmp_path_factory.mktemp("shard") / "clips.tar", noise(2000) * np.float32(10 ** (level_db / 20))
    with shards.ShardWriter(tar) as writer:
        writer.add(dict.fromkeys(shards.DESCRIPTION, "x"), audio, sample_rate)
    [(clip, stored)] = shards.read_shard(tar)
    assert (clip["sample_rate"], snr_db(audio, stored) > 45) == (sample_rate, True)
    assert np.array_equal(stored, as_stored(audio))


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def staged(tmp_path_factory):
    def stage(files):
        folder = tmp_path_factory.mktemp("staged")
        for name, text in files.items():
            write_text(folder / name, text)
        return folder

    return stage


def test_only_our_files_are_replaced_and_deleted(tmp_path, staged):
    write_text(tmp_path / "figures" / "theirs.png", "theirs")
    publish(staged({"a.csv": "1", "figures/old.png": "1", "figures/edited.png": "1", "gone/old.png": "1"}), tmp_path)
    write_text(tmp_path / "figures" / "edited.png", "by hand")
    publish(staged({"a.csv": "2"}), tmp_path)
    assert files_in(tmp_path) == {"a.csv": "2", "figures/theirs.png": "theirs", "figures/edited.png": "by hand"}


@pytest.mark.parametrize("theirs", ["a.csv", "b.csv", "figures"])
def test_a_clash_changes_nothing(tmp_path, staged, theirs):
    publish(staged({"a.csv": "1"}), tmp_path)
    write_text(tmp_path / theirs, "theirs")
    before = files_in(tmp_path)
    with pytest.raises(SpoofgaugeError, match=f"would replace .*{theirs}"):
        publish(staged({"a.csv": "2", "b.csv": "2", "figures/c.png": "2"}), tmp_path)
    assert files_in(tmp_path) == before


def test_our_files_stay_ours_when_version_control_takes_the_ledger_back(tmp_path, staged):
    folder, second = tmp_path / "results", tmp_path / "second.json"
    SharedFolder(folder, second).publish(staged({"a.png": "1"}))
    committed = (folder / LEDGER).read_text()
    SharedFolder(folder, second).publish(staged({"a.png": "2"}))
    (folder / LEDGER).write_text(committed)
    SharedFolder(folder, second).publish(staged({"a.png": "3"}))
    assert files_in(folder) == {"a.png": "3"}


def test_a_ledger_cannot_claim_a_file_outside_its_folder(tmp_path, staged):
    publish(staged({"a.csv": "1"}), tmp_path / "results")
    write_text(tmp_path / "theirs.csv", "1")
    ledger = json.loads((tmp_path / "results" / LEDGER).read_text())
    ledger["files"]["../theirs.csv"] = ledger["files"]["a.csv"]
    write_text(tmp_path / "results" / LEDGER, json.dumps(ledger))
    publish(staged({"a.csv": "2"}), tmp_path / "results")
    assert (tmp_path / "theirs.csv").exists()


def test_clean_audio_changes_only_with_its_revision(tmp_path):
    """If this fails on purpose, raise the revision and store the new figures."""
    left = 3 * noise(44_100)
    soundfile.write(tmp_path / "a.wav", np.stack([left, noise(44_100, 1) - left], axis=1), 44_100, "FLOAT")
    clean = as_stored(inspection.load_clip(str(tmp_path / "a.wav"), 16_000, None))
    assert (inspection.REVISION, len(clean)) == (2, 16_000)
    assert (clean[::4000] * 32_768).tolist() == pytest.approx([1329, 2294, 1488, -2165], abs=1)
