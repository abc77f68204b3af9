"""Score windows with a torch network, as quickly as its device allows.

Layers get quicker stand-ins, which rest on private operators of torch or on kernels of our own. So each stand-in must
first give its layer's output for a probe. Where one does not, layers of that kind run as torch's own.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, parametrize

from spoofgauge.devices import best_device, device_name, exact_arithmetic, has_bfloat16, is_out_of_memory, must_fit
from spoofgauge.models import cpu
from spoofgauge.models.networks.base import log_odds
from spoofgauge.models.plain_attention import PlainAttention, attends
from spoofgauge.progress import say

TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 3e-2}  # of a layer's error, as a share of its output


class Inference:
    """Takes `network` over: it can no longer be trained or saved. `score` stands in for a forward pass of its own."""

    def __init__(
        self,
        network: nn.Module,
        precision: str,
        score: Callable[[Tensor], Tensor] | None = None,
        may_use_gpu: bool = True,
    ) -> None:
        self._device = best_device() if may_use_gpu else torch.device("cpu")
        self._reduced = precision == "bfloat16" and has_bfloat16(self._device)
        self._score = score or (lambda windows: log_odds(network(windows)))
        self.on_gpu = self._device.type == "cuda"
        self.device, self.precision = device_name(self._device), "bfloat16" if self._reduced else "float32"
        with must_fit("the detector"):
            self.network = network.eval().requires_grad_(False).to(self._device)
            accelerate(network, self._device, torch.bfloat16 if self._reduced else torch.float32)

    def __call__(self, windows: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        # A card reads page-locked memory directly, several times faster.
        batch = torch.empty(len(windows), len(windows[0]), dtype=torch.float32, pin_memory=self.on_gpu)
        np.stack(windows, out=batch.numpy())
        with (
            torch.inference_mode(),
            exact_arithmetic(),
            torch.autocast(self._device.type, torch.bfloat16, enabled=self._reduced),
        ):
            return self._score(batch.to(self._device, non_blocking=True)).float().cpu().numpy()


def accelerate(network: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Change `network`, in evaluation mode, in place. `dtype` is that of the layers that autocast reaches."""
    for module in list(network.modules()):
        if parametrize.is_parametrized(module, "weight"):
            parametrize.remove_parametrizations(module, "weight")
        for conv, norm in getattr(module, "conv_then_norm", ()):
            setattr(module, conv, fuse_conv_bn_eval(getattr(module, conv), getattr(module, norm)))
            setattr(module, norm, nn.Identity())
    if device.type != "cpu":
        return
    failed: set[Any] = set()
    attention = PlainAttention()
    for module in (*network.modules(), attention):
        if attends(module):
            module.forward = partial(attention.within, module.forward)
        elif kind := cpu.stand_in_for(module):
            # Only `forward` is replaced, so code that reads a layer's attributes keeps working.
            module.forward = _OnTrial(module, kind, dtype, failed)


class _OnTrial:
    """A layer's `forward` until its first input shows what shape a probe must have."""

    def __init__(self, layer: nn.Module, kind: Any, dtype: torch.dtype, failed: set[Any]) -> None:
        self.layer, self.kind, self.dtype, self.failed = layer, kind, dtype, failed
        self.own = layer.forward

    def __call__(self, *inputs: Any) -> Any:
        self.layer.forward = self.own if self.kind in self.failed else self._try(inputs)
        return self.layer.forward(*inputs)

    def _try(self, inputs: tuple[Any, ...]) -> Any:
        dtype = self.dtype if torch.is_autocast_enabled("cpu") else torch.float32
        expected = _output(self.own(*_probes(inputs)))
        try:
            stand_in = self.kind(self.layer, dtype)
            error = float((_output(stand_in(*_probes(inputs))) - expected).norm())
            if error <= TOLERANCES[dtype] * expected.norm():
                return stand_in
            fault = f"it is off by {error / expected.norm():.0e}"
        except Exception as raised:  # a changed operator or a missing compiler can raise anything
            if is_out_of_memory(raised):
                raise
            fault = repr(raised)[:200]
        self.failed.add(self.kind)
        say(f"The quick {type(self.layer).__name__} does not work here ({fault}). Using torch's own, which is slower.")
        return self.own


def _probes(inputs: tuple[Any, ...]) -> list[Any]:
    """Noise in the shape of one clip, the same on every call."""
    rng = torch.Generator().manual_seed(0)
    return [torch.empty_like(x[:1]).normal_(generator=rng) if isinstance(x, Tensor) else x for x in inputs]


def _output(returned: Any) -> Tensor:
    return (returned[0] if isinstance(returned, tuple) else returned).float()
