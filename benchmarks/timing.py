"""CPU time, child processes included, on real speech."""

import os
import resource
import sys
from pathlib import Path

from spoofgauge import load_audio

SPOOFGAUGE = str(Path(sys.executable).with_name("spoofgauge"))


def speech_files():
    folder = os.environ.get("SPOOFGAUGE_REFERENCE_DATA")
    if not folder:
        sys.exit("Set SPOOFGAUGE_REFERENCE_DATA to a folder that holds LJ Speech clips in ljspeech/wavs.")
    return sorted(Path(folder, "ljspeech", "wavs").glob("*.wav"))


def clips():
    """A short clip, one of the usual length, and a long one."""
    import numpy as np

    speech = np.concatenate([load_audio(file) for file in speech_files()[10:20]])
    return {f"{seconds:g} s": speech[: int(16_000 * seconds)] for seconds in (2, 6.5, 30)}


def cpu_seconds():
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(usage.ru_utime + usage.ru_stime for usage in used)


def least_cpu_s(function, repeats=3):
    function()  # compiling and caches are not the steady state
    times = []
    for _ in range(repeats):
        started = cpu_seconds()
        function()
        times.append(cpu_seconds() - started)
    return min(times)


def show(name, baseline_s, ours_s, per=1):
    baseline_ms, ours_ms = 1000 * baseline_s / per, 1000 * ours_s / per
    print(
        f"  {name:42} baseline {baseline_ms:8.1f} ms   ours {ours_ms:7.1f} ms   {baseline_s / ours_s:5.1f}x", flush=True
    )


def compare(name, baseline, ours, per=1, repeats=3):
    show(name, least_cpu_s(baseline, repeats), least_cpu_s(ours, repeats), per)
