"""A function in a user's file or module, run in a process of its own."""

import sys
from functools import partial
from typing import Any

from pydantic import PositiveFloat, field_validator

from spoofgauge import plugins
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, code_input
from spoofgauge.detectors.isolated import IsolatedScorer
from spoofgauge.detectors.kinds.base import OWN_CODE_BATCH, OwnModel
from spoofgauge.detectors.python_scorers import LoadedScorer
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError

_CPU_ONLY_PACKAGES = {
    *("numpy", "scipy", "sklearn", "joblib", "pandas", "polars", "matplotlib", "yaml", "tqdm"),
    *("soundfile", "soxr", "librosa", "resampy", "av", "pywt", "parselmouth", "opensmile"),
}
_LIGHT_MEMORY_MB = 600


class PythonSettings(OwnModel):
    kind = "python"

    python: str
    timeout_s: PositiveFloat | None = None

    @field_validator("python")
    @classmethod
    def _names_a_function(cls, target: str) -> str:
        plugins.split_target(target)
        return target

    def open(self, given_card: bool = False) -> Detector:
        try:
            plugins.source_file(self.python)
        except SpoofgaugeError as error:
            raise DetectorAbsent(str(error)) from None
        gpu = self.wants_gpu()
        load = partial(LoadedScorer, self.python, given_card and gpu)
        return self._detector(IsolatedScorer(self.python, load, gpu, self.timeout_s), OWN_CODE_BATCH)

    def inputs(self) -> list[Input]:
        return [*super().inputs(), code_input(self.python)]

    def scoring_settings(self) -> dict[str, Any]:
        return super().scoring_settings() | {"function": plugins.split_target(self.python)[1]}

    def _could_use_gpu(self) -> bool:
        try:
            packages = plugins.imported_packages(plugins.source_file(self.python))
        except SpoofgaugeError:  # it is not here to look at
            return True
        return not packages <= _CPU_ONLY_PACKAGES | sys.stdlib_module_names

    def _base_memory_mb(self) -> int:
        return super()._base_memory_mb() if self._could_use_gpu() else _LIGHT_MEMORY_MB
