"""Wall time of the command line, and of a run with nothing to do."""

import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import soundfile
from ruamel.yaml import YAML

from benchmarks.timing import SPOOFGAUGE, speech_files
from spoofgauge.corpora.vocoded import PAPER_VOCODERS
from spoofgauge.project.params import read_params
from spoofgauge.project.planner import make_plan
from spoofgauge.storage.files import write_text


def wall_s(*words):
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([SPOOFGAUGE, *map(str, words)], capture_output=True, check=True, timeout=60)
        times.append(time.perf_counter() - started)
    return min(times)


def idle_run_s():
    """The results are marked as made, since their content does not affect the time to find that out."""
    plan = make_plan(read_params(Path("params.yaml")))
    for job in plan.of_rule("manifest", "quality", "score"):
        write_text(Path(job.output), "")
    goal = Path(plan.goal.output)
    goal.mkdir(parents=True)
    (goal / "summary.json").write_text("{}")
    (goal / "notes.txt").touch()
    return wall_s("run")


def paper_project(utterances):
    """The paper's preset on WaveFake's layout, with Whisper-tiny's files standing for all large weights."""
    folders = ["LJSpeech-1.1/wavs", *(f"wavefake/ljspeech_{name}" for name in PAPER_VOCODERS)]
    rng = np.random.default_rng(0)
    for folder in (Path("corpora", name) for name in folders):
        folder.mkdir(parents=True)
        for number in range(utterances):
            soundfile.write(folder / f"LJ{number // 1000:03d}-{number % 1000:04d}.wav", rng.uniform(-1, 1, 100), 16_000)
    yaml = YAML(typ="safe")
    params = yaml.load(Path("params.yaml"))
    del params["corpora"]["in_the_wild"], params["studies"]["speakers"]
    params["corruptions"] |= {name: {"weights": "openai/whisper-tiny"} for name in ("encodec", "dac")}
    params["corruptions"] |= {
        f"{name}_": {"use": "mimi"} for name in ("facodec", "audiodec") if params["corruptions"].pop(name)
    }
    for detector in params["detectors"].values():
        if detector["architecture"] in ("clap", "wav2vec2", "hubert", "wav2vec2_bert", "whisper"):
            detector |= {"backbone": "openai/whisper-tiny", "size": None, "train": None}
    yaml.dump(params, Path("params.yaml"))


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(f"  --help: {wall_s('--help'):.2f} s")
        for step in ("mp3:16", "low_pass:0.3", "pitch_shift:1", "replay:low"):
            print(f"  corrupt --with {step}: {wall_s('corrupt', speech_files()[0], 'out.wav', '--with', step):.2f} s")
        print(f"  quality: {wall_s('quality', speech_files()[0], 'out.wav'):.2f} s")
        for preset in ("demo", "paper"):
            subprocess.run([SPOOFGAUGE, "init", preset, "--preset", preset], capture_output=True, check=True)
        with chdir("demo"):
            print(f"  nothing to do, demo: {idle_run_s():.1f} s", flush=True)
        with chdir("paper"):
            paper_project(14_300)
            print(f"  nothing to do, paper preset on 100,100 files: {idle_run_s():.1f} s")
