"""What a project's stored scores say of one detector: its threshold, and how often it was wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.operating import ERRORS, Error, Floats
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.report import scores_of
from spoofgauge.project.tasks.report import Stored
from spoofgauge.study.steps import in_order
from spoofgauge.study.thresholds import Aim, LabelledScores, Threshold, fixed_threshold

MOST_SHARDS = 4  # of a condition: a verdict should not wait while a large corpus's scores are read


@dataclass(frozen=True)
class ErrorRecord:
    error: Error
    clips: int
    clean: float
    worst: float
    worst_condition: str


@dataclass(frozen=True)
class TrackRecord:
    corpus: str
    errors: list[ErrorRecord]


@dataclass(frozen=True)
class StoredThreshold:
    threshold: Threshold
    tested_on: str | None = None  # the corpus whose test clips set it


def stored_threshold(plan: Plan, name: str, checkpoint: float | None) -> StoredThreshold | None:
    """From the first corpus whose scores can set it. Only a deployment's is ever set on test clips."""
    user, aim = plan.params.detectors[name].threshold_in_log_odds(), Aim.of(plan.params)
    for corpus in plan.params.tested_corpora if user is None else ():
        stored, manifest = scores_of(plan, name, corpus), plan.manifests[corpus]
        read = partial(_read, resample_by=plan.params.corpora[corpus].resample_by)
        if stored.validation:
            found = fixed_threshold(deployment=aim, validation=read(stored.validation, manifest.split("validation")))
        elif aim:
            test = {condition: stored.conditions[condition] for condition in (CLEAN, *aim.conditions)}
            found = fixed_threshold(deployment=aim, clean_test=read(test, manifest.split("test")))
        else:
            continue
        if found.fitted_on:
            return StoredThreshold(found, None if stored.validation else corpus)
    found = fixed_threshold(user=user, checkpoint=checkpoint)
    return None if found.source == "even odds" else StoredThreshold(found)


def track_records(plan: Plan, name: str, used: StoredThreshold) -> list[TrackRecord]:
    """On each corpus that it has scored."""
    records = []
    for corpus in plan.params.tested_corpora:
        conditions = {
            condition: Stored(folder=stored.folder, shards=stored.shards[:MOST_SHARDS])
            for condition, stored in scores_of(plan, name, corpus).conditions.items()
        }
        clips = pl.concat(shard.clips for shard in plan.grids[corpus, "test", plan.rate_of(name)].shards[:MOST_SHARDS])
        if scores := _read(conditions, clips):
            thresholds = _thresholds(plan, corpus, clips, used)
            records.append(TrackRecord(corpus, list(_errors(scores, thresholds))))
    return records


def _read(conditions: dict[str, Stored], clips: pl.DataFrame, resample_by: str = "group") -> LabelledScores | None:
    if not all(Path.is_file(file) for stored in conditions.values() for file in stored.files()):
        return None
    by_condition = {condition: stored.scores(clips) for condition, stored in conditions.items()}
    return LabelledScores.of(clips, by_condition, resample_by)


def _thresholds(plan: Plan, corpus: str, clips: pl.DataFrame, used: StoredThreshold) -> Floats:
    """For each clip, one that it had no part in, as in deployment.csv."""
    fixed = used.threshold
    if used.tested_on != corpus or fixed.fitted_on is None:
        return np.full(len(clips), fixed.log_odds)
    held_out = fixed.fitted_on.cross_fit(fixed.aim, plan.params.seed)
    by_clip = plan.manifests[corpus].split("test").select("id", threshold=held_out)
    return in_order(by_clip, clips, "thresholds")["threshold"].to_numpy()


def _errors(scores: LabelledScores, thresholds: Floats) -> Iterator[ErrorRecord]:
    for error in ERRORS:
        if (counted := scores.counted_by(error) & ~np.isnan(thresholds)).any():
            rates = {
                condition: float(np.mean(((found >= thresholds) != scores.is_genuine)[counted]))
                for condition, found in scores.corrupted.items()
            }
            worst = max(rates, key=rates.__getitem__)
            yield ErrorRecord(error, int(counted.sum()), rates[CLEAN], rates[worst], worst)
