"""A whole study, against a script on ONNX Runtime and visqol-python whose corruptions are counted free."""

import logging
import os
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from visqol import VisqolApi

from benchmarks.networks import make
from benchmarks.scoring import export, exported, onnx_runtime
from benchmarks.timing import SPOOFGAUGE, cpu_seconds, show, speech_files
from spoofgauge import load_audio
from spoofgauge.corruptions.parsing import make_recipes

CLIPS, WINDOW_SAMPLES = 40, 64_600
CORRUPTIONS = {
    "gaussian_noise": [10, 20, 30],
    "low_pass": [0.3, 0.5],
    "pitch_shift": [-1, 1],
    "mp3": [16, 32],
    "opus": [16],
}
PARAMS = f"""
corpora: {{audio: {{format: folders, root: audio, split: test}}}}
corruptions: {CORRUPTIONS}
detectors: {{aasist: {{published: aasist}}}}
"""


def script_cpu_s(files, checkpoints):
    """Only its ViSQOL and its scoring are timed: no imports, export, decoding, corruption, statistics or report."""
    logging.getLogger("visqol").setLevel(logging.ERROR)
    api = VisqolApi()
    api.create(mode="speech", use_lattice_model=False)
    front_end = export(make("aasist", checkpoints)[0], np.zeros((1, WINDOW_SAMPLES), np.float32), "aasist.onnx")
    session, spent_s = onnx_runtime("aasist.onnx", "float32"), 0
    api.measure_from_arrays(*[load_audio(files[0])] * 2, 16_000)  # compiles
    for clean in map(load_audio, files):
        degraded = [audio for recipe in make_recipes(CORRUPTIONS) for audio in recipe.apply(clean, 16_000, 0, "")]
        started = cpu_seconds()
        for audio in degraded:
            api.measure_from_arrays(clean, audio, 16_000)
        for audio in (clean, *degraded):
            exported(session, front_end, np.resize(audio, (1, WINDOW_SAMPLES)))
        spent_s += cpu_seconds() - started
    return spent_s


def main():
    files, checkpoints = speech_files()[:CLIPS], Path(os.environ["SPOOFGAUGE_REFERENCE_DATA"], "checkpoints")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number, file in enumerate(files):
            place = Path("audio", ("real", "fake")[number % 2])  # the labels do not matter to the time
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, place)
        Path("params.yaml").write_text(PARAMS)
        baseline_s = script_cpu_s(files, checkpoints)
        levels = [f"--with={name}:{','.join(map(str, levels))}" for name, levels in CORRUPTIONS.items()]
        for words in (["run"], ["measure", "audio", "--detector", "aasist", "--results", "measured", *levels]):
            started, variables = cpu_seconds(), os.environ | {"SPOOFGAUGE_WEIGHTS": str(checkpoints)}
            subprocess.run([SPOOFGAUGE, *words], env=variables, capture_output=True, check=True)
            show(f"spoofgauge {words[0]}", baseline_s, cpu_seconds() - started)
