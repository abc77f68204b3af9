"""A function or a torch module that is already in this process. It cannot be written in params.yaml."""

from collections.abc import Callable
from typing import Any

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.base import OWN_CODE_BATCH, OwnModel
from spoofgauge.detectors.python_scorers import scorer_of


class LiveSettings(OwnModel):
    kind = "model"

    model: Callable[..., Any]
    gpu: None = None  # it runs where its owner put it

    def open(self, given_card: bool = False) -> Detector:
        return self._detector(scorer_of(self.model), OWN_CODE_BATCH)
