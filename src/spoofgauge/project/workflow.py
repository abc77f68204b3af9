"""What the Snakefile needs from a plan: inputs, resources and the command for each path."""

import logging
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from spoofgauge.errors import SpoofgaugeError, plain_message
from spoofgauge.progress import say
from spoofgauge.project import gpus, paths
from spoofgauge.project.lock import take_lock
from spoofgauge.project.params import read_params
from spoofgauge.project.plan import SHARD_RULES, Job, Plan
from spoofgauge.project.planner import make_plan
from spoofgauge.project.preflight import check_weights
from spoofgauge.project.sources import remember
from spoofgauge.storage.files import PARTIAL_PREFIX, remove

SHARED_STAGE = ("manifest", *SHARD_RULES, "quality")
_CHATTER = (
    "Select jobs",
    "Execute ",
    "Finished jobid",
    "Complete log",
    "Elapsed time",
    "Rules claiming",
    "Using shell",
)
GPU_SCORING_THREADS = 4  # to decode ahead of the card


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except Exception as error:
        say(f"error: {plain_message(error)}")
        sys.exit(1)


def _is_news(record: logging.LogRecord) -> bool:
    """Snakemake has no setting that keeps its count of steps and drops the scheduler's other four lines a job."""
    if getattr(record, "done", 0) == getattr(record, "total", None):
        return False  # the summary and the report's path come last
    return not str(record.msg).startswith(_CHATTER)


class Pipeline:
    rules = paths.RULES
    # The interpreter by its path, since the environment need not be activated.
    command = f"{shlex.quote(sys.executable)} -m spoofgauge.project.jobs".replace("{", "{{").replace("}", "}}")

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        with _plain_errors():
            if config.keys() - {"cluster"}:
                raise SpoofgaugeError("--config and --configfile are not read. Put the settings in params.yaml.")
            # A cluster's job reads the Snakefile again, and must not plan anew.
            self.plan = make_plan(read_params(paths.PARAMS)) if workflow.is_main_process else Plan.load()
            self._pending = self.plan.pending()
            if workflow.is_main_process:
                check_weights(self.plan)
                self._announce()
                logging.getLogger("snakemake.logging").addFilter(_is_news)
        self._cards = 0 if config.get("cluster") else len(gpus.visible_cards())
        self._memory_mb = sys.maxsize if config.get("cluster") else psutil.virtual_memory().total // 2**20
        for name, amount in {} if config.get("cluster") else {"gpu": self._cards, "mem_mb": self._memory_mb}.items():
            if amount and name not in workflow.global_resources:
                workflow.register_resource(name, amount)

    def _announce(self) -> None:
        if needed := sum(job.disk_bytes for job in self._pending):
            free = shutil.disk_usage(".").free
            say(f"The planned work needs about {needed / 1e9:,.2f} GB of disk space; {free / 1e9:,.1f} GB are free.")

    def start(self) -> None:
        """Called before the first job, and not in a dry run."""
        with _plain_errors():
            self._lock = take_lock()
            remove(paths.FAILURES)
            for folder in {Path(job.output).parent for job in self.plan.jobs.values()} | {paths.TRAINING}:
                for left_over in folder.glob(f"{PARTIAL_PREFIX}*"):
                    remove(left_over)
            for folder in (paths.SHARDS, paths.QUALITY, paths.CHECKPOINTS, paths.SCORES):
                folder.mkdir(parents=True, exist_ok=True)  # DVC wants every declared output
            remember(self.plan.identities)
            self.plan.save()

    def report_failures(self) -> None:
        failures = sorted(path.read_text() for path in paths.FAILURES.glob("*.txt"))
        # One fault usually fails many jobs. Each line starts with the job's name.
        causes = {failure.partition(": ")[2]: failure for failure in reversed(failures)}
        say("\nThe run is incomplete, and results/ was not updated. Finished work is kept; run again to go on.")
        for failure in sorted(causes.values()):
            say(f"error: {failure}")

    @property
    def goal(self) -> str:
        return self.plan.goal.output

    def shared_stage(self) -> list[str]:
        return [job.output for job in self._pending if job.rule in SHARED_STAGE]

    def pattern(self, rule: str) -> str:
        """A regular expression for the outputs of one rule. Each folder's keyed paths belong to a single rule."""
        jobs = list(self.plan.of_rule(rule))
        if rule in (*SHARD_RULES, "quality", "score", "import_scores"):
            return "|".join({re.escape(str(Path(job.output).parent)) + "/[^/]+" for job in jobs}) or "(?!)"
        return "|".join(re.escape(job.output) for job in jobs) or "(?!)"

    def _job(self, wildcards: Any) -> Job:
        return self.plan.jobs[wildcards.path]

    def inputs(self, wildcards: Any) -> list[str]:
        """A finished job has none, so neither a clock nor a rebuilt input can make it run again."""
        job, settings = self._job(wildcards), self._workflow.dag_settings
        forced = self._workflow.is_main_process and (settings.forceall or settings.forcerun or settings.forcetargets)
        return job.input_paths if forced or not Path(job.output).exists() else []

    def threads(self, wildcards: Any) -> int:
        job = self._job(wildcards)
        return max(job.threads, GPU_SCORING_THREADS) if self._cards and job.rule == "score" else job.threads

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return min(self._job(wildcards).memory_mb * attempt, self._memory_mb)

    @staticmethod
    def minutes(first_attempt: int) -> Callable[..., int]:
        return lambda wildcards, attempt: first_attempt * attempt

    @property
    def gpu(self) -> int:
        return min(self._cards, 1)
