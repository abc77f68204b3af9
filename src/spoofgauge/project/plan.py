"""A plan: every job that the parameters imply, by the keyed path that it makes."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.project import paths
from spoofgauge.project.params import Params
from spoofgauge.storage import parquet
from spoofgauge.storage.files import write_text

SHARD_RULES = ("clean", "corrupt", "corrupt_neural", "import_shard")
FOLDER_RULES = (*SHARD_RULES, "train", "metrics", "report")


@dataclass
class Job:
    rule: str
    output: str
    inputs: dict[str, list[str]] = field(default_factory=dict)  # other jobs' outputs, by their role
    corpus: str = ""
    split: str = "test"
    shard: int = 0
    corruption: str = CLEAN
    detector: str = ""
    sources: list[str] = field(default_factory=list)
    threads: int = 1
    memory_mb: int = 1000
    disk_bytes: int = 0

    @property
    def input_paths(self) -> list[str]:
        return list(dict.fromkeys(path for paths in self.inputs.values() for path in paths))

    def paths(self, role: str) -> list[Path]:
        return [Path(path) for path in self.inputs[role]]

    def __str__(self) -> str:
        subject = [self.detector, self.corpus, self.corruption if self.corpus and self.rule != "train" else ""]
        return " ".join(
            filter(None, [self.rule.replace("_", " "), *subject, self.split if self.split != "test" else ""])
        )


@dataclass
class Plan:
    params: Params
    jobs: dict[str, Job]
    stamps: dict[str, dict[str, str]]  # each source's files, as they were when their identity was taken
    identities: dict[str, str]

    @property
    def goal(self) -> Job:
        return next(reversed(self.jobs.values()))

    def add(self, job: Job) -> str:
        self.jobs[job.output] = job
        return job.output

    def of_rule(self, *rules: str) -> Iterator[Job]:
        return (job for job in self.jobs.values() if job.rule in rules)

    def read_manifest(self, corpus: str) -> pl.DataFrame:
        [job] = (job for job in self.of_rule("manifest") if job.corpus == corpus)
        return parquet.read(Path(job.output), "manifest")

    def pending(self, redo: Collection[str] = ()) -> list[Job]:
        """The jobs that a run will start. A file is current exactly when it exists, whatever became of its inputs."""
        wanted, found = [self.goal.output, *self.jobs.keys() & redo], {}
        while wanted:
            output = wanted.pop()
            if output not in found and (output in redo or not Path(output).exists()):
                found[output] = self.jobs[output]
                wanted += self.jobs[output].input_paths
        return list(found.values())

    def save(self) -> None:
        """For the jobs, which must see the parameters that were planned even if params.yaml is edited meanwhile."""
        jobs = [vars(job) for job in self.jobs.values()]
        params = self.params.model_dump(mode="json", exclude_unset=True)
        write_text(paths.PLAN, json.dumps({**vars(self), "params": params, "jobs": jobs}))

    @classmethod
    def load(cls) -> Self:
        saved: dict[str, Any] = json.loads(paths.PLAN.read_bytes())
        jobs = {job["output"]: Job(**job) for job in saved["jobs"]}
        return cls(Params.model_validate(saved["params"]), jobs, saved["stamps"], saved["identities"])
