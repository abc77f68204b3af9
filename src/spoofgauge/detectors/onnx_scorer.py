"""Score with ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.outputs import RawScores, raw_scores
from spoofgauge.detectors.scorer import UNKNOWN, UnusableCard
from spoofgauge.errors import SpoofgaugeError

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def has_cuda_provider() -> bool:
    try:
        import onnxruntime
    except ImportError:
        return False
    return CUDA in onnxruntime.get_available_providers()


class OnnxScorer:
    precision = UNKNOWN

    def __init__(self, path: Path, may_use_gpu: bool, given_card: bool) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise SpoofgaugeError("it needs onnxruntime. Install spoofgauge's `onnx` extra.") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
        # TF32 would round differently for each batch size.
        providers = [(CUDA, {"use_tf32": "0"}), CPU] if may_use_gpu and has_cuda_provider() else [CPU]
        self._session = onnxruntime.InferenceSession(path, options, providers)
        # The library goes on with the CPU when the card fails, both at the start and in a later call.
        self._session.disable_fallback()
        self.device = "cuda" if CUDA in self._session.get_providers() else "cpu"
        if given_card and self.device == "cpu":
            raise UnusableCard(
                "this job was given a GPU that onnxruntime cannot use. Install onnxruntime-gpu with the CUDA and "
                "cuDNN that it is built for. To score on the CPU, give the detector `gpu: false`."
            )
        if len(self._session.get_inputs()) != 1 or len(self._session.get_outputs()) != 1:
            raise SpoofgaugeError("it must have one input and one output. Wrap any other model as a `python` detector.")

    def __call__(self, windows: Sequence[Audio]) -> RawScores:
        [waveform] = self._session.get_inputs()
        batch = np.stack(windows)[:, None] if len(waveform.shape) == 3 else np.stack(windows)
        parts = np.split(batch, len(batch)) if waveform.shape[0] == 1 else [batch]
        outputs = [np.atleast_1d(self._session.run(None, {waveform.name: part})[0]) for part in parts]
        return raw_scores(np.concatenate(outputs))

    def close(self) -> None:
        pass
