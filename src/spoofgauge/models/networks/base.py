"""What every network has in common."""

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """Waveforms (batch, samples) to two values a clip: fake, then genuine.

    Only `encode`, which holds nearly all the arithmetic, runs in reduced precision under autocast.
    """

    front_end: nn.Module
    block_names = ""  # a pattern for the modules that training may recompute, to save memory

    def encode(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def decide(self, encoded: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, waveforms: Tensor) -> Tensor:
        with torch.autocast(waveforms.device.type, enabled=False):
            features = self.front_end(waveforms)
        encoded = self.encode(features)
        with torch.autocast(waveforms.device.type, enabled=False):
            return self.decide(encoded.float())


def log_odds(outputs: Tensor) -> Tensor:
    """The same for logits and for log-probabilities."""
    return outputs[:, 1] - outputs[:, 0]
