"""Make one planned path: python -m spoofgauge.project.jobs PATH."""

import os
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path

# Snakemake limits OpenMP and BLAS to the rule's threads. polars reads its own limit when it is imported.
os.environ.setdefault("POLARS_MAX_THREADS", os.environ.get("OMP_NUM_THREADS", "1"))

from spoofgauge.errors import SpoofgaugeError, plain_message
from spoofgauge.progress import say
from spoofgauge.project import gpus, paths
from spoofgauge.project.plan import FOLDER_RULES, Job, Plan
from spoofgauge.project.process_tuning import spare_full_collections
from spoofgauge.project.sources import stamp
from spoofgauge.storage.files import atomic, key, write_text

FUNCTIONS = {
    "manifest": "audio:manifest",
    "clean": "audio:clean",
    "corrupt": "audio:corrupt",
    "corrupt_neural": "audio:corrupt",
    "import_shard": "audio:import_shard",
    "quality": "quality:quality",
    "train": "training:train",
    "score": "scoring:score",
    "import_scores": "scoring:import_scores",
    "metrics": "metrics:metrics",
    "report": "report:report",
}
GPU_RULES = ("corrupt_neural", "train", "score")


def run(job: Job, plan: Plan) -> None:
    module, name = FUNCTIONS[job.rule].split(":")
    with (
        gpus.own_card() if job.rule in GPU_RULES else nullcontext(),
        atomic(Path(job.output), folder=job.rule in FOLDER_RULES) as partial,
    ):
        _check_unchanged(job, plan)
        getattr(import_module(f"spoofgauge.project.jobs.{module}"), name)(job, plan, partial)
        _check_unchanged(job, plan)


def _check_unchanged(job: Job, plan: Plan) -> None:
    """Otherwise the results of an edited file would be stored under the key of its old content."""
    for source in job.sources:
        for file, planned in plan.stamps.get(source, {}).items():
            if stamp(file) != planned:
                raise SpoofgaugeError(
                    f"{file} changed during the run. Run again to use it as it is now. "
                    "If the detector itself writes it, do not name it in params.yaml."
                )


def main(output: str) -> int:
    spare_full_collections()
    plan = Plan.load()
    try:
        if output == "publish":
            import_module("spoofgauge.project.jobs.publish").publish(plan)
        else:
            run(plan.jobs[output], plan)
    except Exception as error:
        message = f"{plan.jobs.get(output, output)}: {plain_message(error)}"
        say(f"error: {message}")
        with suppress(OSError):  # the disk may be full
            write_text(paths.FAILURES / f"{key(output)}.txt", message)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
