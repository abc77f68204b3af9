"""Evaluate a file of scores against its keys, by the rules of a study."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from spoofgauge.corpora.key_files import read_keys
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.score_files import read_score_file
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import RESAMPLES, Bootstrap
from spoofgauge.metrics.rates import CALIBRATED_METRICS, METRICS, Floats, evaluate
from spoofgauge.study.breakdowns import Breakdowns
from spoofgauge.study.operating_points import operating_point_rows
from spoofgauge.study.rows import OperatingPointRow
from spoofgauge.study.thresholds import LabelledScores, fixed_threshold

# A verdict is one threshold's outcome, and says nothing of any other threshold.
_NEED_SCORES = (*METRICS, "threshold", "fixed_threshold")


@dataclass(frozen=True)
class TrialSettings:
    scores: Path
    keys: Path
    score_column: str | None = None
    genuine_column: str | None = None
    higher_means: Literal["genuine", "fake"] = "genuine"
    output: Literal["log_odds", "probability"] | None = None
    threshold: float | None = None  # on the scale of the scores
    label_column: str | None = None
    genuine_label: str | None = None
    resample_by: Literal["group", "speaker"] = "group"


@dataclass(frozen=True)
class TrialResults:
    figures: dict[str, Any]  # under the names of metrics.csv; NaN where undefined
    breakdowns: list[dict[str, Any]]
    notes: list[str]
    operating_points: Sequence[OperatingPointRow] = ()
    det_curve: Sequence[tuple[float, float]] = ()  # false-accept and miss rates
    are_verdicts: bool = False


def evaluate_trials(settings: TrialSettings) -> TrialResults:
    listed = read_keys(settings.keys, settings.genuine_label, settings.label_column)
    trials = listed.filter(split="test") if "test" in listed["split"] else listed
    notes = []
    if len(trials) < len(listed):
        notes.append(f"Only the test part of the keys counts: {len(trials):,} of {len(listed):,} trials.")
    if "" in trials[settings.resample_by]:
        raise SpoofgaugeError(f"{settings.keys} does not name every trial's speaker. Leave out --resample-by.")
    ids = trials["id"].to_list()
    written = read_score_file(settings.scores, ids, settings.score_column, settings.genuine_column)
    given: dict[str, Any] = {"higher_means": settings.higher_means, "threshold": settings.threshold}
    given |= {"output": settings.output} if settings.output else {}
    meaning = ScoresSettings.check(
        {"scores": str(settings.scores), "genuine_column": written.genuine_column, **given}, "metrics"
    )
    if written.are_verdicts:
        if meaning != ScoresSettings(scores=meaning.scores):
            raise SpoofgaugeError(f"{settings.scores} holds verdicts. Leave out the options that describe scores.")
        found = _measured(trials, written.values, 0.0, settings.resample_by)
        figures = _undefined(_NEED_SCORES, found.figures) | {"threshold_source": "verdicts"}
        breakdowns = [_undefined(_NEED_SCORES, row) for row in found.breakdowns]
        return TrialResults(figures, breakdowns, notes, are_verdicts=True)
    scores = meaning.log_odds(written.values, ids)
    found = _measured(trials, scores, meaning.threshold_in_log_odds(), settings.resample_by)
    figures = found.figures
    if figures["auroc"] < 0.5:
        remedy = (
            "Check --genuine-column." if settings.genuine_column else "If higher means fake, add --higher-means fake."
        )
        notes.append(f"These scores do worse than chance. {remedy}")
    if meaning.meaning().may_be_probabilities(scores.min(), scores.max()):
        figures = _undefined(CALIBRATED_METRICS, figures)
        notes.append("All scores lie between 0 and 1, so actDCF and Cllr need --output probability, or log_odds.")
    return replace(found, figures=figures, notes=notes)


def _measured(trials: pl.DataFrame, scores: Floats, user_threshold: float | None, resample_by: str) -> TrialResults:
    is_genuine = (trials["label"] == GENUINE).to_numpy()
    threshold = fixed_threshold(user=user_threshold, clean_test=LabelledScores(scores, is_genuine))
    bootstrap = Bootstrap(trials[resample_by].rank("dense").to_numpy(), is_genuine, RESAMPLES, seed=0)
    plain = evaluate(scores[is_genuine], scores[~is_genuine])
    figures = (
        {"threshold": plain.threshold, "n_genuine": plain.n_genuine, "n_fake": plain.n_fake}
        | bootstrap.metric_columns(bootstrap.measure(scores, threshold.log_odds))
        | {"fixed_threshold": threshold.log_odds, "threshold_source": threshold.source}
    )
    breakdowns = list(Breakdowns(trials, resample_by).rows([scores], [threshold.log_odds]))
    points = list(operating_point_rows("", "", CLEAN, [scores], bootstrap))
    return TrialResults(figures, breakdowns, [], points, plain.det_curve)


def _undefined(names: Sequence[str], figures: dict[str, Any]) -> dict[str, Any]:
    columns = {name + end for name in names for end in ("", "_low", "_high")}
    return figures | dict.fromkeys(columns & figures.keys(), math.nan)
