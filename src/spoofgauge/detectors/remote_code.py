"""Score with the code that comes with a Hugging Face model. This runs only in an isolated process."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.python_scorers import FunctionScorer
from spoofgauge.detectors.scorer import require_card
from spoofgauge.devices import best_device, exact_arithmetic
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.storage.weights import extractor_settings, read_config


class RemoteCodeScorer(FunctionScorer):
    """Through the model's own pipeline if it has one, and else as any audio classifier."""

    def __init__(self, folder: Path, genuine_label: str | None, rate: int, may_use_gpu: bool, given_card: bool) -> None:
        import transformers
        from transformers.dynamic_module_utils import get_class_from_dynamic_module

        from spoofgauge.detectors.huggingface import genuine_index

        if given_card:
            require_card()
        config, extractor = read_config(folder / "config.json"), extractor_settings(folder)
        pipelines = [entry["impl"] for entry in config.get("custom_pipelines", {}).values()]
        if "--" in json.dumps([config.get("auto_map"), extractor.get("auto_map"), pipelines]):
            raise SpoofgaugeError(
                "it takes code from another repository, at no fixed commit. Wrap it as a `python` detector."
            )
        self._rate, self._device = rate, best_device() if may_use_gpu else "cpu"
        self._model = _model(folder, config.get("auto_map", {})).to(self._device)
        self._labels = [label for _, label in sorted(self._model.config.id2label.items())]
        self._genuine = genuine_index("it", self._labels, genuine_label)
        self._extractor = self._pipeline = None
        if extractor:
            self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=True)
        if pipelines:
            pipeline = get_class_from_dynamic_module(pipelines[0], folder)
            self._pipeline = pipeline(model=self._model, feature_extractor=self._extractor, device=self._device)

    def _call(self, batch: Audio) -> Any:
        import torch

        # One window at a time, which is all that a model card's example shows to work.
        with torch.no_grad(), exact_arithmetic():
            logits = np.stack(
                [torch.as_tensor(self._logits(window)).cpu().double().numpy().ravel() for window in batch]
            )
        if logits.shape[1] != len(self._labels):
            raise SpoofgaugeError(
                f"it gives {logits.shape[1]} values for {len(self._labels)} labels. Wrap it as a `python` detector."
            )
        return logits[:, self._genuine] - np.logaddexp.reduce(np.delete(logits, self._genuine, axis=1), axis=1)

    def _logits(self, window: Audio) -> Any:
        import torch

        if self._pipeline is not None:
            result = self._pipeline(window)
        elif self._extractor is not None:
            features = self._extractor(window, sampling_rate=self._rate, return_tensors="pt")
            result = self._model(**{name: value.to(self._device) for name, value in features.items()})
        else:
            result = self._model(torch.from_numpy(window)[None].to(self._device))
        if isinstance(result, torch.Tensor):
            return result
        if isinstance(result, Mapping) and "logits" in result:
            return result["logits"]
        raise SpoofgaugeError("what it returns has no `logits`. Wrap it as a `python` detector.")


def _model(folder: Path, auto_map: dict[str, str]) -> Any:
    import torch
    import transformers

    is_plain = "AutoModel" in auto_map and "AutoModelForAudioClassification" not in auto_map
    auto = transformers.AutoModel if is_plain else transformers.AutoModelForAudioClassification
    transformers.logging.disable_progress_bar()
    model, info = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=True)
    faulty = (*info["missing_keys"], *info["unexpected_keys"])
    if names := sorted(name for name in faulty if not name.endswith("masked_spec_embed")):
        raise SpoofgaugeError(f"its code and its tensors do not agree ({some(names, 3)}). Try another revision.")
    return model.eval()
