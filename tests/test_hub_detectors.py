"""Models on the hub: their revisions, their cards and their own code."""

import json
import os

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors.loading import settings_for
from spoofgauge.detectors.overlap import overlap_notes
from spoofgauge.errors import DetectorAbsent
from tests.support.hub import local_hub
from tests.support.models import small_model
from tests.support.signals import noise

OLD, NEW = "1" * 40, "2" * 40
OWN_CODE = """import os, torch, transformers
open(os.environ["MARKER"], "w").write(str(os.getpid()))

class Config(transformers.PretrainedConfig):
    model_type = "own"

class Model(transformers.PreTrainedModel):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        self.head = torch.nn.Linear(1, 2, bias=False)
        self.post_init()

    def forward(self, input_values):
        return {"logits": self.head(input_values.mean(dim=1, keepdim=True))}

class Doubling(transformers.Pipeline):
    _load_tokenizer = _load_feature_extractor = _load_processor = _load_image_processor = False

    def _sanitize_parameters(self):
        return {}, {}, {}

    def preprocess(self, audio):
        return {"input_values": 2 * torch.from_numpy(audio)[None]}

    def _forward(self, inputs):
        return self.model(**inputs)

    def postprocess(self, outputs):
        return {"logits": outputs["logits"].tolist()}
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setenv("MARKER", str(tmp_path / "ran"))
    with local_hub(monkeypatch, tmp_path / "cache") as repositories:
        yield repositories


def with_own_code(folder, **changes):
    folder.mkdir()
    (folder / "own.py").write_text(OWN_CODE)
    config = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"},
        "id2label": {0: "bonafide", 1: "spoof"},
    }
    (folder / "config.json").write_text(json.dumps(config | changes))
    safetensors.torch.save_file({"head.weight": torch.tensor([[3.0], [1.0]])}, folder / "model.safetensors")
    return folder


def test_a_revision_is_used_and_recorded(hub, tmp_path):
    for commit, labels in [(OLD, ["real", "fake"]), (NEW, ["fake", "real"])]:
        small_model("classifier", tmp_path / commit, id2label=dict(enumerate(labels)))
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / commit)
    (tmp_path / NEW / "README.md").write_text("---\ndatasets:\n- someone/ASVspoof_2019_LA\n---\n")
    hub["lab/model"] = {OLD: tmp_path / OLD, NEW: tmp_path / NEW}
    latest, pinned = settings_for("lab/model", {}), settings_for("lab/model", {"revision": OLD})
    [score] = latest.open().score([noise(9000)])
    assert pinned.open().score([noise(9000)]) == pytest.approx([-score]) and score != 0
    assert [latest.origin(), pinned.origin()] == [f"huggingface.co/lab/model@{commit}" for commit in (NEW, OLD)]
    assert latest.inputs()[0].name != pinned.inputs()[0].name
    assert "trained on someone/ASVspoof_2019_LA" in overlap_notes(latest, "asvspoof2019", False)[0]
    assert overlap_notes(pinned, "asvspoof2019", False) == []
    with pytest.raises(DetectorAbsent):
        load_detector("lab/model", revision="3" * 40)


def test_a_models_code_is_not_run_unless_trusted_at_a_commit(hub, tmp_path):
    folder = with_own_code(tmp_path / "model")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    hub["lab/model"] = {OLD: folder}
    with pytest.raises(SpoofgaugeError, match=r"code of its own.*trust_remote_code"):
        load_detector("lab/model", revision=OLD)
    for revision in (None, "main"):
        with pytest.raises(SpoofgaugeError, match="only at a fixed commit"):
            load_detector("lab/model", revision=revision, trust_remote_code=True)
    assert not (tmp_path / "ran").exists()
    # What the first attempt left in the cache is not the whole of it.
    files = settings_for("lab/model", {"revision": OLD, "trust_remote_code": True}).inputs()[0].obtain()
    assert "own.py" in [file.name for file in files]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "expected"), [({}, 0.5), ({"custom_pipelines": {"spoofing": {"impl": "own.Doubling"}}}, 1)]
)
def test_trusted_code_scores_in_a_process_of_its_own(hub, tmp_path, changes, expected):
    hub["lab/model"] = {OLD: with_own_code(tmp_path / "model", **changes)}
    with load_detector("lab/model", revision=OLD, trust_remote_code=True) as detector:
        assert detector.score([np.full(100, 0.25), np.full(100, -0.25)]) == pytest.approx([expected, -expected])
    assert int((tmp_path / "ran").read_text()) != os.getpid()


@pytest.mark.slow
def test_code_from_another_repository_is_refused(hub, tmp_path):
    folder = with_own_code(tmp_path / "model", auto_map={"AutoModel": "lab/other--own.Model"})
    with pytest.raises(SpoofgaugeError, match="another repository"):
        load_detector(folder, trust_remote_code=True)


def test_a_non_commercial_licence_is_shown_before_the_download(hub, tmp_path, capsys):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "model.safetensors").write_bytes(b"weights")
    settings = settings_for("antideepfake_mms_1b", {})
    with pytest.raises(DetectorAbsent):
        settings.open()
    assert "non-commercial" in capsys.readouterr().err
    for name in ("mms-1b", "wav2vec-small"):
        hub[f"nii-yamagishilab/{name}-anti-deepfake"] = {OLD: tmp_path / "model"}
    assert settings.inputs()[0].obtain()[0].read_bytes() == b"weights"
    assert settings.origin().endswith(f"mms-1b-anti-deepfake@{OLD}")
    with pytest.raises(SpoofgaugeError, match="does not have the checksum"):
        load_detector("antideepfake_wav2vec_small")


def test_a_folder_stands_in_for_the_hub(hub, tmp_path):
    (folder := tmp_path / "weights" / "mms-1b-anti-deepfake").mkdir(parents=True)
    (folder / "model.safetensors").touch()
    assert settings_for("antideepfake_mms_1b", {}).inputs()[0].obtain() == [folder / "model.safetensors"]
