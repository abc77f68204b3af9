"""One pooled head on any of the five pretrained backbones."""

from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers
from torch import Tensor, nn

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.networks import backbone_front_ends as front_ends
from spoofgauge.models.networks.base import Network
from spoofgauge.storage.tensors import load_pretrained
from spoofgauge.storage.weights import extractor_settings, read_config

WHISPER_SAMPLES_PER_FRAME = 320
UNUSED_TENSOR = "masked_spec_embed"  # only for masking during training, which is switched off


@dataclass(frozen=True)
class Backbone:
    model: str  # the class that a published folder loads as
    config: str
    part: str = ""  # the submodule that hears audio, if not the whole


BACKBONES = {
    "wav2vec2": Backbone("Wav2Vec2Model", "Wav2Vec2Config"),
    "hubert": Backbone("HubertModel", "HubertConfig"),
    "wav2vec2_bert": Backbone("Wav2Vec2BertModel", "Wav2Vec2BertConfig"),
    "whisper": Backbone("WhisperModel", "WhisperConfig", "encoder"),
    "clap": Backbone("ClapModel", "ClapAudioConfig", "audio_model"),
}


def describe_backbone(architecture: str, folder: Path, window_samples: int, authors_input: bool) -> dict[str, Any]:
    """All that is needed, besides the tensors, to build the network again."""
    config = read_config(folder / "config.json")
    if config.get("model_type", "").replace("-", "_") != architecture:
        raise SpoofgaugeError(
            f"{folder} holds a '{config.get('model_type')}' model, not {architecture}. "
            "Change the backbone or the architecture."
        )
    if architecture == "whisper" and not authors_input:
        config["max_source_positions"] = -(-window_samples // WHISPER_SAMPLES_PER_FRAME)
    return {
        "config": config.get("audio_config", config),
        "standardise": extractor_settings(folder).get("do_normalize", True),
        "authors_input": authors_input,
    }


class Foundation(Network):
    """Built with placeholder weights: follow with `load_backbone` or a checkpoint."""

    block_names = r".*\.(conv_)?layers\.\d+"

    def __init__(self, architecture: str, config: dict[str, Any], standardise: bool, authors_input: bool) -> None:
        super().__init__()
        self.architecture = architecture
        config_class = getattr(transformers, BACKBONES[architecture].config)
        # Only the model's own dimensions: other keys of a stranger's file could name code for the library to fetch.
        known = config_class().to_dict().keys() - {"dtype", "architectures", "model_type"}
        settings = {name: value for name, value in config.items() if name in known and not name.startswith("_")}
        built = config_class(**settings | {"mask_time_prob": 0.0, "mask_feature_prob": 0.0})
        if architecture == "whisper":
            from transformers.models.whisper.modeling_whisper import WhisperEncoder

            self.backbone = WhisperEncoder._from_config(built)
            samples = built.max_source_positions * WHISPER_SAMPLES_PER_FRAME
            self.front_end = front_ends.WhisperMel(built.num_mel_bins, samples)
        elif architecture == "clap":
            self.backbone = transformers.ClapAudioModel._from_config(built)
            self.front_end = front_ends.ClapMel(built.num_mel_bins, resample=not authors_input)
        else:
            self.backbone = getattr(transformers, BACKBONES[architecture].model)._from_config(built)
            waveform = front_ends.Standardise() if standardise else nn.Identity()
            self.front_end = front_ends.KaldiMelPairs() if architecture == "wav2vec2_bert" else waveform
        width = built.hidden_size
        head: OrderedDict[str, nn.Module] = OrderedDict(
            before=nn.Dropout(0.1),
            dense=nn.Linear(width, width),
            tanh=nn.Tanh(),
            between=nn.Dropout(0.1),
            out_proj=nn.Linear(width, 2),
        )
        self.classifier = nn.Sequential(head)

    def load_backbone(self, folder: Path) -> None:
        entry = BACKBONES[self.architecture]
        model = load_pretrained(getattr(transformers, entry.model), folder, unused=(UNUSED_TENSOR,))
        tensors = model.get_submodule(entry.part).state_dict()
        tensors.pop(UNUSED_TENSOR, None)
        if self.architecture == "whisper":
            frames = self.backbone.config.max_source_positions
            tensors["embed_positions.weight"] = tensors["embed_positions.weight"][:frames]
        self.backbone.load_state_dict(tensors)

    def encode(self, features: Tensor) -> Tensor:
        outputs = self.backbone(features)
        return outputs.pooler_output[:, None] if self.architecture == "clap" else outputs.last_hidden_state

    def decide(self, encoded: Tensor) -> Tensor:
        return self.classifier(encoded.mean(dim=1))


def from_authors_layout(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The authors name the backbone after its family, and not always the right one."""
    renamed = {}
    for name, tensor in tensors.items():
        prefix, _, rest = name.partition(".")
        if prefix in ("wav2vec2", "hubert", "wav2vec2bert", "whisper", "clap"):
            name = f"backbone.{rest}"
        name = name.replace(".weight_g", ".parametrizations.weight.original0")
        renamed[name.replace(".weight_v", ".parametrizations.weight.original1")] = tensor
    renamed.pop(f"backbone.{UNUSED_TENSOR}", None)
    return renamed
