"""Run a torch network on batches of windows, on a GPU when there is one."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.scorer import OutOfMemory, ScorerFailed
from spoofgauge.devices import best_device, device_name, exact_arithmetic, has_bfloat16, is_out_of_memory
from spoofgauge.models.cpu_inference import accelerate
from spoofgauge.models.networks.base import log_odds
from spoofgauge.plugins import describe


class TorchScorer:
    def __init__(
        self,
        network: nn.Module,
        precision: str,
        score: Callable[[Tensor], Tensor] | None = None,
        may_use_gpu: bool = True,
    ) -> None:
        self._device = best_device() if may_use_gpu else torch.device("cpu")
        self.on_gpu = self._device.type == "cuda"
        self._reduced = precision == "bfloat16" and has_bfloat16(self._device)
        self.device, self.precision = device_name(self._device), "bfloat16" if self._reduced else "float32"
        self.network = network.eval().requires_grad_(False).to(self._device)
        if not self.on_gpu:
            accelerate(self.network)
        self._score = score or (lambda windows: log_odds(self.network(windows)))

    def __call__(self, windows: Sequence[Audio]) -> NDArray[np.float32]:
        try:
            with (
                torch.inference_mode(),
                exact_arithmetic(),
                torch.autocast(self._device.type, torch.bfloat16, enabled=self._reduced),
            ):
                return self._score(torch.from_numpy(np.stack(windows)).to(self._device)).float().cpu().numpy()
        except (RuntimeError, ValueError) as error:
            if not is_out_of_memory(error):
                raise ScorerFailed(f"raised {describe(error)}. Check that the model suits this window.") from None
        # Raised only here, where the traceback has let go of the activations.
        raise OutOfMemory("ran out of GPU memory. Use a shorter window or a larger card.")

    def close(self) -> None:
        pass
