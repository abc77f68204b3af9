"""What a project's stored scores say of one detector: its threshold, and how often it was wrong."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.operating import ERRORS, Error
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.report import scores_of
from spoofgauge.project.tasks.report import Stored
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


def stored_threshold(plan: Plan, name: str, checkpoint: float | None) -> Threshold | None:
    """From the first corpus whose scores can set it. Only a deployment's is ever set on test clips."""
    user, aim = plan.params.detectors[name].threshold_in_log_odds(), Aim.of(plan.params)
    for corpus in plan.params.tested_corpora if user is None else ():
        stored, manifest = scores_of(plan, name, corpus), plan.manifests[corpus]
        if stored.validation:
            found = fixed_threshold(deployment=aim, validation=_read(stored.validation, manifest.split("validation")))
        elif aim:
            test = {condition: stored.conditions[condition] for condition in (CLEAN, *aim.conditions)}
            found = fixed_threshold(deployment=aim, clean_test=_read(test, manifest.split("test")))
        else:
            continue
        if found.fitted_on:
            return found
    found = fixed_threshold(user=user, checkpoint=checkpoint)
    return None if found.source == "even odds" else found


def track_records(plan: Plan, name: str, threshold: float) -> list[TrackRecord]:
    """On each corpus that it has scored."""
    records = []
    for corpus in plan.params.tested_corpora:
        conditions = {
            condition: Stored(folder=stored.folder, shards=stored.shards[:MOST_SHARDS])
            for condition, stored in scores_of(plan, name, corpus).conditions.items()
        }
        shards = plan.grids[corpus, "test", plan.rate_of(name)].shards[:MOST_SHARDS]
        if scores := _read(conditions, pl.concat(shard.clips for shard in shards)):
            errors = [_record(scores, error, threshold) for error in ERRORS if scores.counted_by(error).any()]
            records.append(TrackRecord(corpus, errors))
    return records


def _read(conditions: dict[str, Stored], clips: pl.DataFrame) -> LabelledScores | None:
    if not all(Path.is_file(file) for stored in conditions.values() for file in stored.files()):
        return None
    return LabelledScores.of(clips, {condition: stored.scores(clips) for condition, stored in conditions.items()})


def _record(scores: LabelledScores, error: Error, threshold: float) -> ErrorRecord:
    counted = scores.counted_by(error)
    rates = {
        condition: float(np.mean(((found >= threshold) != scores.is_genuine)[counted]))
        for condition, found in scores.corrupted.items()
    }
    worst = max(rates, key=rates.__getitem__)
    return ErrorRecord(error, int(counted.sum()), rates[CLEAN], rates[worst], worst)
