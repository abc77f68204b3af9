"""One run at a time in a folder, its jobs included."""

import getpass
import shutil
import subprocess
import time
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say
from spoofgauge.project import paths

POLL_S = 5
ON_CLUSTER = "on-cluster"  # a file in the folder of a run whose jobs went to Slurm


def take_lock() -> AcquireReturnProxy:
    """The operating system frees the lock when its holder dies, so a killed run leaves nothing to unlock."""
    try:
        held = FileLock(paths.LOCK).acquire(blocking=False)
    except Timeout:
        raise SpoofgaugeError("another run is at work in this folder. Wait for it, or stop it.") from None
    _wait_for_earlier_jobs()
    return held


def _wait_for_earlier_jobs() -> None:
    """Jobs outlive a run whose connection dropped. Their work counts, and must not be done twice at once."""
    if live := _live_jobs():
        say(f"Waiting for jobs that an earlier run left at work: {some(live)}. Stop them, if you do not want that.")
    while live:
        time.sleep(POLL_S)
        live = _live_jobs()


def _live_jobs() -> list[str]:
    on_cluster = [marker.parent.name for marker in paths.RUNS.glob(f"*/{ON_CLUSTER}")]
    in_slurm = _slurm_jobs(on_cluster) if on_cluster and shutil.which("squeue") else []
    return in_slurm or [lock.stem for lock in paths.RUNS.glob("*/*.lock") if _is_held(lock)]


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _slurm_jobs(runs: list[str]) -> list[str]:
    """Queued ones hold no lock yet. Snakemake puts a job's wildcards, and so its run's name, in its comment."""
    query = ["squeue", "--noheader", "--user", getpass.getuser(), "--format", "%i %k"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    if listed.returncode:
        raise SpoofgaugeError(
            f"cannot ask Slurm whether an earlier run's jobs still live ({listed.stderr.strip()}). "
            f"Try again, or delete {paths.RUNS} if you know that they have ended."
        )
    return [f"Slurm job {line.split()[0]}" for line in listed.stdout.splitlines() if any(run in line for run in runs)]
