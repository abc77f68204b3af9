"""A small project to run, and miniature corpora."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

import polars as pl
import soundfile
from ruamel.yaml import YAML

from spoofgauge import load_audio
from spoofgauge.cli import main
from spoofgauge.project.goals import Goal
from spoofgauge.project.params import read_params
from spoofgauge.project.planner import project as planner
from spoofgauge.project.planner.report import report_job
from spoofgauge.project.run import Run
from spoofgauge.project.scaffold import PROJECT_FILES
from tests.support.signals import DEMO, REPOSITORY

BIN = Path(sys.executable).parent
COSTLY = ("decode", "import", "corrupt", "assess", "train", "score", "import scores", "convert")

# The fakes of the small corpus are dull, so this separates them until noise brightens them.
BRIGHTNESS = """
import numpy as np

def load():
    return lambda batch: np.log((np.abs(np.diff(batch)).mean(axis=1) + 1e-9) / (np.abs(batch).mean(axis=1) + 1e-9))
"""


def write_clip(path, number, dull=False, seconds=1.0):
    """A second of real speech, different for each number."""
    prompts = sorted(DEMO.glob("real/en-*.wav"))
    audio = load_audio(prompts[number % len(prompts)])[8000 + 160 * (number // len(prompts)) :][: int(16_000 * seconds)]
    if dull:
        audio = pl.Series(audio).rolling_mean(24, min_samples=1).to_numpy()
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, 16_000, format="FLAC" if path.suffix == ".flac" else "WAV")


def environment():
    # Without numba's and OpenMP's limits, which the pipeline must set for itself.
    kept = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_MAX_THREADS"))}
    return kept | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


class Project:
    def __init__(self, root, pairs=6):
        self.root = root
        for name, origin in PROJECT_FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (REPOSITORY / origin).is_dir() else shutil.copy)(REPOSITORY / origin, root / name)
        for number in range(pairs):
            write_clip(root / "audio" / "real" / f"clip{number}.wav", number)
            write_clip(root / "audio" / "fake" / f"maker{number % 2}" / f"clip{number}.wav", number, dull=True)
        (root / "brightness.py").write_text(BRIGHTNESS)
        self.params = {
            "corpora": {"calls": {"format": "folders", "root": "audio", "split": "test"}},
            "corruptions": {"gaussian_noise": [0, 40], "mp3": [16]},
            "detectors": {"mine": {"python": "brightness.py:load"}},
            "statistics": {"resamples": 100},
        }
        self.save()

    def save(self):
        yaml = YAML(typ="safe")
        yaml.sort_base_mapping_type_on_output = False
        yaml.dump(self.params, self.root / "params.yaml")

    def planned(self, goal=None):
        """A run that has not started."""
        self.save()
        return Run(read_params(Path("params.yaml")), goal or Goal())

    def plan(self):
        with chdir(self.root):
            self.save()
            return planner.Project(read_params(Path("params.yaml"))).plan()

    def pending(self):
        """How many units a run would make, by the kind of work. Users' detectors are taken to be as last probed."""
        with chdir(self.root):
            tasks = [task for job in self.planned().outlook.jobs for task in job.tasks if task.kind in COSTLY]
        return sum((Counter({task.kind: len(getattr(task, "units", [task]))}) for task in tasks), Counter())

    def build(self, report=False):
        """Run in this process, and return the metrics. Drawing the report takes longer than all the rest."""
        with chdir(self.root):
            goal = Goal()
            goal.reports = report
            run = self.planned(goal)
            run.do_all_here()
            [task] = report_job(run.plan)[0].tasks
            self.found = task.results(run.params)
            self.found.clips  # noqa: B018  (read while the project is the working directory)
        return self.found.metrics

    def call(self, *command, check=True, **variables):
        done = subprocess.run(command, cwd=self.root, env=environment() | variables, capture_output=True, text=True)
        done.output = done.stdout + done.stderr
        assert not check or done.returncode == 0, done.output
        return done

    def run(self, *options, check=True, **variables):
        self.save()
        return self.call("spoofgauge", "run", *options, check=check, **variables)

    def results(self):
        return pl.read_csv(self.root / "results" / "metrics.csv", schema_overrides={"level": pl.String})

    def stored(self):
        """Each costly file, and when it was written."""
        files = (
            path for path in (self.root / "data").rglob("*") if path.suffix in (".tar", ".parquet", ".safetensors")
        )
        return {path.relative_to(self.root): path.stat().st_mtime_ns for path in files}


def cli(*words):
    main([str(word) for word in words])
