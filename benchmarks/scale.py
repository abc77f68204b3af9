"""The pipeline on more and more clips: a filter, a noise and a trivial detector."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.timing import SPOOFGAUGE
from spoofgauge.project.paths import TEMPLATE

PARAMS = """
corpora: {tiled: {format: folders, root: audio, split: test}}
corruptions: {gaussian_noise: [20], low_pass: [0.3]}
detectors: {level: {python: "level.py:load"}}
"""


def measure(clips, cores):
    sources = sorted((TEMPLATE / "data" / "demo" / "real").iterdir())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(clips):
            link = folder / "audio" / ("real", "fake")[number % 2] / f"{number}.wav"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(sources[number % len(sources)])
        (folder / "params.yaml").write_text(PARAMS)
        (folder / "level.py").write_text("def load():\n    return lambda batch: batch.std(axis=1)\n")
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(
            subprocess.Popen([SPOOFGAUGE, "run", "--cores", str(cores)], cwd=folder, **quiet).pid, 0
        )
        assert status == 0
        print(
            f"  {clips:5,} clips, {cores} cores: {time.perf_counter() - started:4.0f} s, "
            f"{usage.ru_utime + usage.ru_stime:4.0f} CPU s, largest process {usage.ru_maxrss / 1024:.0f} MB",
            flush=True,
        )


def main():
    for clips, cores in ((108, 2), (1080, 2), (5240, 2)):
        measure(clips, cores)
