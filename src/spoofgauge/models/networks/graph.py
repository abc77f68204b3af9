"""Graph attention and pooling on nodes of shape (batch, nodes, features)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import selu


def _scoring_vector(features: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_normal_(torch.empty(features, 1)))


def spectral_nodes(image: Tensor) -> Tensor:
    return image.abs().amax(dim=3).mT


def temporal_nodes(image: Tensor) -> Tensor:
    return image.abs().amax(dim=2).mT


class _Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int, temperature: float) -> None:
        super().__init__()
        self.att_proj = nn.Linear(inputs, outputs)
        self.proj_with_att, self.proj_without_att = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)
        self.bn, self.dropout, self.temperature = nn.BatchNorm1d(outputs), nn.Dropout(0.2), temperature

    def update(self, nodes: Tensor, scoring: Tensor) -> Tensor:
        """`scoring` is one vector for all pairs of nodes, or one for each pair."""
        pairs = self.att_proj(nodes[:, :, None] * nodes[:, None]).tanh()
        attention = ((pairs * scoring).sum(dim=-1) / self.temperature).softmax(dim=-1)
        return selu(self.bn((self.proj_with_att(attention @ nodes) + self.proj_without_att(nodes)).mT).mT)


class GraphAttention(_Attention):
    def __init__(self, inputs: int, outputs: int, temperature: float = 1) -> None:
        super().__init__(inputs, outputs, temperature)
        self.att_weight = _scoring_vector(outputs)

    def forward(self, nodes: Tensor) -> Tensor:
        return self.update(self.dropout(nodes), self.att_weight[:, 0])


class HeterogeneousAttention(_Attention):
    """Attention across temporal and spectral nodes, with a master node that reads them all."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, temperature=100)
        self.proj_type1, self.proj_type2 = nn.Linear(inputs, inputs), nn.Linear(inputs, inputs)
        self.att_weight11, self.att_weight12, self.att_weight22, self.att_weightM = map(_scoring_vector, [outputs] * 4)
        self.att_projM = nn.Linear(inputs, outputs)
        self.proj_with_attM, self.proj_without_attM = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)

    def forward(self, temporal: Tensor, spectral: Tensor, master: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        nodes = self.dropout(torch.cat([self.proj_type1(temporal), self.proj_type2(spectral)], dim=1))
        split = temporal.shape[1]
        is_spectral = (torch.arange(nodes.shape[1], device=nodes.device) >= split).long()
        by_spectral_count = torch.cat([self.att_weight11, self.att_weight12, self.att_weight22], dim=1).T
        updated = self.update(nodes, by_spectral_count[is_spectral[:, None] + is_spectral])
        attention = (self.att_projM(nodes * master).tanh() @ self.att_weightM / self.temperature).softmax(dim=1)
        master = self.proj_with_attM(attention.mT @ nodes) + self.proj_without_attM(master)
        return updated[:, :split], updated[:, split:], master


class GraphPool(nn.Module):
    """Keep the share of the nodes that score highest, best first."""

    def __init__(self, share: float, features: int) -> None:
        super().__init__()
        self.proj, self.dropout, self.share = nn.Linear(features, 1), nn.Dropout(0.3), share

    def forward(self, nodes: Tensor) -> Tensor:
        scores = self.proj(self.dropout(nodes)).sigmoid()
        best = scores.topk(max(int(nodes.shape[1] * self.share), 1), dim=1).indices
        return (nodes * scores).take_along_dim(best, dim=1)
