import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofgauge import SpoofgaugeError
from spoofgauge.corpora import corpus_settings, read_corpus
from spoofgauge.corpora.layout import clip_table
from spoofgauge.corpora.selection import select as select_corpus
from spoofgauge.corpora.settings import ClipSettings, Corpus
from tests.support import corpora
from tests.support.signals import DEMO

MANIFEST = "path,label,speaker\na/x.wav,genuine,Ann Lee\nb/x.wav,fake,Ann Lee\n"


def read(settings, seed=0, **changes):
    return read_corpus(corpus_settings(settings | changes), seed).clips


@pytest.mark.parametrize(
    ("make", "clips", "groups", "generators"),
    [
        (lambda root: corpora.wavefake(root, 10), 70, 10, 6),
        (lambda root: corpora.in_the_wild(root, ["FDR", "George W. Bush"]), 4, 4, 0),
        (corpora.librisevoc, 14, 2, 6),
        (corpora.asvspoof2019, 6, 6, 1),
        (corpora.asvspoof2021, 2, 2, 1),
        (corpora.asvspoof5, 9, 6, 1),
    ],
)
def test_corpora_as_they_come_out_of_their_archives(tmp_path, make, clips, groups, generators):
    table = read(make(tmp_path))
    assert (table["id"].n_unique(), len(table), table["group"].n_unique()) == (clips, clips, groups)
    assert len(set(table["generator"]) - {""}) == generators
    assert set(table["label"]) == {"genuine", "fake"}
    assert table.select("group", "split").n_unique() == groups
    assert all(Path(path).is_file() for path in table["path"])


def test_a_corpus_keeps_its_own_split(tmp_path):
    settings = corpora.asvspoof2019(tmp_path)
    assert read(settings).filter(split="validation")["id"].to_list() == ["LA_dev_1", "LA_dev_2"]
    assert read(settings, split="test")["id"].to_list() == ["LA_eval_1", "LA_eval_2"]
    assert set(read(settings, split="train")["split"]) == {"train", "validation"}


def test_a_half_unpacked_corpus_is_reported_with_its_layout_and_source(tmp_path):
    settings = corpora.wavefake(tmp_path, 10)
    folder = tmp_path / "wavefake" / "generated_audio" / "ljspeech_waveglow"
    (folder / "LJ001-0003.wav").unlink()
    with pytest.raises(SpoofgaugeError, match=r"waveglow holds 9 clips.*zenodo"):
        read(settings)
    shutil.rmtree(folder)
    with pytest.raises(SpoofgaugeError, match=r"waveglow does not exist.*generated_audio"):
        read(settings)


def test_an_unknown_speaker_lists_those_there_are(tmp_path):
    with pytest.raises(SpoofgaugeError, match=r"Did you mean 'Barack Obama'.*FDR"):
        read(corpora.in_the_wild(tmp_path, ["Barack Obama", "FDR"]), speakers=["Barak Obama"])


def test_folders_give_unique_ids_and_group_fakes_with_their_source(tmp_path):
    for name in (
        "Real/a.WAV",
        "fake/one/a.wav",
        "fake/two/a_gen.mp3",
        "fake/two/._a.wav",
        "fake/.cache/b.wav",
        "fake/notes.txt",
    ):
        corpora.touch(tmp_path / name)
    table = read({"format": "folders", "root": str(tmp_path)})
    assert table.select("id", "label", "group", "generator").rows() == [
        ("Real/a.WAV", "genuine", "a", ""),
        ("fake/one/a.wav", "fake", "a", "one"),
        ("fake/two/a_gen.mp3", "fake", "a", "two"),
    ]
    corpora.touch(tmp_path / "unsure" / "c.wav")
    with pytest.raises(SpoofgaugeError, match="no class: unsure/"):
        read({"format": "folders", "root": str(tmp_path)})


@pytest.fixture
def manifest(tmp_path):
    def load(content, name="clips.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content.encode()) if isinstance(content, str) else content.write_parquet(path)
        return read({"format": "manifest", "path": str(path)}, **settings)

    return load


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST.replace(",", ";"),
        MANIFEST.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeffOur corpus, January\n\n" + MANIFEST.replace("\n", "\n,,\n"),
        'Label, Speaker, File Name\nbona-fide, "Ann Lee", ./a/x.wav\nSpoof, Ann Lee , b\\x.wav',
        "audio_path,label,speaker\nb/x.wav,FAKE,Ann Lee\na/x.wav,Real,Ann Lee\n",
    ],
)
def test_manifests_as_people_save_them(manifest, text):
    assert manifest(text).equals(manifest(MANIFEST))


def test_a_parquet_manifest_with_numbers_for_labels(manifest):
    table = pl.DataFrame({"ID": ["p", "q"], "path": ["a.wav", "b.wav"], "label": [1, 0]})
    found = manifest(table, "clips.parquet", genuine_label="1", split="test")
    assert found.select("id", "label").rows() == [("p", "genuine"), ("q", "fake")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MANIFEST + "\nc.wav,maybe,\n", "line 5: the label 'maybe'"),
        (MANIFEST + "a/x.wav,fake,\n", "line 4: the path 'a/x.wav' is on an earlier line"),
        (MANIFEST + "c.wav,fake,Lee, Ann\n", "line 4: 4 cells under 3 headings"),
        ("path,y\na.wav,1\n", r"no column of labels.*0: path \('a.wav'\), 1: y \('1'\).*columns: .label"),
        ("path,label\n", "lists no clips"),
        ("path,label,group,split\na.wav,real,g,train\nb.wav,fake,g,eval\n", "two splits"),
    ],
)
def test_faulty_manifests(manifest, text, message):
    with pytest.raises(SpoofgaugeError, match=message):
        manifest(text)


def select(clips, settings, seed):
    return select_corpus(Corpus(clips), settings, seed).clips


def many_clips(groups):
    labelled = [("genuine", ""), ("fake", "a"), ("fake", "b"), ("fake", "c")]
    return clip_table(
        (f"{g}{maker}", "", label, str(g), f"s{g % 7}", maker) for g in range(groups) for label, maker in labelled
    )


def test_the_split_is_70_10_20_and_stable_as_the_corpus_grows():
    settings = ClipSettings()
    small, large = select(many_clips(100), settings, 0), select(many_clips(4000), settings, 1)
    shares = dict(large["split"].value_counts(normalize=True).rows())
    assert shares == pytest.approx({"train": 0.7, "validation": 0.1, "test": 0.2}, abs=0.02)
    assert small.join(large, on=["id", "split"]).height == len(small)


@given(st.integers(0, 1000), st.integers(3, 60))
def test_balancing_and_capping_are_seeded_and_stratified(seed, pairs):
    settings = ClipSettings(split="test", balance=True, max_clips=2 * pairs)
    chosen = select(many_clips(100), settings, seed)
    counts = dict(chosen["generator"].value_counts().rows())
    assert counts.pop("") == sum(counts.values()) == pairs
    assert max(counts.values()) - min(counts.values()) <= 1
    assert chosen.equals(select(many_clips(100).reverse(), settings, seed))
    assert not chosen.equals(select(many_clips(100), settings, seed + 1))


def test_the_demo_corpus_pairs_each_prompt_with_a_fake_of_its_size():
    table = read({"format": "manifest", "path": str(DEMO / "manifest.csv")})
    table = table.with_columns(size=pl.Series([Path(path).stat().st_size for path in table["path"]]))
    assert table.select("group", "size").n_unique() == len(table.filter(label="fake")) == 240
    assert table["size"].sum() < 15e6


def test_testing_only_never_takes_a_manifests_own_training_rows(manifest):
    text = "path,label,split\na.wav,real,train\nb.wav,real,dev\nc.wav,fake,eval\n"
    assert manifest(text, split="test")["id"].to_list() == ["c.wav"]


@pytest.mark.parametrize(
    ("track", "fields", "breakdown"),
    [("DF", "{} vcc - {} notrim eval - - - - -", "by_codec"), ("PA", "{} M3 d4 r1 m1 s4 c4 {} notrim eval", "by_room")],
)
def test_asvspoof_2021_in_its_parts(tmp_path, track, fields, breakdown):
    name, keys = f"ASVspoof2021_{track}_eval", tmp_path / "keys" / track / "CM" / "trial_metadata.txt"
    paths = [tmp_path / f"{name}_part0{n}" / name / "flac" / f"E_{n}.flac" for n in range(4)]
    for path in (keys, *paths):
        corpora.touch(path)
    keys.write_text("".join(f"S E_{n} {fields.format('xy'[n // 2], ['bonafide', 'spoof'][n % 2])}\n" for n in range(4)))
    table = read({"format": "asvspoof2021", "root": str(tmp_path)})
    assert table.select("path", breakdown).rows() == list(zip(map(str, paths), "xxyy", strict=True))


def test_asvspoof_5_with_its_protocols_in_their_folder(tmp_path):
    settings = corpora.asvspoof5(tmp_path)
    before = read(settings)
    (tmp_path / "ASVspoof5_protocols").mkdir()
    for protocol in list(tmp_path.glob("*.tsv")):
        protocol.rename(tmp_path / "ASVspoof5_protocols" / protocol.name)
    assert read(settings).equals(before)
