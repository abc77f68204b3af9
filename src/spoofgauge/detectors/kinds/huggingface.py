"""An audio classifier of `transformers`, on the hub or in a folder."""

from functools import partial
from pathlib import Path
from typing import Self

from pydantic import PositiveFloat, model_validator

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.huggingface_files import classifier_sample_rate
from spoofgauge.detectors.inputs import Input, weights_input
from spoofgauge.detectors.isolated import IsolatedScorer
from spoofgauge.detectors.kinds.base import OWN_CODE_BATCH
from spoofgauge.detectors.kinds.torch_kind import TorchKind
from spoofgauge.detectors.remote_code import RemoteCodeScorer
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.weights import CARD, Weights, extractor_settings

_CPU_BATCH = 4


class HuggingFaceSettings(TorchKind):
    kind = "huggingface"
    _STAND_FOR_CONTENT = ("revision",)

    huggingface: str
    revision: str | None = None
    genuine_label: str | None = None
    trust_remote_code: bool = False
    timeout_s: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_code(self) -> Self:
        if self.trust_remote_code and self.precision != "float32":
            raise SpoofgaugeError("a model's own code runs in float32. Remove precision.")
        if self.timeout_s and not self.trust_remote_code:
            raise SpoofgaugeError("timeout_s applies only with trust_remote_code. Remove it.")
        return self

    def open(self, given_card: bool = False) -> Detector:
        folder, gpu = self._folder(), self.wants_gpu()
        if self.trust_remote_code:
            load = partial(RemoteCodeScorer, folder, self.genuine_label, self.rate_hz(), gpu, given_card and gpu)
            return self._detector(IsolatedScorer(self.huggingface, load, gpu, self.timeout_s), OWN_CODE_BATCH)
        from spoofgauge.detectors.huggingface import AudioClassifier

        self._check_card(given_card)
        classifier = AudioClassifier(str(folder), self.genuine_label)
        return self._network_detector(classifier, self.usual_window(self.rate_hz()), _CPU_BATCH, classifier.score)

    def rate_hz(self) -> int:
        """Fetches the model if it is not here, or raises DetectorAbsent."""
        if self.trust_remote_code:  # such a model need not have a feature extractor
            return int(extractor_settings(self._folder()).get("sampling_rate", SAMPLE_RATE))
        return classifier_sample_rate(str(self._folder()))

    def inputs(self) -> list[Input]:
        return [*super().inputs(), weights_input(self._weights())]

    def is_own_code(self) -> bool:
        return self.trust_remote_code

    def trained_on(self) -> tuple[str, ...]:
        """The `datasets` of its model card."""
        from huggingface_hub import metadata_load

        folder = self._weights().find()
        try:
            datasets = ((folder and metadata_load(folder / CARD)) or {}).get("datasets") or ()
        except Exception:  # a card is optional, and its YAML is written by hand
            return ()
        return tuple(map(str, datasets)) if isinstance(datasets, list | tuple) else (str(datasets),)

    def origin(self) -> str | None:
        commit = self._weights().commit()
        return commit and f"huggingface.co/{self.huggingface}@{commit}"

    def _weights(self) -> Weights:
        if self.revision and Path(self.huggingface).expanduser().exists():
            raise SpoofgaugeError(f"{self.huggingface} is a folder here, which has no revisions. Remove revision.")
        return Weights(self.huggingface, revision=self.revision, with_code=self.trust_remote_code)

    def _folder(self) -> Path:
        return weights_input(self._weights()).obtain()[0].parent  # of config.json
