"""What the Snakefile needs from a run: each round's jobs, and each job's inputs, resources and command."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from spoofgauge.errors import SpoofgaugeError, plain_message
from spoofgauge.progress import say
from spoofgauge.project import paths
from spoofgauge.project.goals import goal_named
from spoofgauge.project.job import RULES, Job
from spoofgauge.project.lock import take_lock
from spoofgauge.project.machine import Machine
from spoofgauge.project.params import read_params
from spoofgauge.project.run import Run
from spoofgauge.storage.files import write_text

PARAMS_VARIABLE = "SPOOFGAUGE_PARAMS"  # Snakemake's --config would replace all that the profile sets there
_CONFIG = {"cluster", "cpu_partition", "gpu_partition"}
_CHATTER = (
    *("Select jobs", "Execute ", "Finished jobid", "Complete log", "Elapsed time", "Rules claiming", "Using shell"),
    *("DAG of jobs", "Touching output", "Updating checkpoint", "Job stats", "Provided ", "Assuming ", "Building DAG"),
)
SPARE_MINUTES, TIMES_THE_ESTIMATE = 15, 4
TRAINING_MINUTES = 720  # a retry goes on from the last epoch


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except Exception as error:
        say(f"error: {plain_message(error)}")
        sys.exit(1)


class Workflow:
    """Only the scheduler plans. A cluster's job reads the Snakefile again, and finds its plan in a file."""

    rules = paths.TEMPLATE / "workflow" / "rules.smk"
    round_output = f"{paths.RUNS}/{{run}}/round-{{number}}"
    # The interpreter by its path, since the environment need not be activated.
    command = (
        f"{shlex.quote(sys.executable)} -m spoofgauge.project.job".replace("{", "{{").replace("}", "}}")
        + " {params.job:q} {threads} {resources.gpu}"
    )

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self._workflow, self._config, self._checkpoints = workflow, config, checkpoints
        self._run: Run | None = None
        self._rounds: list[list[Job]] = []
        self._jobs: dict[str, Job] = {}
        with _plain_errors():
            if config.keys() - _CONFIG:
                raise SpoofgaugeError("--config and --configfile are not read. Put the settings in params.yaml.")
        self._memory_mb = sys.maxsize if config.get("cluster") else psutil.virtual_memory().total // 2**20
        if workflow.is_main_process:
            logging.getLogger("snakemake.logging").addFilter(self._is_news)
        for name, amount in (
            {} if config.get("cluster") else {"gpu": Machine().cards, "mem_mb": self._memory_mb}.items()
        ):
            if amount and name not in workflow.global_resources:
                workflow.register_resource(name, amount)

    def all(self, wildcards: Any) -> list[str]:
        return self._reach("all")

    def shards(self, wildcards: Any) -> list[str]:
        return self._reach("shards")

    def round_inputs(self, wildcards: Any) -> list[str]:
        return [self.job_output(job.rule, wildcards.run, job.number) for job in self._rounds[int(wildcards.number)]]

    @staticmethod
    def job_output(rule: str, run: str = "{run}", number: object = "{number}") -> str:
        return f"{paths.RUNS}/{run}/{rule}-{number}.done"

    @staticmethod
    def job_file(wildcards: Any, output: Any) -> str:
        return str(Path(output[0]).with_suffix(".json"))

    def kinds_of_job(self) -> list["JobSettings"]:
        return [JobSettings(rule, self._jobs, self._config, self._memory_mb) for rule in RULES]

    def succeed(self) -> None:
        if self._run:
            with _plain_errors():
                self._run.finish()

    def fail(self) -> None:
        if self._run:
            say(f"\nerror: {self._run.failures()}")

    def _reach(self, goal: str) -> list[str]:
        """Snakemake calls this anew after each checkpoint, and `get` raises until its round is done."""
        with _plain_errors():
            run = self._run = self._run or self._begin(goal)
        for number in count():
            if number == len(self._rounds):
                with _plain_errors():
                    if not (jobs := next(filter(None, self._later), None)):
                        break
                    self._rounds.append(jobs)
                    for job in jobs:
                        self._jobs[job.name] = job
                        write_text(run.folder / f"{job.name}.json", job.model_dump_json())
            self._checkpoints.round.get(run=run.folder.name, number=number)
        return []

    def _begin(self, goal: str) -> Run:
        if self._config.get("cluster"):
            cards = 0 if self._config.get("gpu_partition") == "none" else self._workflow.nodes
            machine = Machine(self._workflow.nodes, cards, is_cluster=True)
        else:
            machine = Machine(self._workflow.resource_settings.cores or 1)
        params_file = Path(os.environ.get(PARAMS_VARIABLE, paths.PARAMS))
        params = read_params(params_file)
        run = Run(params, goal_named(goal, params), machine, params_file)
        run.announce()
        self._later: Iterator[list[Job]] = iter(())
        if not self._workflow.dryrun:
            self._lock = take_lock()
            run.start()
            self._later = run.rounds()
        return run

    @staticmethod
    def _is_news(record: logging.LogRecord) -> bool:
        """Snakemake has no setting that keeps its count of steps and drops the scheduler's other lines."""
        if getattr(record, "done", 0) == getattr(record, "total", None):
            return False  # the summary and the report's path come last
        return not str(record.msg).startswith(_CHATTER)


@dataclass
class JobSettings:
    """The functions of one rule's directives."""

    rule: str
    planned: dict[str, Job]
    config: Mapping[str, Any]
    most_memory_mb: int

    def priority(self, wildcards: Any) -> float:
        return self._job(wildcards).seconds_to_end

    def inputs(self, wildcards: Any) -> list[str]:
        return [Workflow.job_output(rule, wildcards.run, number) for rule, number in self._job(wildcards).after]

    def threads(self, wildcards: Any) -> int:
        return self._job(wildcards).needs.threads

    def resources(self) -> dict[str, Any]:
        """The rule asks for its card and partition itself, so that setting another resource cannot remove them."""
        asked = {"mem_mb": self._memory_mb, "runtime": self._minutes, "gpu": self._cards}
        return asked | ({"slurm_partition": self._partition} if "cpu_partition" in self.config else {})

    def _memory_mb(self, wildcards: Any, attempt: int) -> int:
        return min(self._job(wildcards).needs.memory_mb * attempt, self.most_memory_mb)

    def _minutes(self, wildcards: Any, attempt: int) -> int:
        minutes = SPARE_MINUTES + round(TIMES_THE_ESTIMATE * self._job(wildcards).needs.seconds / 60)
        return attempt * (TRAINING_MINUTES if self.rule == "train" else minutes)

    def _cards(self, wildcards: Any) -> int:
        return int(self._job(wildcards).needs.gpu)

    def _partition(self, wildcards: Any) -> str:
        usual = self.config["cpu_partition"]
        return str(self.config.get("gpu_partition", usual) if self._cards(wildcards) else usual)

    def _job(self, wildcards: Any) -> Job:
        name = f"{self.rule}-{wildcards.number}"
        if name not in self.planned:
            self.planned[name] = Job.model_validate_json((paths.RUNS / wildcards.run / f"{name}.json").read_bytes())
        return self.planned[name]
