"""The process in which a `python` or `onnx` detector runs. It answers (outcome, value) to each batch."""

import contextlib
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from spoofgauge import plugins
from spoofgauge.errors import SpoofgaugeError

Scorer = Callable[[Any], Any]


def _load_python(target: str) -> Scorer:
    scorer = plugins.load_function(target)()
    if not callable(scorer):
        raise SpoofgaugeError(f"it returned {type(scorer).__name__}. It must return a function from a batch to scores.")
    return scorer


def _load_onnx(path: str) -> Scorer:
    try:
        import onnxruntime
    except ImportError:
        raise SpoofgaugeError("it needs onnxruntime. Install spoofgauge's `onnx` extra.") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
    local = [name for name in onnxruntime.get_available_providers() if name.startswith(("CUDA", "CPU"))]
    session = onnxruntime.InferenceSession(os.path.expanduser(path), options, local)  # noqa: PTH111
    if len(session.get_inputs()) != 1 or len(session.get_outputs()) != 1:
        raise SpoofgaugeError("it must have one input and one output. Wrap any other model as a `python` detector.")
    [waveform] = session.get_inputs()

    def score(batch: Any) -> Any:
        batch = batch[:, None] if len(waveform.shape) == 3 else batch
        parts = np.split(batch, len(batch)) if waveform.shape[0] == 1 else [batch]
        return np.concatenate([np.atleast_1d(session.run(None, {waveform.name: part})[0]) for part in parts])

    return score


def _as_array(scores: Any) -> Any:
    is_tensor = hasattr(scores, "detach")
    return np.asarray(scores.detach().cpu().double().numpy() if is_tensor else scores, dtype=np.float64)


def _failure(error: Exception) -> tuple[str, str]:
    if isinstance(error, SpoofgaugeError):
        return "error", f"failed: {error}"
    outcome = "memory" if type(error).__name__ in ("OutOfMemoryError", "ResourceExhaustedError") else "error"
    return outcome, f"raised {plugins.describe(error)}. Fix it and run again."


def serve(connection: Connection, kind: str, target: str) -> None:
    try:
        scorer = _load_onnx(target) if kind == "onnx" else _load_python(target)
    except Exception as error:
        connection.send(_failure(error))
        return
    connection.send(("ok", None))
    while True:
        batch = connection.recv()
        try:
            reply = "ok", _as_array(scorer(batch))
        except Exception as error:
            reply = _failure(error)
        connection.send(reply)


if __name__ == "__main__":
    descriptor, kind, target = sys.argv[1:]
    del sys.argv[1:]  # users' modules often parse arguments when imported
    os.dup2(2, 1)  # and print, which must not mix with results
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        serve(Connection(int(descriptor)), kind, target)
