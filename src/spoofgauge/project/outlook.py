"""What a run will take, told before it starts."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.project.job import Job
from spoofgauge.project.machine import Machine
from spoofgauge.project.planner.packing import MOST_PASSING_BYTES
from spoofgauge.project.planner.steps import Step

QUICK_S = 10  # less work than this is done in the time that Snakemake and its jobs take to start


@dataclass
class Outlook:
    steps: Sequence[Step]
    jobs: Sequence[Job]
    machine: Machine
    is_upgrade: bool = False

    @property
    def disk_bytes(self) -> int:
        passing = sum(step.passing_bytes for step in self.steps)
        return sum(step.kept_bytes for step in self.steps) + min(passing, self.machine.cores * MOST_PASSING_BYTES)

    def refuse_too_large(self) -> None:
        free = shutil.disk_usage(next(folder for folder in (paths.SHARDS, paths.DATA, Path()) if folder.exists())).free
        if self.disk_bytes > free:
            keeps_audio = any(step.makes and step.kept_bytes and step.rule.startswith("corrupt") for step in self.steps)
            remedy = "Set `store_audio: false`, which keeps scores and quality but no corrupted audio; or free"
            raise SpoofgaugeError(
                f"the planned work needs about {_size(self.disk_bytes)} of disk space, and {_size(free)} are free. "
                f"{remedy if keeps_audio else 'Use fewer clips with `max_clips`, or free'} some space."
            )

    def __str__(self) -> str:
        on_cores, on_cards = (sum(job.needs.seconds for job in self.jobs if job.needs.gpu == gpu) for gpu in (0, 1))
        wall_s = max(
            on_cores / self.machine.slots(gpu=False),
            on_cards / self.machine.slots(gpu=True),
            max((job.needs.seconds for job in self.jobs), default=0),
        )
        counts = ", ".join(f"{count:,} {rule}" for rule, count in Counter(job.rule for job in self.jobs).items())
        work = f"{_duration(on_cores)} on one core" + (f" and {_duration(on_cards)} on one card" if on_cards else "")
        then = " The rest is planned once the work of spoofgauge 0.1 has been taken over." if self.is_upgrade else ""
        return (
            f"The planned work needs about {_size(self.disk_bytes)} of disk space and {_duration(wall_s)} ({work}). "
            f"Jobs: {counts or 'none'}.{then}"
        )


def is_quick(jobs: Sequence[Job]) -> bool:
    """Whether Snakemake would only slow them. The report is one job at the end, so it never counts."""
    return sum(job.needs.seconds for job in jobs if job.rule != "report") < QUICK_S


def _size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:,.0f} MB"


def _duration(seconds: float) -> str:
    return next(
        f"{seconds / s:,.0f} {unit}" for s, unit in ((3600, "h"), (60, "min"), (1, "s")) if seconds >= 2 * s or s == 1
    )
