"""How far bfloat16 moves the demo's scores. After `make demo`: python -m benchmarks.precision"""

import contextlib
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from torch.nn import functional

from spoofgauge import evaluate, load_detector
from spoofgauge.models.checkpoint_info import read_info
from spoofgauge.storage import shards


def emulated():
    """Without bfloat16 arithmetic, round as it does: inputs, weights and results, with sums in float32."""

    def rounded(operation, x, weight, bias, *shape):
        with torch.autocast("cpu", enabled=False):
            return operation(x.float(), weight.float(), None if bias is None else bias.float(), *shape).to(x.dtype)

    def convolution(x, weight, bias, padding, stride, dilation, groups, *_):
        return rounded(functional.conv2d, x, weight, bias, stride, padding, dilation, groups)

    return mock.patch.multiple(
        torch.ops.mkldnn,
        _is_mkldnn_bf16_supported=lambda: True,
        _reorder_linear_weight=lambda weight, *_: weight,
        _reorder_convolution_weight=lambda weight, *_: weight,
        _linear_pointwise=lambda x, weight, bias, *_: rounded(functional.linear, x, weight, bias),
        _convolution_pointwise=convolution,
    )


def main():
    clips = list(shards.read_shard(next(Path("data/shards").glob("*/clean-*/00000/clean.tar"))))
    is_genuine = np.array([clip["label"] == "genuine" for clip, _ in clips])
    for path in sorted(Path("data/checkpoints").glob("*/model.safetensors")):
        scores = []
        for precision in ("float32", "bfloat16"):
            detector = load_detector(read_info(path).architecture, checkpoint=path, precision=precision)
            native = precision == "float32" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
            with contextlib.nullcontext() if native else emulated():
                scores.append(detector.score([audio for _, audio in clips], ids=[clip["id"] for clip, _ in clips]))
        moved, eers = np.abs(scores[0] - scores[1]), [evaluate(s[is_genuine], s[~is_genuine]).eer for s in scores]
        print(
            f"{path.parent.name}: scores move by {moved.mean():.3f}, at most {moved.max():.3f}; "
            f"EER {eers[0]:.1%} to {eers[1]:.1%}"
        )


if __name__ == "__main__":
    main()
