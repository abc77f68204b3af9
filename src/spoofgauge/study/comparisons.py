"""Paired differences between detectors, and the ranks that follow from them."""

import math
from collections.abc import Sequence
from itertools import combinations

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Bootstrap, Estimate
from spoofgauge.study.conditions import Condition
from spoofgauge.study.detector_figures import DetectorFigures
from spoofgauge.study.rows import OVERALL, ComparisonRow


def compare(detectors: Sequence[DetectorFigures], bootstrap: Bootstrap) -> tuple[list[ComparisonRow], dict[str, int]]:
    """With each detector's rank: 1 more than the number that are better by their means, or else on clean audio."""
    strict = bootstrap.allowing_for(math.comb(len(detectors), 2))
    rows, ranks = list[ComparisonRow](), {one.name: 1 for one in detectors}
    for one, other in combinations(detectors, 2):
        shared = [condition for condition in one.counted if condition in other.counted]
        subjects = {OVERALL: shared} | {condition.name: [condition] for condition in one.measured.conditions}
        found = {name: _row(one, other, name, chosen, bootstrap, strict) for name, chosen in subjects.items()}
        if better := found[OVERALL if shared else CLEAN].better:
            ranks[other.name if better == one.name else one.name] += 1
        rows += found.values()
    return rows, ranks


def _row(
    one: DetectorFigures,
    other: DetectorFigures,
    name: str,
    chosen: Sequence[Condition],
    bootstrap: Bootstrap,
    strict: Bootstrap,
) -> ComparisonRow:
    def difference(metric: str, by: Bootstrap) -> Estimate:
        return by.difference(metric, *(by.over_seeds(each.mean(metric, chosen), each.name) for each in (one, other)))

    eer, fixed_error = difference("eer", bootstrap), difference("fixed_error", bootstrap)
    deciding = difference("eer" if eer.is_defined else "fixed_error", strict)
    better = one.name if deciding.high < 0 else other.name if deciding.low > 0 else None
    return ComparisonRow(one.corpus, one.name, other.name, name, eer, fixed_error, len(chosen), better)
