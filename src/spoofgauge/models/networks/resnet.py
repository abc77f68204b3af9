"""A pre-activation ResNet-18 on the power spectrogram, with attentive statistics pooling."""

import torch
from torch import Tensor, nn

from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.front_ends import Spectrogram


class SquareConv(nn.Conv2d):
    """A class of its own, since these are large enough to gain from a stand-in of their own."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=False)


class Block(nn.Module):
    conv_then_norm = (("conv1", "bn2"),)

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.bn1 = nn.BatchNorm2d(inputs)
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False) if stride > 1 else SquareConv(inputs, outputs)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.conv2 = SquareConv(outputs, outputs)
        self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False)) if inputs != outputs else None

    def forward(self, x: Tensor) -> Tensor:
        active = self.bn1(x).relu_()
        return self.conv2(self.bn2(self.conv1(active)).relu_()).add_(self.shortcut(active) if self.shortcut else x)


def _stage(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(Block(inputs, outputs, stride), Block(outputs, outputs))


class ResNetSpec(Network):
    block_names = r"layer\d\.\d"
    conv_then_norm = (("conv1", "bn1"), ("conv5", "bn5"))

    def __init__(self) -> None:
        super().__init__()
        self.front_end = Spectrogram()
        self.conv1, self.bn1 = nn.Conv2d(1, 16, (9, 3), (3, 1), 1, bias=False), nn.BatchNorm2d(16)
        self.layer1, self.layer2 = _stage(16, 64, 1), _stage(64, 128, 2)
        self.layer3, self.layer4 = _stage(128, 256, 2), _stage(256, 512, 2)
        self.conv5, self.bn5 = nn.Conv2d(512, 256, (11, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(256)
        # Stored by the authors' checkpoints, and never run.
        self.conv6, self.bn6 = nn.Conv2d(256, 256, (7, 3)), nn.BatchNorm2d(256)
        self.attention = nn.ParameterDict({"att_weights": nn.init.kaiming_uniform_(torch.empty(1, 256))})
        self.fc, self.fc_mu = nn.Linear(512, 256), nn.Linear(256, 2)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out")
            elif isinstance(layer, nn.Linear):
                nn.init.kaiming_uniform_(layer.weight)

    def encode(self, features: Tensor) -> Tensor:
        x = self.layer4(self.layer3(self.layer2(self.layer1(self.bn1(self.conv1(features)).relu_()))))
        return self.bn5(self.conv5(x)).relu_()

    def decide(self, encoded: Tensor) -> Tensor:
        frames = encoded.squeeze(2).mT
        weighted = frames * (frames @ self.attention["att_weights"].T).tanh().softmax(dim=1)
        # The authors add random noise here, even when scoring. A floor keeps the gradient finite, and repeats.
        spread = (weighted.var(dim=1) + 1e-12).sqrt()
        return self.fc_mu(self.fc(torch.cat([weighted.sum(dim=1), spread], dim=1)))
