"""`detect`."""

from pathlib import Path
from typing import Any

from spoofgauge.audio.decoding import load_audio
from spoofgauge.cli.output import print_json, print_table
from spoofgauge.detectors import load_detector
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.progress import say, track
from spoofgauge.project import paths
from spoofgauge.project.process_tuning import reuse_freed_memory


def detect(files: list[Path], detector: str, checkpoint: str | None, threshold: float | None, json: bool) -> None:
    reuse_freed_memory()
    names, faults = [], []

    def readable() -> Any:
        for file in track(files, len(files), "Scoring"):
            try:
                audio = load_audio(file)
            except SpoofgaugeError as error:
                faults.append(str(error))
            else:
                names.append(str(file))
                yield audio

    with load_detector(detector, checkpoint=checkpoint) if checkpoint else _from_project(detector) as loaded:
        scores = loaded.score(readable(), ids=names).tolist()
    threshold = loaded.threshold if threshold is None else threshold
    verdicts = [None if threshold is None else "genuine" if score >= threshold else "fake" for score in scores]
    rows = list(zip(names, scores, verdicts, strict=True))
    if json:
        print_json([{"file": name, "score": score, "verdict": verdict} for name, score, verdict in rows])
    else:
        print_table((f"{score:+8.3f}", verdict or "-", name) for name, score, verdict in rows)
    if threshold is None:
        say("There are no verdicts, because this detector has no validation threshold. Give one with --threshold.")
    if faults:
        raise SpoofgaugeError("\n       ".join(faults))


def _from_project(name: str) -> Detector:
    from spoofgauge.project.jobs.metrics import validation_threshold
    from spoofgauge.project.params import read_params
    from spoofgauge.project.planner import make_plan
    from spoofgauge.project.planner.checks import check_no_older_scores

    params = read_params(paths.PARAMS) if paths.PARAMS.is_file() else None
    if params is None or name not in params.detectors:
        if name in ARCHITECTURES:
            raise SpoofgaugeError(f"{name} has no weights of its own. Give them with --checkpoint.")
        raise unknown("detector", name, [*(params.detectors if params else ()), *ARCHITECTURES])
    settings, threshold = params.detectors[name], None
    needs_training = isinstance(settings, ArchitectureSettings) and not settings.checkpoint
    if needs_training or (paths.SCORES.is_dir() and settings.threshold is None):
        plan = make_plan(params, fetch=False)
        threshold = validation_threshold(plan, name)
        for job in (job for job in plan.of_rule("train") if job.detector == name):
            if not Path(job.output).exists():
                check_no_older_scores(job, plan)
                raise SpoofgaugeError(
                    f"{name} has not been trained with these parameters. Call `spoofgauge run` first."
                )
            settings = settings.model_copy(update={"checkpoint": f"{job.output}/{CHECKPOINT}", "train": None})
    loaded = settings.open()
    loaded.threshold = threshold if loaded.threshold is None else loaded.threshold
    return loaded
