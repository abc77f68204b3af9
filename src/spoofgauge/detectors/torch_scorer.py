"""Run a torch network on batches of windows, on a GPU when there is one."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.detector import OutOfMemory, ScorerFailed
from spoofgauge.devices import best_device
from spoofgauge.models.cpu_inference import accelerate
from spoofgauge.models.networks.base import log_odds
from spoofgauge.plugins import describe


class TorchScorer:
    def __init__(self, network: nn.Module, precision: str, score: Callable[[Tensor], Tensor] | None = None) -> None:
        self.device = best_device()
        self.on_gpu = self.device.type == "cuda"
        self.network = network.eval().requires_grad_(False).to(self.device)
        if not self.on_gpu:
            accelerate(self.network)
        self._score = score or (lambda windows: log_odds(self.network(windows)))
        self._reduced = precision == "bfloat16"

    def __call__(self, windows: Sequence[Audio]) -> NDArray[np.float32]:
        try:
            with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, enabled=self._reduced):
                return self._score(torch.from_numpy(np.stack(windows)).to(self.device)).float().cpu().numpy()
        except torch.OutOfMemoryError:
            pass  # raised below, once the traceback has let go of the activations
        except (RuntimeError, ValueError) as error:
            raise ScorerFailed(f"raised {describe(error)}. Check that the model suits this window.") from None
        raise OutOfMemory("ran out of GPU memory. Use a shorter window or a larger card.")
