from pathlib import Path

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.pipeline import places
from spoofgauge.pipeline.jobs.conditions import tar_of
from spoofgauge.pipeline.plan import Job, Plan
from spoofgauge.training.detector import train_detector


def train(job: Job, plan: Plan, folder: Path) -> None:
    settings = plan.params.detectors[job.detector].model_copy(update={"train": plan.params.training(job.detector)})
    tars = {split: [tar_of(shard, CLEAN) for shard in job.paths(split)] for split in job.inputs}
    state = places.training_state(job.output)
    train_detector(str(job), settings, tars, plan.params.seed, folder, state)
    state.unlink()
