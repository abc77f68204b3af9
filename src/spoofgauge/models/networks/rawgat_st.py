"""RawGAT-ST (Tak et al., 2021). In the published names, `_T` is the spectral branch and `_S` the temporal one."""

import torch
from torch import Tensor, nn
from torch.nn.functional import selu

from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.graph import GraphAttention, GraphPool, spectral_nodes, temporal_nodes
from spoofgauge.models.networks.residual import image_encoder

WIDTHS = (32, 32, 64, 64, 64, 64)


class RawGatSt(Network):
    block_names = r"encoder_[TS]\.\d"

    def __init__(self) -> None:
        super().__init__()
        self.front_end = SincBank(70, taps=129, pooled_bands=3)
        self.first_bn = nn.BatchNorm2d(1)
        self.encoder_T, self.encoder_S = image_encoder(WIDTHS), image_encoder(WIDTHS)
        self.GAT_layer_T, self.pool_T, self.proj_T = GraphAttention(64, 32), GraphPool(0.64, 32), nn.Linear(14, 12)
        self.GAT_layer_S, self.pool_S, self.proj_S = GraphAttention(64, 32), GraphPool(0.81, 32), nn.Linear(23, 12)
        self.GAT_layer_ST, self.pool_ST, self.proj_ST = GraphAttention(32, 16), GraphPool(0.64, 16), nn.Linear(16, 1)
        self.out_layer = nn.Linear(7, 2)

    def encode(self, features: Tensor) -> Tensor:
        image = selu(self.first_bn(features[:, None]))
        return torch.stack([self.encoder_T(image), self.encoder_S(image)], dim=1)

    def decide(self, encoded: Tensor) -> Tensor:
        spectral = self.proj_T(self.pool_T(self.GAT_layer_T(spectral_nodes(encoded[:, 0]))).mT)
        temporal = self.proj_S(self.pool_S(self.GAT_layer_S(temporal_nodes(encoded[:, 1]))).mT)
        fused = self.pool_ST(self.GAT_layer_ST((spectral * temporal).mT))
        return self.out_layer(self.proj_ST(fused).flatten(1))
