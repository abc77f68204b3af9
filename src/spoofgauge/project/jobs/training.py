from pathlib import Path

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.training import train_detector
from spoofgauge.project import paths
from spoofgauge.project.jobs.conditions import tar_of
from spoofgauge.project.plan import Job, Plan


def train(job: Job, plan: Plan, folder: Path) -> None:
    settings = plan.params.detectors[job.detector].model_copy(update={"train": plan.params.training(job.detector)})
    assert isinstance(settings, ArchitectureSettings)
    tars = {split: [tar_of(shard, CLEAN) for shard in job.paths(split)] for split in job.inputs}
    state = paths.training_state(job.output)
    train_detector(str(job), settings, tars, plan.params.seed, folder, state)
    state.unlink()
