"""Gather per-clip scores and quality, and derive every table."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import polars as pl

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.levels import label
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.metrics.rates import evaluate, last_resort_threshold
from spoofgauge.project.plan import Job, Plan
from spoofgauge.quality import mean_visqol
from spoofgauge.storage import parquet
from spoofgauge.study.analysis import TABLES, Analysis, Condition, Scored, shortcut_rows

TRAITS = ("duration_s", "leading_silence_s", "level_dbfs")


def metrics(job: Job, plan: Plan, folder: Path) -> None:
    rows: dict[str, list[dict[str, object]]] = defaultdict(list)
    for corpus in plan.params.tested_corpora:
        for name, found in _Corpus(corpus, plan).tables().items():
            rows[name] += [{"corpus": corpus, **row} for row in found]
    for name in TABLES:
        table = (
            pl.DataFrame(rows[name], infer_schema_length=None)
            if rows[name]
            else pl.DataFrame(schema={"corpus": pl.String})
        )
        table.fill_nan(None).write_parquet(folder / f"{name}.parquet")


def validation_threshold(plan: Plan, detector: str) -> float | None:
    """The detector's threshold on the first corpus whose validation split it has scored."""
    for job in plan.of_rule("score"):
        if (job.detector, job.split) == (detector, "validation") and Path(job.output).exists():
            return _Corpus(job.corpus, plan).validation_threshold(detector)
    return None


class _Corpus:
    def __init__(self, name: str, plan: Plan) -> None:
        self.name, self.params = name, plan.params
        self.jobs = [job for job in plan.jobs.values() if job.corpus == name]
        self.manifest = plan.read_manifest(name)
        self.clips = self.manifest.filter(split="test")
        self.is_genuine = (self.clips["label"] == GENUINE).to_numpy()

    def tables(self) -> dict[str, list[dict[str, object]]]:
        statistics, units = self.params.statistics, self.clips[self.params.corpora[self.name].resample_by]
        if (units == "").any():
            raise SpoofgaugeError(f"some clips of {self.name} name no speaker. Remove `resample_by: speaker`.")
        bootstrap = Bootstrap(units.rank("dense").to_numpy(), self.is_genuine, statistics.resamples, self.params.seed)
        quality = self._by_condition(self._jobs("quality"), "quality", self.clips)
        self.conditions = list(self._conditions(quality))
        analysis = Analysis(self.clips, self.conditions, bootstrap, statistics.break_margin)
        tables = analysis.tables({name: partial(self._scored, name) for name in self.params.detectors})
        return tables | {"shortcuts": list(shortcut_rows(quality[CLEAN].select(TRAITS), self.clips, bootstrap))}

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

    def _conditions(self, quality: dict[str, pl.DataFrame]) -> Iterable[Condition]:
        described = [(CLEAN, CLEAN, "", CLEAN, 0)] + [
            (recipe.condition(level), recipe.name, label(level), recipe.family, recipe.mildest_first().index(level))
            for recipe in self.params.recipes_of(self.name)
            for level in recipe.levels
        ]
        for names in described:
            visqol, snr_db = (quality[names[0]][column].to_numpy() for column in ("visqol", "snr_db"))
            yield Condition(*names, visqol, snr_db, mean_visqol(visqol, quality[CLEAN]["visqol"].to_numpy()))

    def _scored(self, detector: str) -> Scored:
        tables = self._by_condition(self._jobs("score", "import_scores", detector=detector), "scores", self.clips)
        scores = [tables[condition.name]["score"].to_numpy() for condition in self.conditions]
        return Scored(scores, *self._threshold(detector, tables[CLEAN]))

    def validation_threshold(self, detector: str) -> float | None:
        jobs, clips = (
            self._jobs("score", detector=detector, split="validation"),
            self.manifest.filter(split="validation"),
        )
        return _equal_error_threshold(self._by_condition(jobs, "scores", clips)[CLEAN], clips) if jobs else None

    def _threshold(self, detector: str, clean: pl.DataFrame) -> tuple[float, str]:
        if (given := self.params.detectors[detector].threshold_in_log_odds()) is not None:
            return given, "user"
        if (validated := self.validation_threshold(detector)) is not None:
            return validated, "validation"
        if (trained := clean["checkpoint_threshold"][0]) is not None:
            return trained, "training validation"
        return last_resort_threshold(_equal_error_threshold(clean, self.clips))


def _equal_error_threshold(scores: pl.DataFrame, clips: pl.DataFrame) -> float:
    is_genuine = clips["label"] == GENUINE
    return evaluate(scores["score"].filter(is_genuine), scores["score"].filter(~is_genuine)).threshold
