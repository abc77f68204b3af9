"""Tables and folders in the shapes that users bring."""

import hashlib
import io
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow
import pyarrow.parquet
import pytest
import soundfile
from ruamel.yaml import YAML

from spoofgauge import SpoofgaugeError
from spoofgauge.corpora import corpus_settings, read_corpus
from spoofgauge.corpora.inspection import inspect_clip, load_clip, stamp_of
from spoofgauge.storage import embedded
from tests.support.corpora import touch
from tests.support.signals import noise

DOCS = Path(__file__).parents[1] / "docs" / "your-corpus.md"


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*names, **tables):
        for name in [*names, *tables]:
            touch(Path(name))
        for name, text in tables.items():
            Path(name).write_text(text)

    return write


def read(**settings):
    return read_corpus(corpus_settings({"format": "manifest" if "path" in settings else "folders"} | settings), 0).clips


def rows(clips, *columns):
    return sorted(clips.select(columns).rows())


@pytest.mark.parametrize("heading", ["subset", "fold", "Proportion"])
def test_a_split_is_found_under_any_heading(make, heading):
    make(t=f"path,label,{heading}\na.wav,real,Train\nb.wav,fake,valid\nc.wav,fake,test-other\n")
    assert rows(read(path="t", split="test"), "id") == [("c.wav",)]
    assert len(read(path="t", split="test", columns={"split": None})) == 3


def test_a_train_may_be_a_noise(make):
    make(t="path,label,noise\na.wav,real,train\nb.wav,fake,car\n")
    assert len(read(path="t", split="test")) == 2


def test_columns_by_heading_and_position(make):
    make(t="Our list\nclip;Truth;L1\na.wav;no;Thai\nb.wav;yes;Czech\n")
    clips = read(path="t", columns={"path": 0, "label": "truth", "accent": "L1"}, genuine_label="no")
    assert rows(clips, "id", "label", "by_accent") == [("a.wav", "genuine", "Thai"), ("b.wav", "fake", "Czech")]


def test_only_columns_of_a_few_kinds_become_breakdowns(make):
    lines = (f"{n}.wav,fake,{'ab'[n % 2]},{n % 2}.5,word {n},same,/home/{n % 2},{n % 2}" for n in range(8))
    make(t="\n".join(["path,label,Codec Name,seconds,text,set,origin,site", *lines]))
    assert read(path="t", columns={"site": None}).columns[7:] == ["by_codec_name"]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("a.wav genuine\nb.wav fake\n", {}),
        ("a genuine\nb fake\n", {}),
        ("real,$ROOT/wav/a.wav\nfake,$ROOT/wav/b.wav\n", {}),
        ('{"key": "a", "lab": "real", "wav": "wav/a.wav"}\n{"key": "b", "lab": "spoof", "wav": "wav/b.wav"}', {}),
        ("file,is_fake\na.wav,False\nb.wav,True\n", {"columns": {"label": "is_fake"}, "genuine_label": False}),
    ],
)
def test_lists_find_their_audio(make, text, settings):
    make("wav/a.wav", "wav/b.wav", t=text)
    found = [(Path(path), label) for path, label in rows(read(path="t", **settings), "path", "label")]
    assert found == [(Path("wav/a.wav"), "genuine"), (Path("wav/b.wav"), "fake")]


def test_many_tables_of_one_class_with_paths_from_above(make):
    make(
        "fake/en/x/0.wav",
        "fake/de/y/0.wav",
        **{f"fake/{folder}/meta.csv": f"path|text\n./fake/{folder}/0.wav|Hi\n" for folder in ("en/x", "de/y")},
    )
    clips = read(path="fake/*/*/meta.csv", label="fake")
    assert rows(clips, "id", "label") == [("fake/de/y/0.wav", "fake"), ("fake/en/x/0.wav", "fake")]
    assert all(map(stamp_of, clips["path"]))


def test_a_kaldi_folder(make):
    make(utt2lab="b spoof\na bonafide\n", utt2spk="a Ann\nb b\n", **{"wav.scp": "a /my audio/a.wav\nb\t/b.wav\n"})
    assert rows(read(path="wav.scp"), "id", "path", "label", "speaker") == [
        ("a", "/my audio/a.wav", "genuine", "Ann"),
        ("b", "/b.wav", "fake", ""),
    ]
    make(**{"wav.scp": "a a.wav\nb sox b.sph -t wav - |\n"})
    with pytest.raises(SpoofgaugeError, match=r"line 2: .* is a command"):
        read(path="wav.scp")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("path,label,a,b\nx.wav,real,train,test\n", {}, "split in column 2 or 3"),
        ("path,label,part\nx.wav,real,train\ny.wav,fake,other\n", {}, "line 3: the split 'other'"),
        ("path,label,is_train\nx.wav,real,1\ny.wav,fake,0\n", {}, "line 2: the split '1'"),
        ("path,label\nx.wav,real\n", {"label": "fake"}, "line 2: .*against the setting"),
        ("path,label\nx.wav,real\n", {"columns": {"label": "truth"}}, "no column 'truth'.*1: label"),
        ("path,label\nx.wav,real\n", {"columns": {"spilt": 1}}, "Did you mean 'split'"),
        ("path,prediction\nx.wav,real\n", {}, "no column of labels"),
        ("a.wav real\n", {}, "may mean any of"),
    ],
)
def test_unclear_tables_are_refused(make, text, settings, message):
    make("wav/a.wav", "audio/a.wav", t=text)
    with pytest.raises(SpoofgaugeError, match=message):
        read(path="t", **settings)


def wav_bytes(seed):
    soundfile.write(buffer := io.BytesIO(), noise(800, seed), 16_000, "FLOAT", format="WAV")
    return buffer.getvalue()


@pytest.mark.parametrize("largest_bytes", [0, 10**9])
def test_audio_inside_parquet_files(make, monkeypatch, largest_bytes):
    monkeypatch.setattr(embedded, "LARGEST_REREAD_BYTES", largest_bytes)
    features = {"label": {"names": ["spoof", "bonafide"], "_type": "ClassLabel"}}
    contents = {}
    for name, seeds in {"train-0": range(5), "test-0": range(5, 10), "test-1": range(10, 15)}.items():
        audio = [{"bytes": contents.setdefault(seed, wav_bytes(seed)), "path": None} for seed in seeds]
        table = pyarrow.table({"audio": audio, "label": [seed % 2 for seed in seeds]})
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
        make(f"set/data/{name}.parquet")
        pyarrow.parquet.write_table(table, f"set/data/{name}.parquet", row_group_size=2)
    clips = read(path="set", split="test").sort("id")
    assert clips["group"].n_unique() == len(clips) == 10
    for seed, (path, label) in reversed(list(enumerate(clips.select("path", "label").rows(), 5))):
        assert np.array_equal(load_clip(path, 16_000, None), noise(800, seed))
        assert inspect_clip(path, None) == (hashlib.sha256(contents[seed]).hexdigest(), 800, "")
        assert label == ["fake", "genuine"][seed % 2]


def test_a_replaced_parquet_file_is_read_anew(make):
    for seed in (0, 1):
        pl.DataFrame(
            {"image": [b"PNG"], "audio": [wav_bytes(seed)], "label": "real", "vector": [[0.5] * 9]}
        ).write_parquet("train.parquet")
        (path,) = read(path="train.parquet", split="test")["path"]
        assert np.array_equal(load_clip(path, 16_000, None), noise(800, seed))


@pytest.mark.parametrize("form", ["set/{split}/{label}/1.wav", "{label}/{split}/1.wav", "{split}/0_{label}s/1.wav"])
def test_folders_that_mark_a_split(make, form):
    make(*(form.format(split=s, label=c) for s in ("training", "dev", "testing") for c in ("real", "fake")))
    expected = [(split, label, "") for split in ("test", "train", "validation") for label in ("fake", "genuine")]
    assert rows(read(root="."), "split", "label", "generator") == expected


def test_a_language_is_no_generator(make):
    make("a/real/1.wav", "a/fake/en/x/1.wav", "a/fake/zh-cn/y/1.wav", "b/real/1.wav", "b/fake/vc/ann/1.wav")
    assert rows(read(root="a"), "generator", "by_language") == [("", ""), ("x", "en"), ("y", "zh-cn")]
    assert set(read(root="b")["generator"]) == {"", "vc"}


def test_patterns(make):
    make("in (1)/a_orig.wav", "in (1)/deep/er/b_orig.wav", "in (1)/a.wav", "tts/x/us/a.wav")
    settings = {"format": "folders", "root": ".", "genuine": "in (1)/**/*_orig.wav", "fake": "tts/{generator}/{accent}"}
    corpus = read_corpus(corpus_settings(settings), 0)
    assert rows(corpus.clips, "label", "generator", "by_accent") == [("fake", "x", "us")] + [("genuine", "", "")] * 2
    assert "Passed over audio files that match no pattern: 1." in corpus.notes
    with pytest.raises(SpoofgaugeError, match="match `tss`"):
        read(root=".", fake="tss")


def test_a_folder_of_both_classes_is_refused(make):
    make("deepfake/real/a.wav", "deepfake/fake/a.wav")
    with pytest.raises(SpoofgaugeError, match="name both classes: deepfake/real"):
        read(root=".")


@pytest.mark.parametrize(
    "forms",
    [
        ["real/call{}/agent.wav", "real/call{}/caller.wav", "fake/call{}/agent.wav"],
        ["real/call{}/audio/caller.wav", "fake/call{}/audio/agent.wav"],
    ],
)
def test_calls_are_grouped_by_their_folder(make, forms):
    names = [form.format(number) for form in forms for number in range(10)]
    make(*names, t="".join(f"{name},{name[:4]}\n" for name in names))
    for clips in (read(root="."), read(path="t")):
        assert rows(clips, "id", "group", "generator") == sorted((name, name.split("/")[1], "") for name in names)


def test_a_sentence_that_several_speakers_read_stays_one_group(make):
    make(*(f"{top}/s{speaker}/{n}.wav" for top in ("real", "fake/x") for speaker in range(8) for n in range(10)))
    assert set(read(root=".")["group"]) == set(map(str, range(10)))


# For each corpus in the docs: its genuine test clip, its fake one, that one's generator, and its other files.
MINIATURES = {
    "mlaad": ("M-AILABS/de_DE/by_book/wavs/a.wav", "MLAAD/fake/de/bark/a.wav", "bark", {}),
    "fake_or_real": (
        *("for-norm/testing/real/file1.wav", "for-norm/testing/fake/file1.wav", ""),
        {f"for-norm/{part}/real/file1.wav": "" for part in ("training", "validation")},
    ),
    "spoofceleb": (
        *("spoofceleb/flac/evaluation/a00/s/a.flac", "spoofceleb/flac/evaluation/a15/s/a.flac", "a15"),
        {"spoofceleb/metadata/evaluation.csv": "file,speaker,attack\na00/s/a.flac,s,a00\na15/s/a.flac,s,a15\n"},
    ),
    "deepfake_eval_2024": (
        *("Deepfake-Eval-2024/audio-data/a.mp3", "Deepfake-Eval-2024/audio-data/b.dat", ""),
        {
            "Deepfake-Eval-2024/audio-metadata-publish.csv": "Filename,Date,Ground Truth,Finetuning Set\n"
            "a.mp3,2024-01-02,Real,Test\nb.dat,2024-03-04,Fake,Test\nc.mp3,2024-05-06,Fake,Train\n"
        },
    ),
    "codecfake": (
        *("Codecfake/C1/a.wav", "Codecfake/C1/F01_a.wav", "1"),
        {"Codecfake/label/C1.txt": "a.wav real 0\nF01_a.wav fake 1\n"},
    ),
    "cvoicefake": ("CVoiceFake/it/Bonafide/a.mp3", "CVoiceFake/it/world_generated/a_Gen.mp3", "world", {}),
    "add": (
        *("ADD2023/testR1/wav/a.wav", "ADD2023/testR1/wav/b.wav", ""),
        {"ADD2023/testR1/label.txt": "a.wav genuine\nb.wav fake\n"},
    ),
    "dfadd": (
        *("DFADD/DATASET_VCTK_BONAFIDE/test/a.wav", "DFADD/DATASET_GradTTS/test/a.flac", "GradTTS"),
        {"DFADD/DATASET_GradTTS/train/b.flac": "", "DFADD/DATASET_GradTTS/valid/c.flac": ""},
    ),
}


@pytest.mark.parametrize("name", MINIATURES)
def test_the_settings_in_the_docs(make, name):
    block = re.search(r"(?s)## Other public corpora.*?```yaml\n(.*?)```", DOCS.read_text())[1]
    genuine, fake, generator, others = MINIATURES[name]
    make(f"corpora/{genuine}", f"corpora/{fake}", **{f"corpora/{file}": text for file, text in others.items()})
    tested = read(**YAML(typ="safe").load(block)["corpora"][name]).filter(split="test").sort("label")
    assert tested["path"].to_list() == [f"corpora/{fake}", f"corpora/{genuine}"]
    assert (tested["label"].to_list(), tested["generator"][0]) == (["fake", "genuine"], generator)
