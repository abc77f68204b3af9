"""AASIST and AASIST-L (Jung et al., 2022)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, selu

from spoofgauge.models.networks.base import Network
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.models.networks.graph import (
    GraphAttention,
    GraphPool,
    HeterogeneousAttention,
    spectral_nodes,
    temporal_nodes,
)
from spoofgauge.models.networks.residual import image_encoder

BRANCH_WIDTH = 32


class Aasist(Network):
    block_names = r"encoder\.\d"

    def __init__(
        self, widths: Sequence[int] = (32, 32, 64, 64, 64, 64), kept_shares: Sequence[float] = (0.5, 0.7, 0.5)
    ) -> None:
        super().__init__()
        width, (spectral_share, temporal_share, branch_share) = widths[-1], kept_shares
        self.front_end = SincBank(70, taps=129, pooled_bands=3)
        self.first_bn = nn.BatchNorm2d(1)
        self.encoder = image_encoder(widths)
        self.pos_S = nn.Parameter(torch.randn(1, 23, width))
        self.GAT_layer_S, self.pool_S = GraphAttention(width, width, temperature=2), GraphPool(spectral_share, width)
        self.GAT_layer_T, self.pool_T = GraphAttention(width, width, temperature=2), GraphPool(temporal_share, width)
        for branch in (1, 2):
            self.register_parameter(f"master{branch}", nn.Parameter(torch.randn(1, 1, width)))
            self.add_module(f"HtrgGAT_layer_ST{branch}1", HeterogeneousAttention(width, BRANCH_WIDTH))
            self.add_module(f"HtrgGAT_layer_ST{branch}2", HeterogeneousAttention(BRANCH_WIDTH, BRANCH_WIDTH))
            self.add_module(f"pool_hS{branch}", GraphPool(branch_share, BRANCH_WIDTH))
            self.add_module(f"pool_hT{branch}", GraphPool(branch_share, BRANCH_WIDTH))
        self.out_layer = nn.Linear(5 * BRANCH_WIDTH, 2)

    def encode(self, features: Tensor) -> Tensor:
        return self.encoder(selu(self.first_bn(features[:, None])))

    def decide(self, encoded: Tensor) -> Tensor:
        return self.decide_from_nodes(spectral_nodes(encoded), temporal_nodes(encoded))

    def decide_from_nodes(self, spectral: Tensor, temporal: Tensor) -> Tensor:
        spectral = self.pool_S(self.GAT_layer_S(spectral + self.pos_S))
        temporal = self.pool_T(self.GAT_layer_T(temporal))
        temporal, spectral, master = map(torch.maximum, *(self._branch(b, temporal, spectral) for b in (1, 2)))
        readout = [temporal.abs().amax(1), temporal.mean(1), spectral.abs().amax(1), spectral.mean(1), master[:, 0]]
        return self.out_layer(dropout(torch.cat(readout, dim=1), 0.5, self.training))

    def _branch(self, branch: int, temporal: Tensor, spectral: Tensor) -> list[Tensor]:
        layer = self.get_submodule
        master = self.get_parameter(f"master{branch}")
        temporal, spectral, master = layer(f"HtrgGAT_layer_ST{branch}1")(temporal, spectral, master)
        pooled = layer(f"pool_hT{branch}")(temporal), layer(f"pool_hS{branch}")(spectral), master
        changes = layer(f"HtrgGAT_layer_ST{branch}2")(*pooled)
        return [dropout(part + change, 0.2, self.training) for part, change in zip(pooled, changes, strict=True)]


class AasistL(Aasist):
    def __init__(self) -> None:
        super().__init__(widths=(32, 32, 24, 24, 24, 24), kept_shares=(0.4, 0.5, 0.7))
