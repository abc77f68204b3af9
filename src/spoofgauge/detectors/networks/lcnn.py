"""A light CNN on linear-frequency cepstra (Lavrentyeva et al., 2019)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from spoofgauge.detectors.networks.base import Network
from spoofgauge.detectors.networks.front_ends import Lfcc

# Channels in, channels out of the max-feature-map, kernel size, pooled, normalised.
LAYERS = (
    (1, 32, 5, True, False),
    (32, 32, 1, False, True),
    (32, 48, 3, True, True),
    (48, 48, 1, False, True),
    (48, 64, 3, True, False),
    (64, 64, 1, False, True),
    (64, 32, 3, False, True),
    (32, 32, 1, False, True),
    (32, 32, 3, True, False),
)


class MaxFeatureMap(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.ndim == 4:
            # Pooling's gradient is one scatter; that of torch.maximum is half a dozen passes.
            halves = x.permute(0, 2, 3, 1).reshape(-1, 1, 2, x.shape[1] // 2).permute(0, 3, 1, 2)
            return functional.max_pool2d(halves, (1, 2)).reshape(len(x), *x.shape[2:], -1).permute(0, 3, 1, 2)
        return torch.maximum(*x.chunk(2, dim=1))


class LfccLcnn(Network):
    def __init__(self) -> None:
        super().__init__()
        self.front_end = Lfcc()
        for number, (inputs, outputs, size, pooled, normalised) in enumerate(LAYERS, start=1):
            layer = nn.Sequential(nn.Conv2d(inputs, 2 * outputs, size, padding=size // 2), MaxFeatureMap())
            layer.extend([nn.MaxPool2d(2)] * pooled + [nn.BatchNorm2d(outputs, affine=False)] * normalised)
            self.add_module(f"conv{number}", layer)
        self.out = nn.Sequential(nn.Dropout(0.7), nn.Linear(2400, 160), MaxFeatureMap(), nn.Linear(80, 256))
        self.fc_mu = nn.Linear(256, 2)

    def encode(self, features: Tensor) -> Tensor:
        for number in range(1, len(LAYERS) + 1):
            features = self.get_submodule(f"conv{number}")(features)
        return features

    def decide(self, encoded: Tensor) -> Tensor:
        return self.fc_mu(self.out(encoded.flatten(1)))
