"""Gather per-clip scores and quality, and derive every table."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.screening import DUPLICATE, UNREADABLE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project.plan import Job, Plan
from spoofgauge.storage import parquet
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.measurements import ByCondition, DetectorScores, Measurements, Quality
from spoofgauge.study.results import analyse
from spoofgauge.study.thresholds import LabelledScores


def metrics(job: Job, plan: Plan, folder: Path) -> None:
    for name, table in analyse(plan.params, measurements(plan)).tables.items():
        table.write_parquet(folder / f"{name}.parquet")


def measurements(plan: Plan) -> list[Measurements]:
    return [_Corpus(corpus, plan).measurements() for corpus in plan.params.tested_corpora]


def validation_threshold(plan: Plan, detector: str) -> float | None:
    """The detector's threshold on the first corpus whose validation split it has scored."""
    for job in plan.of_rule("score"):
        if (job.detector, job.split) == (detector, "validation") and Path(job.output).exists():
            scores = _Corpus(job.corpus, plan).validation(detector)
            return scores.equal_error_threshold() if scores else None
    return None


class _Corpus:
    def __init__(self, name: str, plan: Plan) -> None:
        self.name, self.params = name, plan.params
        self.jobs = [job for job in plan.jobs.values() if job.corpus == name]
        self.manifest = plan.read_manifest(name)
        self.clips = self.manifest.filter(split="test")

    def measurements(self) -> Measurements:
        quality = self._by_condition(self._jobs("quality"), "quality", self.clips)
        visqol, snr_db = (
            {name: t[column].to_numpy() for name, t in quality.items()} for column in ("visqol", "snr_db")
        )
        return Measurements(
            corpus=self.name,
            clips=self.clips.select("id", "label", "group", "speaker", "generator", "^by_.*$"),
            conditions=conditions_of(self.params.recipes_of(self.name)),
            quality={SAMPLE_RATE: Quality(visqol, snr_db, quality[CLEAN])},
            detectors={name: self._detector(name) for name in self.params.detectors},
            resample_by=self.params.corpora[self.name].resample_by,
            unreadable=len(self.manifest.filter(split=UNREADABLE)),
            duplicates=len(self.manifest.filter(split=DUPLICATE)),
        )

    def _jobs(self, *rules: str, detector: str = "", split: str = "test") -> list[Job]:
        return [job for job in self.jobs if job.rule in rules and (job.detector, job.split) == (detector, split)]

    def _by_condition(self, jobs: list[Job], kind: str, clips: pl.DataFrame) -> dict[str, pl.DataFrame]:
        parts = defaultdict(list)
        for job in jobs:
            for (condition,), part in (
                parquet.read(Path(job.output), kind).partition_by("condition", as_dict=True).items()
            ):
                parts[str(condition)].append(part)
        tables = {}
        for condition, pieces in parts.items():
            table = pl.concat(pieces)
            if not table["id"].equals(clips["id"]) or (kind == "scores" and not table["score"].is_finite().all()):
                raise SpoofgaugeError(
                    f"the {kind} of {condition} in {Path(jobs[0].output).parent} are not those of the corpus's clips. "
                    "Delete them, and run again."
                )
            tables[condition] = table.drop("id", "condition")
        return tables

    def _scores(self, detector: str) -> dict[str, pl.DataFrame]:
        return self._by_condition(self._jobs("score", "import_scores", detector=detector), "scores", self.clips)

    def _load(self, detector: str) -> ByCondition:
        return {condition: table["score"].to_numpy() for condition, table in self._scores(detector).items()}

    def _detector(self, name: str) -> DetectorScores:
        settings = self.params.detectors[name]
        return DetectorScores(
            load=partial(self._load, name),
            validation=self.validation(name),
            user_threshold=settings.threshold_in_log_odds(),
            checkpoint_threshold=self._scores(name)[CLEAN]["checkpoint_threshold"][0],
            user_declares_scale=settings.kind not in ("architecture", "huggingface"),
        )

    def validation(self, detector: str) -> LabelledScores | None:
        if not (jobs := self._jobs("score", detector=detector, split="validation")):
            return None
        clips = self.manifest.filter(split="validation")
        scores = self._by_condition(jobs, "scores", clips)[CLEAN]["score"]
        return LabelledScores(scores.to_numpy(), (clips["label"] == GENUINE).to_numpy())
