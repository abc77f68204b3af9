"""How far bfloat16 moves scores on the demo's clips: python -m benchmarks.precision CHECKPOINT ..."""

import sys
from pathlib import Path

import numpy as np

from spoofgauge import evaluate, load_audio, load_detector
from spoofgauge.models.checkpoint_info import read_info

DEMO = Path(__file__).parents[1] / "data" / "demo"


def main(checkpoints):
    files = sorted(DEMO.rglob("*.wav"))
    clips, is_genuine = list(map(load_audio, files)), np.array([file.parent.name == "real" for file in files])
    for path in checkpoints:
        scores = []
        for precision in ("float32", "bfloat16"):
            detector = load_detector(read_info(path).architecture, checkpoint=path, precision=precision)
            if detector.scorer.precision != precision:
                sys.exit("This device has no bfloat16 arithmetic.")
            scores.append(detector.score(clips))
        moved, eers = np.abs(scores[0] - scores[1]), [evaluate(s[is_genuine], s[~is_genuine]).eer for s in scores]
        print(
            f"{path}: scores move by {moved.mean():.3f}, at most {moved.max():.3f}; EER {eers[0]:.1%} to {eers[1]:.1%}"
        )


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
