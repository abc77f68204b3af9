"""Every metric of one set of scores, under many weightings of its clips at once.

A miss is a genuine clip rejected; a false accept is a fake accepted. A score at or above a threshold is accepted.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.jit import kernel
from spoofgauge.metrics import operating

Floats = NDArray[np.float64]

MISS_COST = 1.9  # ASVspoof 5's costs and prior, normalised
BAYES_THRESHOLD = -math.log(MISS_COST)
METRICS = ("eer", "accuracy", "auroc", "min_dcf", "act_dcf", "cllr")
CALIBRATED_METRICS = ("act_dcf", "cllr")  # these take the scores at their word, as log-odds
FIXED_METRICS = ("miss_rate", "false_accept_rate", "fixed_error", "fixed_accuracy")
ONCE = np.ones((1, 1), np.uint8)  # the weights of a single unit that holds every clip


@dataclass(frozen=True)
class Evaluation:
    """Rates are fractions. With one class only, whatever needs both is NaN."""

    eer: float
    accuracy: float  # at `threshold`
    auroc: float
    min_dcf: float
    act_dcf: float
    cllr: float
    threshold: float  # where the two error rates are closest
    n_genuine: int
    n_fake: int
    operating_points: tuple[operating.OperatingPoint, ...] = ()
    det_curve: tuple[tuple[float, float], ...] = field(default=(), repr=False)  # false-accept and miss rates


def evaluate(genuine_scores: ArrayLike, fake_scores: ArrayLike, *, are_log_odds: bool = False) -> Evaluation:
    """Scores that vary only between 0 and 1 may be probabilities, so actDCF and Cllr then need `are_log_odds`."""
    genuine, fake = _checked(genuine_scores, "genuine"), _checked(fake_scores, "fake")
    scores = np.concatenate([genuine, fake])
    if not len(scores):
        raise SpoofgaugeError("there are no scores to evaluate. Give at least one.")
    is_genuine = np.arange(len(scores)) < len(genuine)
    unit = np.zeros(len(scores), np.int64)
    found = measure(scores, is_genuine, unit, ONCE, BAYES_THRESHOLD)
    values = {name: float(found[name][0]) for name in (*METRICS, "threshold")}
    if not are_log_odds and 0 <= scores.min() < scores.max() <= 1:
        values |= dict.fromkeys(CALIBRATED_METRICS, math.nan)
    curves = operating.error_curves(scores, is_genuine, unit, ONCE)
    points = tuple(
        operating.OperatingPoint(
            held, at, float(operating.rate_where(curves, held, at)[0]), curves[held].size, operating.clips_needed(at)
        )
        for held, at in operating.TARGETS
    )
    det_curve = tuple(operating.det_curve(operating.det_points(scores, is_genuine)))
    return Evaluation(**values, n_genuine=len(genuine), n_fake=len(fake), operating_points=points, det_curve=det_curve)


def _checked(scores: ArrayLike, kind: str) -> Floats:
    array = np.asarray(scores, dtype=np.float64)
    if array.ndim != 1:
        raise SpoofgaugeError(f"the {kind} scores have shape {array.shape}. Give a flat list, one score a clip.")
    if not np.isfinite(array).all():
        position = int(np.isfinite(array).argmin())
        raise SpoofgaugeError(f"{kind} score {position} is {array[position]}. Every score must be a finite number.")
    return array


def measure(
    scores: Floats, is_genuine: NDArray[np.bool_], unit: NDArray[np.int64], weights: NDArray[np.uint8], threshold: float
) -> dict[str, Floats]:
    """Each metric for each column of `weights`, which says how often every resampling unit counts."""
    order = np.argsort(scores)
    scores, is_genuine, unit = scores[order], is_genuine[order], unit[order]
    loss_bits = np.logaddexp(0, np.where(is_genuine, -scores, scores)) / math.log(2)
    errs = [(scores < at) == is_genuine for at in (threshold, BAYES_THRESHOLD)]
    per_clip = np.stack([np.ones(len(scores)), *errs, loss_bits], axis=1)
    by_class = _weighted_sums(per_clip, is_genuine, unit, weights)
    fakes, genuines = by_class[:, 0]
    misses, false_accepts, cut, least_cost, ordered_pairs = _sweep(scores, is_genuine, unit, weights, genuines, fakes)
    # Half-way between the scores on each side, which leaves the widest margin on new data.
    bounds = np.concatenate([scores[:1] - 1, scores, scores[-1:] + 1])
    below, above = bounds[cut.astype(int)], bounds[cut.astype(int) + 1]
    with np.errstate(invalid="ignore", divide="ignore"):
        (_, accepted, accepted_at_bayes, fake_bits), (_, missed, missed_at_bayes, genuine_bits) = (
            by_class / by_class[:, :1]
        )
        both = np.where(genuines * fakes > 0, 1.0, np.nan)
        return {
            "eer": (misses / genuines + false_accepts / fakes) / 2,
            "accuracy": both - (misses + false_accepts) / (genuines + fakes),
            "auroc": ordered_pairs / (genuines * fakes),
            "min_dcf": least_cost / (genuines * fakes),
            "act_dcf": MISS_COST * missed_at_bayes + accepted_at_bayes,
            "cllr": (genuine_bits + fake_bits) / 2,
            "threshold": both * np.maximum(below / 2 + above / 2, np.nextafter(below, np.inf)),
            "miss_rate": missed,
            "false_accept_rate": accepted,
            "fixed_error": np.where(genuines * fakes > 0, (missed + accepted) / 2, np.fmax(missed, accepted)),
            "fixed_accuracy": 1 - by_class[:, 1].sum(axis=0) / (genuines + fakes),
        }


@kernel
def _weighted_sums(
    per_clip: Floats, is_genuine: NDArray[np.bool_], unit: NDArray[np.int64], weights: NDArray[np.uint8]
) -> Floats:
    """Shape (fake or genuine, quantity, weighting)."""
    sums = np.zeros((2, per_clip.shape[1], weights.shape[1]))
    for clip in range(len(unit)):
        counts = weights[unit[clip]]
        for quantity in range(per_clip.shape[1]):
            value, total = per_clip[clip, quantity], sums[int(is_genuine[clip]), quantity]
            if value != 0:
                for lane in range(len(counts)):
                    total[lane] += value * counts[lane]
    return sums


@kernel
def _sweep(
    scores: Floats,
    is_genuine: NDArray[np.bool_],
    unit: NDArray[np.int64],
    weights: NDArray[np.uint8],
    genuines: Floats,
    fakes: Floats,
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Raise the threshold past each run of equal scores. Rates are kept as whole counts, so ties compare exactly."""
    lanes = weights.shape[1]
    rejected = np.zeros((2, lanes))
    rejected_fakes, misses = rejected[0], rejected[1]
    earlier_fakes, earlier_misses, ordered_pairs = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    least_gap, least_cost = genuines * fakes, genuines * fakes
    best_misses, best_accepts, best_cut = np.zeros(lanes), fakes.copy(), np.zeros(lanes)
    for clip in range(len(scores)):
        counts, total = weights[unit[clip]], rejected[int(is_genuine[clip])]
        for lane in range(lanes):
            total[lane] += counts[lane]
        if clip + 1 < len(scores) and scores[clip + 1] == scores[clip]:
            continue
        for lane in range(lanes):
            ordered_pairs[lane] += (
                (misses[lane] - earlier_misses[lane]) * (rejected_fakes[lane] + earlier_fakes[lane]) / 2
            )
            earlier_misses[lane], earlier_fakes[lane] = misses[lane], rejected_fakes[lane]
        for lane in range(lanes):
            accepts = fakes[lane] - rejected_fakes[lane]
            miss_share, accept_share = misses[lane] * fakes[lane], accepts * genuines[lane]
            least_cost[lane] = min(least_cost[lane], MISS_COST * miss_share + accept_share)
            if abs(miss_share - accept_share) < least_gap[lane]:
                least_gap[lane] = abs(miss_share - accept_share)
                best_misses[lane], best_accepts[lane], best_cut[lane] = misses[lane], accepts, clip + 1
    return best_misses, best_accepts, best_cut, least_cost, ordered_pairs
