"""Check every network on a card against its scores on the CPU, and time it beside plain eager torch.

    PYTHONPATH=src python -m benchmarks.gpu [--checkpoints FOLDER] [NETWORK ...]

It needs only torch, numpy and transformers, and exits with 1 if any score is out of bounds.
"""

import argparse
import copy
import statistics
import sys
import time
from functools import partial

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.networks import NETWORKS, as_published, eager, make, voices
from spoofgauge.devices import is_out_of_memory, require_gpu
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.inference import Inference

BATCH = 64  # as detectors have on a card
COMPARED_WINDOWS = 8
EAGER_BATCHES = (16, 64, 256)
PRECISIONS = ("float32", "bfloat16")


def bound(precision, scores):
    """In log-odds. With random weights, clips may differ by less than any fixed bound that bfloat16 could keep."""
    return 1e-3 if precision == "float32" else np.ptp(scores) / 4


def windows_per_s(score, windows, batch_size):
    """From arrays in the host's memory to scores there: the median of at least three batches and 0.3 s."""
    batch, times_s = [windows[index % len(windows)] for index in range(batch_size)], []
    try:
        score(batch)
    except RuntimeError as error:
        if is_out_of_memory(error):
            return 0
        raise
    while len(times_s) < 3 or sum(times_s) < 0.3:
        started = time.perf_counter()
        score(batch)
        times_s.append(time.perf_counter() - started)
    return batch_size / statistics.median(times_s)


def card_s(score, batch):
    """The time for which the card runs kernels or copies."""
    with profile(activities=[ProfilerActivity.CUDA]) as recorded:
        score(batch)
    return sum(event.self_device_time_total for event in recorded.key_averages()) / 1e6


def check(name, checkpoints, windows):
    network, published = make(name, checkpoints, "cuda")
    expected = eager(copy.deepcopy(network).cpu(), "float32", windows[:COMPARED_WINDOWS])
    plain, passed = as_published(network), True
    print(
        f"{name}, {'published' if published else 'random'} weights, scores {expected.min():.3f} to {expected.max():.3f}"
    )
    for precision in PRECISIONS:
        ours = Inference(copy.deepcopy(network), precision)
        together = ours(windows)[:COMPARED_WINDOWS]
        alone = np.concatenate([ours([window]) for window in windows[:COMPARED_WINDOWS]])
        from_cpu, by_batch = np.abs(together - expected).max(), np.abs(together - alone).max()
        agrees = bool(np.maximum(from_cpu, by_batch) <= bound(precision, expected))
        passed &= agrees
        rate = windows_per_s(ours, windows, len(windows))
        busy = card_s(ours, windows) * rate / len(windows)
        print(
            f"  {ours.precision:8} {'ok' if agrees else 'WRONG':5} {rate:6.0f} windows/s, card {busy:4.0%} busy, "
            f"off the CPU by {from_cpu:.0e}, by batch {by_batch:.0e}"
        )
        for rival in ("float32", "tf32") if precision == "float32" else ("bfloat16",):
            score = partial(eager, plain, rival)
            best, size = max((windows_per_s(score, windows, size), size) for size in EAGER_BATCHES)
            off = np.abs(score(windows[:COMPARED_WINDOWS]) - expected).max()
            print(f"    {rate / best:4.1f}x eager {rival}: {best:.0f} at batch {size}, off by {off:.0e}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=f"of {', '.join(NETWORKS)} (default: all)")
    parser.add_argument("--checkpoints", metavar="FOLDER", help="holds the published AASIST.pth and AASIST-L.pth")
    arguments = parser.parse_args()
    if unknown := set(arguments.networks) - set(NETWORKS):
        parser.error(f"no network is called {', '.join(sorted(unknown))}")
    try:
        require_gpu()
    except SpoofgaugeError as error:
        sys.exit(str(error))
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    windows = list(voices(BATCH))
    if wrong := [name for name in arguments.networks or NETWORKS if not check(name, arguments.checkpoints, windows)]:
        sys.exit(f"Scores are out of bounds for {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
