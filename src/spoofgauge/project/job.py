"""A job is the tasks that one process does in turn. To do one: python -m spoofgauge.project.job FILE THREADS GPUS."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Literal, get_args

if __name__ == "__main__":  # Snakemake limits OpenMP and BLAS. polars reads its own limit when it is imported.
    os.environ.setdefault("POLARS_MAX_THREADS", sys.argv[2])

from filelock import FileLock
from pydantic import BaseModel, Field

from spoofgauge.errors import plain_message
from spoofgauge.process_tuning import spare_full_collections
from spoofgauge.progress import say
from spoofgauge.project import gpus
from spoofgauge.project.params import Params
from spoofgauge.project.tasks.audio import Assess, Corrupt, Decode, Discard, Import, Inspect
from spoofgauge.project.tasks.base import Context
from spoofgauge.project.tasks.detectors import ImportScores, Probe, Score, Train
from spoofgauge.project.tasks.report import Report
from spoofgauge.project.tasks.search import SearchShard
from spoofgauge.project.upgrade.conversion import Convert
from spoofgauge.storage.files import write_text

Rule = Literal[
    "inspect",
    "probe",
    "upgrade",
    "clean",
    "corrupt",
    "corrupt_neural",
    "quality",
    "train",
    "score",
    "search",
    "transfer",
    "report",
]
RULES: tuple[Rule, ...] = get_args(Rule)  # a job needs only the jobs of earlier rules
AnyTask = Annotated[
    Inspect
    | Probe
    | Convert
    | Decode
    | Import
    | Corrupt
    | Assess
    | Train
    | Score
    | ImportScores
    | SearchShard
    | Discard
    | Report,
    Field(discriminator="kind"),
]
PLANNED_PARAMS = "params.json"  # in a run's folder


class Needs(BaseModel, frozen=True):
    seconds: float = 1  # an estimate
    memory_mb: int = 1000
    threads: int = 1
    gpu: bool = False


class Job(BaseModel, frozen=True):
    rule: Rule
    number: int
    tasks: list[AnyTask]
    needs: Needs = Needs()
    after: list[tuple[Rule, int]] = []
    seconds_to_end: float = 0  # its own, and those of the longest line of jobs that wait for it
    stamps: dict[str, str] = {}

    @property
    def name(self) -> str:
        return f"{self.rule}-{self.number}"

    def run(self, params: Params, run_folder: Path, threads: int, has_card: bool) -> bool:
        """Whether it succeeded. A failure's message is kept, for the end of the run."""
        context = Context(params, run_folder, self.stamps, threads, has_card)
        failures: list[str] = []
        with FileLock(run_folder / f"{self.name}.lock"), gpus.own_card() if has_card else nullcontext():
            for task in self.tasks:
                with _noting(failures, str(task)):
                    task.run(context)
                if failures and not isinstance(task, Score):  # one detector's failure leaves the others their audio
                    break
        (run_folder / f"{self.name}.failed").unlink(missing_ok=True)  # of an earlier attempt
        if failures:
            with suppress(OSError):  # the disk may be full
                write_text(run_folder / f"{self.name}.failed", "\0".join(failures))
        return not failures


@contextmanager
def _noting(failures: list[str], subject: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        failures.append(f"{subject}: {plain_message(error)}")
        say(f"error: {failures[-1]}")


def main(file: Path, threads: int, has_card: bool) -> int:
    spare_full_collections()
    params = Params.model_validate_json((file.parent / PLANNED_PARAMS).read_bytes())
    try:
        if not Job.model_validate_json(file.read_bytes()).run(params, file.parent, threads, has_card):
            return 1
    except KeyboardInterrupt:
        return 130
    file.with_suffix(".done").touch()
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]) > 0))
