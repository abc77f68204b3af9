"""Published detectors on a fine-tuned wav2vec 2.0 backbone, whose makers built them with fairseq."""

from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import layer_norm, max_pool2d, selu
from transformers.initialization import no_init_weights

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.networks.aasist import Aasist
from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.fairseq_layout import from_fairseq
from spoofgauge.models.networks.residual import ResidualBlock
from spoofgauge.storage.tensors import load_strictly


class SelfSupervised(Network):
    prefix: ClassVar[str] = "ssl_model.model."  # of the backbone's tensors in the makers' files

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.front_end = nn.Identity()
        with no_init_weights():  # drawing them takes longer than loading the ones that replace them
            self.backbone = transformers.Wav2Vec2Model._from_config(config)

    @classmethod
    def from_makers(cls, tensors: dict[str, Tensor], origin: Path) -> Self:
        """The file holds the whole backbone, and its tensors give the backbone's size."""
        stored = {
            name.removeprefix(cls.prefix): value for name, value in tensors.items() if name.startswith(cls.prefix)
        }
        head = {name: value for name, value in tensors.items() if not name.startswith(cls.prefix)}
        try:
            config, backbone = from_fairseq(stored)
        except KeyError as error:
            raise SpoofgaugeError(
                f"{origin} does not hold the tensors of {cls.__name__} (missing: {cls.prefix}{error.args[0]}). "
                "Check the detector's name and the file."
            ) from None
        network = cls(transformers.Wav2Vec2Config(**config))
        whole = head | {f"backbone.{name}": value for name, value in backbone.items()}
        load_strictly(network, whole, origin, cls.__name__)
        return network.eval()

    def encode(self, features: Tensor) -> Tensor:
        return self.backbone(features).last_hidden_state


class AntiDeepfake(SelfSupervised):
    """Ge et al., 2025."""

    prefix = "m_ssl.model."

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.front_end = _Standardise()
        self.proj_fc = nn.Linear(config.hidden_size, 2)

    def decide(self, encoded: Tensor) -> Tensor:
        return self.proj_fc(encoded.mean(dim=1))


class XlsrSls(SelfSupervised):
    """Zhang et al., 2024: a gated sum of every layer's output."""

    POOLED_FRAMES = 67

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.fc0, self.first_bn = nn.Linear(config.hidden_size, 1), nn.BatchNorm2d(1)
        self.fc1, self.fc3 = nn.Linear(self.POOLED_FRAMES * (config.hidden_size // 3), 1024), nn.Linear(1024, 2)

    def encode(self, features: Tensor) -> Tensor:
        # As the layers give them: the encoder's final norm is applied to none.
        layers = self.backbone(features, output_hidden_states=True).hidden_states[1:]
        return reduce(torch.add, (self.fc0(layer.mean(dim=1, keepdim=True)).sigmoid() * layer for layer in layers))

    def decide(self, encoded: Tensor) -> Tensor:
        image = max_pool2d(selu(self.first_bn(encoded[:, None])), 3)
        return selu(self.fc3(selu(self.fc1(image.flatten(1))))).log_softmax(dim=1)


class W2v2Aasist(SelfSupervised, Aasist):
    """Tak et al., 2022: AASIST's graphs, on nodes that attention draws from the backbone's output."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        widths, rows = (1, 32, 32, 64, 64, 64, 64), 128
        width = widths[-1]
        self.LL = nn.Linear(config.hidden_size, rows)
        self.encoder = nn.Sequential(*(nn.Sequential(_UnpooledBlock(*pair)) for pair in pairwise(widths)))
        self.first_bn1 = nn.BatchNorm2d(width)
        self.attention = nn.Sequential(
            nn.Conv2d(width, 128, 1), nn.SELU(), nn.BatchNorm2d(128), nn.Conv2d(128, width, 1)
        )
        self.pos_S = nn.Parameter(torch.empty(1, rows // 3, width))
        self.pool_T.share = 0.5

    def decide(self, encoded: Tensor) -> Tensor:
        image = selu(self.first_bn(max_pool2d(self.LL(encoded).mT[:, None], 3)))
        image = selu(self.first_bn1(self.encoder(image)))
        weights = self.attention(image)
        spectral, temporal = ((image * weights.softmax(dim=axis)).sum(dim=axis).mT for axis in (3, 2))
        return self.decide_from_nodes(spectral, temporal)


class _UnpooledBlock(ResidualBlock):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, nn.SELU(), first=inputs == 1, rows=True)

    def forward(self, x: Tensor) -> Tensor:
        skip = x if self.conv_downsample is None else self.conv_downsample(x)
        return self.conv2(self.activation(self.bn2(self.conv1(x)))) + skip


class _Standardise(nn.Module):
    def forward(self, waveforms: Tensor) -> Tensor:
        return layer_norm(waveforms, waveforms.shape[1:], eps=1e-5)
