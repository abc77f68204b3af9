"""RawNet2 for anti-spoofing (Tak et al., 2021)."""

from torch import Tensor, nn
from torch.nn.functional import selu

from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.residual import ResidualBlock

BANDS = 20
WIDTHS = (20, 20, 128, 128, 128, 128)


class RawNet2(Network):
    block_names = r"block\d"

    def __init__(self) -> None:
        super().__init__()
        self.front_end = SincBank(BANDS, taps=1025)
        self.first_bn = nn.BatchNorm1d(BANDS)
        for index, (inputs, outputs) in enumerate(zip((BANDS, *WIDTHS), WIDTHS, strict=False)):
            block = ResidualBlock(inputs, outputs, nn.LeakyReLU(0.3, inplace=True), first=index == 0, rows=False)
            self.add_module(f"block{index}", nn.Sequential(block))
            self.add_module(f"fc_attention{index}", nn.Sequential(nn.Linear(outputs, outputs)))
        self.bn_before_gru = nn.BatchNorm1d(WIDTHS[-1])
        self.gru = nn.GRU(WIDTHS[-1], 1024, num_layers=3, batch_first=True)
        self.fc1_gru, self.fc2_gru = nn.Linear(1024, 1024), nn.Linear(1024, 2)

    def encode(self, features: Tensor) -> Tensor:
        x = selu(self.first_bn(features))
        for index in range(len(WIDTHS)):
            x = self.get_submodule(f"block{index}")(x)
            gate = self.get_submodule(f"fc_attention{index}")(x.mean(dim=2)).sigmoid()[..., None]
            x = x * gate + gate
        return x

    def decide(self, encoded: Tensor) -> Tensor:
        states, _ = self.gru(selu(self.bn_before_gru(encoded)).mT)
        return self.fc2_gru(self.fc1_gru(states[:, -1])).log_softmax(dim=1)
