"""Large corpora: a real run on 50,000 short clips, and planning 700,000."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import soundfile

from benchmarks.timing import SPOOFGAUGE
from spoofgauge import load_audio
from spoofgauge.project.paths import TEMPLATE

PARAMS = """
corpora: {many: {format: manifest, path: clips.csv, split: test}}
detectors: {level: {python: "level.py:load", window: 16000}}
store_audio: false
"""
CLIP_SAMPLES = 12_000


def write_project(folder, files, rows):
    """Each file is another stretch of the demo's speech. Rows past the files are links, which are only planned."""
    speech = [load_audio(file) for file in sorted((TEMPLATE / "data" / "demo" / "real").iterdir())]
    for number in range(rows):
        path = folder / "audio" / str(number // 1000) / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < files:
            soundfile.write(path, speech[number % len(speech)][number // len(speech) * 7 :][:CLIP_SAMPLES], 16_000)
        else:
            path.symlink_to(TEMPLATE / "data" / "demo" / "real" / "en-agent-pass.wav")
    lines = (f"audio/{number // 1000}/{number}.wav,{('real', 'fake')[number % 2]}\n" for number in range(rows))
    (folder / "clips.csv").write_text("path,label\n" + "".join(lines))
    (folder / "level.py").write_text("def load():\n    return lambda batch: batch.std(axis=1) - 1\n")


def watched(folder, *options):
    """The run's time, and the most memory and audio in flight that it had at once."""
    started, memory, in_flight = time.perf_counter(), 0, 0
    run = psutil.Popen([SPOOFGAUGE, "run", *options], cwd=folder, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
        try:
            memory = max(memory, sum(each.memory_info().rss for each in [run, *run.children(recursive=True)]))
            in_flight = max(in_flight, size_bytes(folder / ".spoofgauge" / "audio"))
        except (psutil.Error, OSError):  # a job ended, or discarded its audio, meanwhile
            continue
        time.sleep(0.5)
    assert ended[1] == 0
    return (
        f"{time.perf_counter() - started:.0f} s, {ended[2].ru_utime + ended[2].ru_stime:.0f} CPU s, "
        f"{memory / 1e6:,.0f} MB of memory, {in_flight / 1e6:,.0f} MB in flight, "
        f"{size_bytes(folder / 'data') / 1e6:,.0f} MB kept"
    )


def size_bytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, 50_000, 50_000)
        (folder / "params.yaml").write_text(PARAMS + "corruptions: {gaussian_noise: [20], low_pass: [0.3]}")
        print(f"  50,000 clips under a noise and a filter: {watched(folder)}", flush=True)
        print(f"  the same with nothing to do: {watched(folder)}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, 0, 700_000)
        (folder / "params.yaml").write_text(PARAMS)
        print(f"  planning 700,000 clips under the default corruptions: {watched(folder, '--dry-run')}")
