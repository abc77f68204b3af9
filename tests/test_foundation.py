"""Detectors on `transformers` backbones, against the library's own feature extractors and models."""

import numpy as np
import pytest
import soxr
import torch
import transformers

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.models.networks import backbone_front_ends as ours
from spoofgauge.models.networks.base import log_odds
from tests.support.models import needs_model, small_model
from tests.support.signals import noise

EXTRACTORS = {
    "wav2vec2": transformers.Wav2Vec2FeatureExtractor,
    "hubert": transformers.Wav2Vec2FeatureExtractor,
    "wav2vec2_bert": transformers.SeamlessM4TFeatureExtractor,
    "whisper": transformers.WhisperFeatureExtractor,
    "clap": lambda: transformers.ClapFeatureExtractor(truncation="rand_trunc", frequency_min=50),
}


@pytest.fixture
def window(speech):
    return np.resize(speech, 64_000)


def their_features(architecture, audio, **options):
    extractor = EXTRACTORS[architecture]()
    features = extractor(audio, sampling_rate=extractor.sampling_rate, return_tensors="pt", **options)
    return features[extractor.model_input_names[0]].float()


@pytest.mark.parametrize(
    ("architecture", "front_end", "options", "tolerance"),
    [
        ("wav2vec2", ours.Standardise(), {}, 1e-5),
        ("wav2vec2_bert", ours.KaldiMelPairs(), {}, 2e-3),
        ("whisper", ours.WhisperMel(80, 480_000), {}, 1e-4),
        ("whisper", ours.WhisperMel(80, 64_000), {"max_length": 64_000}, 1e-4),
        ("clap", ours.ClapMel(64, resample=False), {}, 0.02),
    ],
)
def test_front_ends_equal_the_feature_extractors(window, architecture, front_end, options, tolerance):
    features = front_end(torch.from_numpy(np.stack([5 * noise(64_000), window])))[1:]
    torch.testing.assert_close(features, their_features(architecture, window, **options), atol=tolerance, rtol=0)


def test_clap_hears_audio_that_really_is_at_48_khz(window):
    features = ours.ClapMel(64, resample=True)(torch.from_numpy(window)[None])
    expected = their_features("clap", soxr.resample(window, 16_000, 48_000))
    assert (features - expected)[..., :50].abs().mean() < 0.05  # the bands below 7 kHz, in dB


@pytest.mark.parametrize(
    ("architecture", "part", "prefix"),
    [
        ("wav2vec2", "wav2vec2", "wav2vec2"),
        ("hubert", "hubert", "wav2vec2"),
        ("hubert", "hubert", "hubert"),
        ("wav2vec2_bert", "", "wav2vec2bert"),
        ("whisper", "model.encoder", "whisper"),
        ("clap", "audio_model", "clap"),
    ],
)
def test_the_authors_checkpoints_load_with_their_input_handling(tmp_path, window, architecture, part, prefix):
    backbone = small_model(architecture, tmp_path).get_submodule(part)
    dense, out_proj = (torch.nn.Linear(backbone.config.hidden_size, n) for n in (backbone.config.hidden_size, 2))
    layout = torch.nn.ModuleDict(
        {prefix: backbone, "classifier": torch.nn.ModuleDict({"dense": dense, "out_proj": out_proj})}
    )
    old_names = {"parametrizations.weight.original0": "weight_g", "parametrizations.weight.original1": "weight_v"}
    tensors = layout.state_dict()
    for new, old in old_names.items() if prefix == "hubert" else ():
        tensors = {name.replace(new, old): tensor for name, tensor in tensors.items()}
    torch.save(tensors, tmp_path / "authors.pth")
    outputs = backbone(their_features(architecture, window))
    pooled = outputs.pooler_output if architecture == "clap" else outputs.last_hidden_state.mean(dim=1)
    detector = load_detector(architecture, checkpoint=tmp_path / "authors.pth", backbone=tmp_path)
    assert detector.score([window]) == pytest.approx(log_odds(out_proj(dense(pooled).tanh())).tolist(), abs=1e-4)


def check_round_trip(settings, folder, window):
    network, info = checkpoints.untrained(settings)
    checkpoints.save(folder / "ours.safetensors", network, info)
    with torch.no_grad():
        expected = log_odds(network.eval()(torch.from_numpy(window)[None])).item()
    detector = load_detector(settings.architecture, checkpoint=folder / "ours.safetensors")
    assert detector.score([9 * noise(64_000), window])[1] == pytest.approx(expected, abs=1e-4)
    return network


@pytest.mark.parametrize("architecture", EXTRACTORS)
def test_our_checkpoints_stand_alone(tmp_path, window, architecture):
    published = small_model(architecture, tmp_path / "backbone")
    network = check_round_trip(
        ArchitectureSettings(architecture=architecture, backbone=str(tmp_path / "backbone")), tmp_path, window
    )
    *_, last = network.backbone.state_dict().items()
    assert any(
        name.endswith(last[0]) and torch.equal(tensor, last[1]) for name, tensor in published.state_dict().items()
    )


@pytest.mark.parametrize(
    ("architecture", "backbone"),
    [
        ("whisper", "openai/whisper-tiny"),
        pytest.param("wav2vec2", "facebook/wav2vec2-base-960h", marks=pytest.mark.slow),
        pytest.param("wav2vec2_bert", "facebook/w2v-bert-2.0", marks=pytest.mark.slow),
    ],
)
def test_real_backbones_encode_as_the_library_does(tmp_path, window, architecture, backbone):
    needs_model(backbone)
    network = check_round_trip(
        ArchitectureSettings(architecture=architecture, backbone=backbone, authors_input=True), tmp_path, window
    )
    model = transformers.AutoModel.from_pretrained(backbone).eval()
    features = transformers.AutoFeatureExtractor.from_pretrained(backbone)(
        window, sampling_rate=16_000, return_tensors="pt"
    )
    with torch.no_grad():
        expected = (model.encoder if architecture == "whisper" else model)(**features).last_hidden_state
        encoded = network.encode(network.front_end(torch.from_numpy(window)[None]))
    torch.testing.assert_close(encoded.mean(dim=1), expected.mean(dim=1), atol=2e-3, rtol=0)


def test_whisper_runs_on_200_frames(tmp_path):
    small_model("whisper", tmp_path)
    network, _ = checkpoints.untrained(ArchitectureSettings(architecture="whisper", backbone=str(tmp_path)))
    assert network.encode(network.front_end(torch.zeros(1, 64_000))).shape[1] == 200


def test_a_backbone_of_another_kind_is_refused(tmp_path):
    small_model("hubert", tmp_path)
    with pytest.raises(SpoofgaugeError, match="holds a 'hubert' model, not whisper"):
        checkpoints.untrained(ArchitectureSettings(architecture="whisper", backbone=str(tmp_path)))
