"""A project's detector as `detect` uses it: with its trained weights, its threshold and the study's windows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.pcm import as_stored
from spoofgauge.audio.speech import holds_speech
from spoofgauge.detectors.detector import Detector, Heard
from spoofgauge.detectors.kinds.base import plain_twins
from spoofgauge.detectors.loading import settings_for
from spoofgauge.detectors.probes import probe
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.progress import say, track
from spoofgauge.project import paths
from spoofgauge.project.params import Params, read_params
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.project import Project
from spoofgauge.project.tasks.detectors import Probed
from spoofgauge.project.track_record import StoredThreshold, TrackRecord, stored_threshold, track_records
from spoofgauge.project.upgrade.steps import conversions
from spoofgauge.study.steps import CleanClip, condition_rate
from spoofgauge.study.thresholds import Threshold


@dataclass(frozen=True)
class ScoredFile:
    file: Path
    score: float
    has_speech: bool


@dataclass
class Deployed:
    detector: Detector
    seed: int = 0
    plan: Plan | None = None
    name: str = ""  # in the plan
    stored: StoredThreshold | None = None

    def threshold(self, given: float | None) -> StoredThreshold | None:
        """The user's, which is on the detector's own scale; or else the project's, or else the detector's own."""
        if given is None and self.plan:
            return self.stored
        log_odds = self.detector.threshold if given is None else self.detector.meaning.threshold(given)
        return None if log_odds is None else StoredThreshold(Threshold(log_odds, "user"))

    def track_records(self, used: StoredThreshold) -> list[TrackRecord]:
        return track_records(self.plan, self.name, used) if self.plan else []

    def score_files(self, files: list[Path]) -> tuple[list[ScoredFile], list[str]]:
        """Each readable file with its score, and what is wrong with the others."""
        rate, ids, scored, faults = condition_rate(self.detector.sample_rate), self._clip_ids(files), [], []

        def heard() -> Iterator[Heard]:
            for file in track(files, len(files), "Scoring"):
                try:
                    clip = CleanClip(ids.get(file, ""), as_stored(load_audio(file, rate)), rate)
                except SpoofgaugeError as error:
                    faults.append(str(error))
                else:
                    scored.append((file, holds_speech(clip.audio, rate)))
                    seed = self.seed if file in ids else 0  # any other file scores the same in every project
                    yield replace(clip.placement(self.detector.window, seed).heard(clip.audio), name=str(file))

        scores = list(self.detector.hear(heard()))
        return [ScoredFile(file, score, speech) for (file, speech), score in zip(scored, scores, strict=True)], faults

    def _clip_ids(self, files: list[Path]) -> dict[Path, str]:
        """A clip of the corpus keeps the id that places its window, and so gets the score that it has in the study."""
        if self.plan is None:
            return {}
        wanted, found = {file.resolve(): file for file in files}, {}
        names = {file.name for file in files}
        for manifest in self.plan.manifests.values():
            for clip_id, path in manifest.corpus.clips.select("id", "path").iter_rows():
                if path.rpartition("/")[2] in names and Path(path).resolve() in wanted:
                    found[wanted[Path(path).resolve()]] = clip_id
        return found


def open_named(name: str, settings: Mapping[str, Any], params_file: Path) -> Deployed:
    """A detector of the project, if it has one of that name; else whatever `load_detector` makes of the name."""
    params = read_params(params_file) if params_file.is_file() and not settings else None
    if params and (seeds := params.seeds_of(name)):
        if len(seeds) > 1:
            say(f"{name} has {len(seeds)} seeds. This is the first, {seeds[0]}; name another in that way to use it.")
        return _open_from(params, seeds[0])
    if (
        params
        and get_close_matches(name, params.detectors, cutoff=0.7)
        and name.isidentifier()
        and name not in ARCHITECTURES
    ):
        raise unknown("detector", name, params.detectors)
    return Deployed(settings_for(name, settings, "detect").open())


def _open_from(params: Params, name: str) -> Deployed:
    settings = params.detectors[name]
    if name not in params.trained_detectors and not paths.SCORES.is_dir():
        return Deployed(settings.open(), params.seed)
    trained_as = plain_twins(params.detectors).get(name, name) if name in params.trained_detectors else name
    project = Project(
        params.model_copy(update={"detectors": {trained_as: params.detectors[trained_as], name: settings}})
    )
    conversions(project, project.plan(estimate=True))  # finds a checkpoint of 0.1
    planned = project.plan(estimate=True).detectors[name]
    if planned.training:
        if not (planned.training / CHECKPOINT).is_file():
            raise SpoofgaugeError(
                f"{name} has no checkpoint here for these parameters. Call `spoofgauge run` first, or `dvc pull`."
            )
        settings = params.trained_detectors[name].with_checkpoint(planned.training / CHECKPOINT)
    detector = settings.open()
    if settings.is_own_code():  # a threshold holds only for the model that it was found for
        project.probed[name] = Probed(behaviour=probe(detector))
    plan = project.plan(estimate=True)
    stored = stored_threshold(plan, name, detector.threshold)
    if params.deployment and stored and stored.threshold.source == "training validation":
        say(f"{name} has no scores under the deployment's conditions yet. Call `spoofgauge run` to set its threshold.")
        stored = None
    return Deployed(detector, params.seed, plan, name, stored)
