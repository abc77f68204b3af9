"""What the kinds share whose torch network we load and run ourselves."""

from dataclasses import replace
from typing import Any, Literal

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.detectors.scorer import require_card
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError

GPU_BATCH = 64


class TorchKind(Listening):
    precision: Literal["float32", "bfloat16"] = "float32"

    def declared_window(self) -> dict[str, Any]:
        """Even at their default, these override what a checkpoint or the catalogue says."""
        return self.model_dump(include={"window", "crop", "padding"}, exclude_unset=True, exclude_none=True)

    def _as_declared(self, usual: Window) -> Window:
        declared = self.declared_window()
        return replace(usual, samples=declared.pop("window", usual.samples), **declared)

    def _check_window_limits(self, name: str, shortest: int, longest: int) -> None:
        if self.window is not None and not (isinstance(self.window, int) and shortest <= self.window <= longest):
            raise SpoofgaugeError(f"{name} takes a window of {shortest} to {longest} samples. Change window.")

    def _check_card(self, given_card: bool) -> None:
        if given_card and self.wants_gpu():
            require_card()

    def _network_detector(self, network: Any, window: Window, cpu_batch: int, score: Any = None) -> Detector:
        from spoofgauge.detectors.torch_scorer import TorchScorer

        scorer = TorchScorer(network, self.precision, score, may_use_gpu=self.wants_gpu())
        return self._detector(scorer, GPU_BATCH if scorer.on_gpu else cpu_batch, window)
