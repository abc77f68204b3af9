"""The scores of one set of weights on one corpus, and what follows from their threshold."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import Bootstrap, Estimate
from spoofgauge.metrics.operating import Error, ErrorCurve
from spoofgauge.metrics.rates import CALIBRATED_METRICS, Floats
from spoofgauge.study.measurements import DetectorScores, Measurements
from spoofgauge.study.rows import ThresholdRow
from spoofgauge.study.settings import StudySettings
from spoofgauge.study.thresholds import Aim, LabelledScores, Threshold, fixed_threshold, folds_of

Mask = NDArray[np.bool_]


def threshold_of(given: DetectorScores, measured: Measurements, settings: StudySettings) -> float:
    """The one that the tables will show, for work that needs it before they are made."""
    scores = {condition: np.asarray(found, np.float64) for condition, found in given.load().items()}
    return _threshold(given, LabelledScores.of(measured.clips, scores, measured.resample_by), settings).log_odds


def _threshold(given: DetectorScores, test: LabelledScores, settings: StudySettings) -> Threshold:
    return fixed_threshold(
        user=given.user_threshold,
        deployment=Aim.of(settings),
        validation=given.validation,
        checkpoint=given.checkpoint_threshold,
        clean_test=test,
    )


class CheckpointScores:
    def __init__(
        self, name: str, given: DetectorScores, measured: Measurements, settings: StudySettings, bootstrap: Bootstrap
    ) -> None:
        self._name, self._given, self._measured = name, given, measured
        self._settings, self._bootstrap = settings, bootstrap
        loaded = given.load()
        self.scores = {each.name: self._checked(each.name, loaded[each.name]) for each in measured.conditions}
        self.lowest = float(min(map(np.min, self.scores.values())))
        self.highest = float(max(map(np.max, self.scores.values())))
        self._test = LabelledScores.of(measured.clips, self.scores, measured.resample_by)
        self.threshold = _threshold(given, self._test, settings)

    def _checked(self, condition: str, scores: NDArray[np.floating]) -> Floats:
        ids, whose = self._measured.clips["id"], f"{self._name} under {condition}"
        if len(scores) != len(ids):
            raise SpoofgaugeError(f"{whose} has {len(scores):,} scores for {len(ids):,} clips. Score them again.")
        if not (is_finite := np.isfinite(scores)).all():
            raise SpoofgaugeError(f"{whose} has no finite score for {ids[int(is_finite.argmin())]}. Score it again.")
        return np.asarray(scores, np.float64)

    def figures(self, condition: str) -> dict[str, Floats]:
        found = self._bootstrap.measure(self.scores[condition], self.threshold.log_odds)
        if self._given.meaning.may_be_probabilities(self.lowest, self.highest):
            found |= {metric: found[metric] * np.nan for metric in CALIBRATED_METRICS}
        return found

    def is_right(self, condition: str = CLEAN) -> Mask:
        return np.asarray((self.scores[condition] >= self.threshold.log_odds) == self._test.is_genuine)

    def is_turned(self, condition: str) -> Mask:
        """Wrong, while the clip itself still sounds acceptable."""
        visqol = self._measured.quality[self._given.sample_rate].visqol[condition]
        return (visqol >= self._settings.acceptable_visqol) & ~self.is_right(condition)

    def is_ever_wrong(self) -> Mask:
        found = np.zeros_like(self._test.is_genuine)
        for condition in self._measured.conditions[1:]:
            found |= self.is_turned(condition.name)
        return found

    def threshold_row(self) -> ThresholdRow:
        fixed, meaning = self.threshold, self._given.meaning
        return ThresholdRow(
            corpus=self._measured.corpus,
            detector=self._name,
            seed=self._given.trained.seed if self._given.trained else None,
            threshold=self._refitting.spread(self._refitted()) if fixed.fitted_on else Estimate(fixed.log_odds),
            threshold_source=fixed.source,
            threshold_own_scale=meaning.on_own_scale(fixed.log_odds),
            own_scale="its own score"
            if meaning.is_assumed
            else f"{meaning.output.replace('_', '-')} of {meaning.higher_means}",
        )

    def held_out_rate(self, error: Error, condition: str) -> Floats:
        """On clips that had no part in their threshold, which is fitted anew for each resample."""
        scores, counted, bootstrap = self.scores[condition], self._test.counted_by(error), self._bootstrap
        errors, clips = np.zeros((2, bootstrap.weights.shape[1]))
        for tested, thresholds in self._folds:
            curve = ErrorCurve(error, scores[tested & counted], bootstrap.unit[tested & counted], bootstrap.weights)
            errors, clips = errors + curve.errors(thresholds), clips + curve.clips
        with np.errstate(invalid="ignore"):
            return np.asarray(errors / clips)

    @cached_property
    def _folds(self) -> list[tuple[Mask, Floats]]:
        """Some test clips, and their thresholds. One that was set on the test clips is cross-fitted by group."""
        if self.threshold.fitted_on is not self._test:
            return [(np.ones(len(self._test.scores), bool), self._refitted())]
        return [(fold, self._refitted(~fold)) for fold in folds_of(self._bootstrap)]

    def _refitted(self, among: Mask | None = None) -> Floats:
        if self.threshold.fitted_on is None:
            return np.full(self._bootstrap.weights.shape[1], self.threshold.log_odds)
        return self.threshold.fitted_on.fit(self.threshold.aim, self._refitting, among)

    @cached_property
    def _refitting(self) -> Bootstrap:
        """Apart from the test clips' resamples even where it draws the same clips, as new audio would be."""
        assert self.threshold.fitted_on is not None
        return self.threshold.fitted_on.bootstrap(self._settings.statistics.resamples, self._settings.seed)
