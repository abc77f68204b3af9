"""Finding a pretrained model's files, and refusing those that would load as another model."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import huggingface_hub.constants
import pytest
import safetensors.torch
import torch
import transformers
from huggingface_hub._tree_cache import TreeCacheEntry, write_tree_cache

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors.huggingface_files import classifier_sample_rate
from spoofgauge.models.networks.foundation import describe_backbone
from spoofgauge.storage.weights import Weights
from tests.support.models import small_model


@pytest.fixture
def classifier(tmp_path):
    small_model("classifier", tmp_path / "model", id2label={0: "spoof", 1: "bonafide"})
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def snapshot(tmp_path, monkeypatch, classifier):
    """The classifier, as `lab/model` in the hub's cache."""
    repository = tmp_path / "hub" / "models--lab--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return shutil.copytree(classifier, repository / "snapshots" / ("a" * 40))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"auto_map": {"AutoModelForAudioClassification": "mine.Model"}}, "code of its own"),
        ("preprocessor_config.json", {"auto_map": {"AutoFeatureExtractor": "mine.Extractor"}}, "code of its own"),
        ("config.json", {"architectures": ["MaxPoolingClassifier"]}, "saved from MaxPoolingClassifier"),
    ],
)
def test_a_classifier_of_another_class_is_refused(classifier, file, change, message):
    (classifier / file).write_text(json.dumps(json.loads((classifier / file).read_text()) | change))
    with pytest.raises(SpoofgaugeError, match=f"{message}.*`python` detector"):
        load_detector(huggingface=classifier)


def test_a_classifier_with_extra_tensors_is_refused(classifier):
    tensors = safetensors.torch.load_file(classifier / "model.safetensors") | {"attention.weight": torch.ones(3)}
    safetensors.torch.save_file(tensors, classifier / "model.safetensors")
    with pytest.raises(SpoofgaugeError, match=r"would ignore \(attention.weight\)"):
        load_detector(huggingface=classifier)


@pytest.mark.parametrize("stale_file_beside", [False, True])
def test_an_extractor_within_a_processor_is_read_as_the_library_reads_it(classifier, stale_file_beside):
    nested = transformers.Wav2Vec2FeatureExtractor(do_normalize=False, sampling_rate=8000).to_dict()
    (classifier / "processor_config.json").write_text(json.dumps({"feature_extractor": nested}))
    if not stale_file_beside:
        (classifier / "preprocessor_config.json").unlink()
    theirs = transformers.AutoFeatureExtractor.from_pretrained(classifier)
    assert describe_backbone("wav2vec2", classifier, 64_000, False)["standardise"] is theirs.do_normalize is False
    assert classifier_sample_rate(str(classifier)) == theirs.sampling_rate == 8000
    assert classifier / "processor_config.json" in Weights(str(classifier)).files(classifier)


def test_a_cache_that_never_asked_for_the_extractor_is_not_complete(snapshot):
    assert Weights("lab/model").find() == snapshot
    (snapshot / "preprocessor_config.json").unlink()
    assert Weights("lab/model").find() is Weights("lab/model", ("config.json",)).find() is None


@pytest.mark.parametrize(("offered", "complete"), [("processor_config.json", False), ("README.md", True)])
def test_a_cache_is_held_against_the_repositorys_listing(snapshot, offered, complete):
    listing = {name: TreeCacheEntry(size=1, blob_id="b" * 40) for name in ("config.json", offered)}
    write_tree_cache(str(snapshot.parents[1]), snapshot.name, listing)
    assert Weights("lab/model").find() == (snapshot if complete else None)


def test_a_cache_that_lacks_a_shard_or_their_index_is_not_complete(snapshot, classifier):
    (snapshot / "model.safetensors").unlink()
    transformers.AutoModelForAudioClassification.from_pretrained(classifier).save_pretrained(
        snapshot, max_shard_size="40KB"
    )
    parts = sorted(snapshot.glob("model*"))
    assert len(parts) > 2 and Weights("lab/model").files(snapshot)[2:] == parts
    for part in parts:
        aside = part.rename(snapshot / "aside")
        assert Weights("lab/model").find() is None
        aside.rename(part)


def test_a_home_that_cannot_be_written_gives_a_plain_error(tmp_path):
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        archive.writestr("a.bin", "weights")
    (tmp_path / "home").touch()  # even root can make no folder in a file
    environment = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/release.zip"
        code = f"from spoofgauge.storage.weights import Weights; Weights({url!r}, ('a.bin',)).fetch()"
        result = subprocess.run(
            [sys.executable, "-c", code],
            env=environment | {"HOME": str(tmp_path / "home")},
            capture_output=True,
            text=True,
        )
        server.shutdown()
    assert "SpoofgaugeError: cannot store" in result.stderr and "Set XDG_CACHE_HOME" in result.stderr
