"""Scoring a 4 s window on one core, against the quickest of eager torch, ONNX Runtime and OpenVINO.

    OMP_NUM_THREADS=1 python -m benchmarks.scoring [NETWORK ...]

It needs the `benchmark` extra. The contestants take turns, so that a busy machine slows them alike.
"""

# ruff: noqa: E402
import copy
import logging
import os
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

# Both runtimes would otherwise report their use to their makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None

import numpy as np
import onnxruntime
import openvino
import torch

from benchmarks.networks import NETWORKS, as_published, eager, make, voices
from spoofgauge.devices import has_bfloat16
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.inference import Inference
from spoofgauge.models.networks.base import log_odds
from spoofgauge.models.networks.front_ends import SincBank
from spoofgauge.process_tuning import reuse_freed_memory

ROUNDS = 5
# These take minutes and over 10 GB each, so they run only when named.
LARGE = ("wav2vec2-large", "hubert-large", "wav2vec2_bert")


def export(network, windows, path):
    """Write the network as ONNX, and return what prepares its input: Fourier transforms stay in torch."""
    network, front_end = as_published(network), torch.nn.Identity()
    if not isinstance(network.front_end, SincBank):
        front_end, network.front_end = network.front_end, front_end
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (front_end(torch.from_numpy(windows)),), path, verbose=False)
    return front_end


def onnx_runtime(path, precision):
    """It has no bfloat16 on this kind of processor, and enters both contests in float32."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda features: session.run(None, {session.get_inputs()[0].name: features})[0]


def open_vino(path, precision):
    options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "bf16" if precision == "bfloat16" else "f32"}
    model = openvino.Core().compile_model(path, "CPU", options | {"ENABLE_CPU_PINNING": False})
    return lambda features: model(features)[0]


def exported(runtime, front_end, windows):
    return log_odds(runtime(front_end(torch.from_numpy(windows)).numpy()))


def least_cpu_ms(contestants):
    """For one window. A contestant is a scorer and its batch."""
    times_ms = {name: [] for name in contestants}
    for _ in range(ROUNDS + 1):
        for name, (score, windows) in contestants.items():
            started = time.process_time()
            score(windows)
            times_ms[name].append(1000 * (time.process_time() - started) / len(windows))
    return {name: min(times) for name, times in times_ms.items()}


def contest(name, folder):
    network, _ = make(name)
    windows = voices(ARCHITECTURES[name.partition("-")[0]].cpu_scoring_batch)
    expected, plain = eager(network, "float32", windows[:1])[0], as_published(network)
    paths = {size: folder / f"{size}.onnx" for size in {1, len(windows)}}
    front_ends = {size: export(network, windows[:size], path) for size, path in paths.items()}
    for precision in ["float32"] + ["bfloat16"] * has_bfloat16(torch.device("cpu")):
        ours = Inference(copy.deepcopy(network), precision, may_use_gpu=False)
        contestants = {"ours": (ours, windows)}
        for size, path in paths.items():
            contestants[f"torch, batch {size}"] = partial(eager, plain, precision), windows[:size]
            for rival, runtime in {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino}.items():
                score = partial(exported, runtime(path, precision), front_ends[size])
                contestants[f"{rival}, batch {size}"] = score, windows[:size]
        times_ms = least_cpu_ms(contestants)
        ours_ms, best = times_ms.pop("ours"), min(times_ms, key=times_ms.get)
        ours_off, best_off = (
            np.abs(score(batch)[0] - expected) for score, batch in map(contestants.get, ("ours", best))
        )
        print(
            f"  {name:15} {precision:9} ours {ours_ms:6.1f} ms (off by {ours_off:.0e})  "
            f"{times_ms[best] / ours_ms:4.2f}x {best}: {times_ms[best]:.1f} ms (off by {best_off:.0e})",
            flush=True,
        )


def main(names=()):
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    reuse_freed_memory()  # as scoring jobs do; the rivals gain from it too
    for name in names or [name for name in NETWORKS if name not in LARGE]:
        with tempfile.TemporaryDirectory() as folder:
            contest(name, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
