"""An ONNX file, run in a process of its own."""

from functools import partial
from pathlib import Path

from pydantic import PositiveFloat

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, files_input
from spoofgauge.detectors.isolated import IsolatedScorer
from spoofgauge.detectors.kinds.base import OWN_CODE_BATCH, OwnModel
from spoofgauge.detectors.onnx_scorer import OnnxScorer, has_cuda_provider


class OnnxSettings(OwnModel):
    kind = "onnx"

    onnx: str
    timeout_s: PositiveFloat | None = None

    def open(self, given_card: bool = False) -> Detector:
        files_input(self.onnx).obtain()
        gpu = self.wants_gpu()
        load = partial(OnnxScorer, Path(self.onnx).expanduser(), gpu, given_card and gpu)
        return self._detector(IsolatedScorer(self.onnx, load, gpu, self.timeout_s), OWN_CODE_BATCH)

    def inputs(self) -> list[Input]:
        return [files_input(self.onnx), *super().inputs()]

    def _could_use_gpu(self) -> bool:
        return has_cuda_provider()
