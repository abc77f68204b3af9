"""An audio classifier of `transformers`, on the hub or in a folder."""

from typing import Literal

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.huggingface_files import classifier_sample_rate
from spoofgauge.detectors.inputs import Input, weights_input
from spoofgauge.detectors.kinds.base import GPU_BATCH, Listening
from spoofgauge.detectors.scorer import require_card
from spoofgauge.storage.weights import Weights

_CPU_BATCH = 4


class HuggingFaceSettings(Listening):
    kind = "huggingface"

    huggingface: str
    genuine_label: str | None = None
    precision: Literal["float32", "bfloat16"] = "float32"

    def open(self, given_card: bool = False) -> Detector:
        from spoofgauge.detectors.huggingface import AudioClassifier
        from spoofgauge.detectors.torch_scorer import TorchScorer

        self._model().obtain()
        if given_card and self.wants_gpu():
            require_card()
        classifier = AudioClassifier(self.huggingface, self.genuine_label)
        scorer = TorchScorer(classifier, self.precision, classifier.score, may_use_gpu=self.wants_gpu())
        return self._detector(scorer, GPU_BATCH if scorer.on_gpu else _CPU_BATCH)

    def rate_hz(self) -> int:
        """Fetches the model if it is not here, or raises DetectorAbsent."""
        self._model().obtain()
        return classifier_sample_rate(self.huggingface)

    def inputs(self) -> list[Input]:
        return [*super().inputs(), self._model()]

    def _model(self) -> Input:
        return weights_input(Weights(self.huggingface))
