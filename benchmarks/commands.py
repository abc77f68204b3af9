"""Each interface on a small job and a larger one, in wall and CPU time."""

import shutil
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.timing import SPOOFGAUGE, cpu_seconds, speech_files
from spoofgauge import measure
from spoofgauge.project.paths import TEMPLATE

CORRUPTIONS = {"gaussian_noise": [10, 20], "mp3": [16]}
PARAMS = f"""
corpora: {{audio: {{format: folders, root: audio, split: test}}}}
corruptions: {CORRUPTIONS}
detectors: {{level: {{python: "level.py:load"}}}}
"""


def show(name, function, before=lambda: None):
    times = []
    for _ in range(3):
        before()
        started = time.perf_counter(), cpu_seconds()
        function()
        times.append((time.perf_counter() - started[0], cpu_seconds() - started[1]))
    print(f"  {name:48} {min(wall for wall, _ in times):6.2f} s {min(cpu for _, cpu in times):6.2f} CPU s", flush=True)


def command(*words):
    return lambda: subprocess.run([SPOOFGAUGE, *map(str, words)], capture_output=True, check=True)


def forget():
    for folder in ("data", "results", ".spoofgauge"):
        shutil.rmtree(folder, ignore_errors=True)


def study(clips):
    for label in ("real", "fake"):
        shutil.rmtree(f"audio/{label}", ignore_errors=True)
        Path("audio", label).mkdir(parents=True)
        for file in sorted((TEMPLATE / "data" / "demo" / label).rglob("*.wav"))[: clips // 2]:
            shutil.copy(file, f"audio/{label}")
    detector, levels = ("--detector", "level.py:load"), ("--with", "gaussian_noise:10,20", "--with", "mp3:16")
    show(
        f"{clips} clips: measure in Python", lambda: measure(lambda b: b.std(axis=1), "audio", corruptions=CORRUPTIONS)
    )
    show(f"{clips} clips: spoofgauge measure", command("measure", "audio", *detector, *levels), forget)
    show(f"{clips} clips: spoofgauge run", command("run"), forget)
    show(f"{clips} clips: spoofgauge run, with nothing to do", command("run"))
    show(f"{clips} clips: spoofgauge detect", command("detect", *detector, *Path("audio").rglob("*.wav")))


def main():
    speech = speech_files()[0]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        show("--help", command("--help"))
        for step in ("mp3:16", "pitch_shift:1"):
            show(f"corrupt --with {step}", command("corrupt", speech, "out.wav", "--with", step))
        show("quality", command("quality", speech, "out.wav"))
        Path("params.yaml").write_text(PARAMS)
        Path("level.py").write_text("def load():\n    return lambda batch: batch.std(axis=1)\n")
        for clips in (12, 200):
            study(clips)
