"""The rows for choosing a threshold: operating points, DET curves, and the errors in a deployment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spoofgauge.metrics import operating
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.metrics.rates import Floats
from spoofgauge.study.checkpoint_scores import CheckpointScores
from spoofgauge.study.rows import DeploymentRow, DetPointRow, OperatingPointRow, ThresholdRow


def operating_point_rows(
    corpus: str, detector: str, condition: str, by_seed: Sequence[Floats], bootstrap: Bootstrap
) -> Iterator[OperatingPointRow]:
    curves = [operating.error_curves(each, bootstrap.is_genuine, bootstrap.unit, bootstrap.weights) for each in by_seed]
    for held, target in operating.TARGETS:
        figure = bootstrap.over_seeds(np.array([operating.rate_where(each, held, target) for each in curves]), detector)
        rate, clips = bootstrap.estimate(operating.OTHER[held], figure), curves[0][held].size
        if rate.has_interval and clips < 3 * operating.clips_needed(target):
            rate = replace(rate, high=1.0)  # the right threshold may well lie beyond every clip, where no resample goes
        yield OperatingPointRow(corpus, detector, condition, held, target, rate, clips, operating.clips_needed(target))


def det_point_rows(
    corpus: str, detector: str, condition: str, by_seed: Sequence[Floats], bootstrap: Bootstrap
) -> Iterator[DetPointRow]:
    points = np.mean([operating.det_points(scores, bootstrap.is_genuine) for scores in by_seed], axis=0)
    return (DetPointRow(corpus, detector, condition, *point) for point in operating.det_curve(points))


def deployment_row(
    condition: str, seeds: Sequence[CheckpointScores], first: ThresholdRow, bootstrap: Bootstrap
) -> DeploymentRow:
    """`first` is the first seed's threshold, which is the one that `detect` uses."""
    figures = {error: np.array([one.held_out_rate(error, condition) for one in seeds]) for error in operating.ERRORS}
    accepted, missed = (
        bootstrap.estimate(error, bootstrap.over_seeds(figure, first.detector)) for error, figure in figures.items()
    )
    aim, fitted_on = seeds[0].threshold.aim, seeds[0].threshold.fitted_on
    return DeploymentRow(
        corpus=first.corpus,
        detector=first.detector,
        condition=condition,
        false_accept_rate=accepted,
        miss_rate=missed,
        n_genuine=int(bootstrap.is_genuine.sum()),
        n_fake=int((~bootstrap.is_genuine).sum()),
        threshold=first.threshold.value,
        threshold_source=first.threshold_source,
        threshold_own_scale=first.threshold_own_scale,
        own_scale=first.own_scale,
        held=aim.error,
        target=aim.rate if aim.error else math.nan,
        clips=int(fitted_on.counted_by(aim.error).sum()) if fitted_on and aim.error else None,
        clips_needed=operating.clips_needed(aim.rate) if aim.error else None,
    )
