"""A light CNN on linear-frequency cepstra (Lavrentyeva et al., 2019)."""

import torch
from torch import Tensor, nn

from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.front_ends import Lfcc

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
        first, second = x.chunk(2, dim=1)
        # The gradient of torch.maximum shares out ties, which takes half a dozen passes.
        return second + (first - second).relu_() if x.requires_grad else torch.maximum(first, second)


class LfccLcnn(Network):
    block_names = r"conv\d"

    def __init__(self) -> None:
        super().__init__()
        self.front_end = Lfcc()
        for number, (inputs, outputs, size, pooled, normalised) in enumerate(LAYERS, start=1):
            conv = nn.Conv2d(inputs, 2 * outputs, size, padding=size // 2)
            conv.weight.data = conv.weight.data.to(memory_format=torch.channels_last)  # a third off a training step
            # The paper pools second. Two maxima commute, and this order leaves a quarter of the values for the slower.
            maxima = [nn.MaxPool2d(2)] * pooled + [MaxFeatureMap()]
            norm = [nn.BatchNorm2d(outputs, affine=False)] * normalised
            self.add_module(f"conv{number}", nn.Sequential(conv, *maxima, *norm))
        self.out = nn.Sequential(nn.Dropout(0.7), nn.Linear(2400, 160), MaxFeatureMap(), nn.Linear(80, 256))
        self.fc_mu = nn.Linear(256, 2)

    def encode(self, features: Tensor) -> Tensor:
        for number in range(1, len(LAYERS) + 1):
            features = self.get_submodule(f"conv{number}")(features)
        return features

    def decide(self, encoded: Tensor) -> Tensor:
        return self.fc_mu(self.out(encoded.flatten(1)))
