"""A deployment's `require`, tested by the interval and not the point."""

import math
from dataclasses import dataclass

from spoofgauge.metrics.estimates import Estimate
from spoofgauge.metrics.operating import ERRORS, Error
from spoofgauge.study.columns import from_table
from spoofgauge.study.results import Results
from spoofgauge.study.rows import DeploymentRow


@dataclass(frozen=True)
class Requirement:
    row: DeploymentRow
    error: Error
    limit: float
    has_seeds: bool  # whose spread no corpus narrows

    @property
    def rate(self) -> Estimate:
        return self.row.miss_rate if self.error == "miss_rate" else self.row.false_accept_rate

    @property
    def clips(self) -> int:
        return self.row.n_genuine if self.error == "miss_rate" else self.row.n_fake

    @property
    def is_met(self) -> bool:
        return self.rate.high <= self.limit

    @property
    def is_broken(self) -> bool:
        return self.rate.low > self.limit

    @property
    def clips_to_decide(self) -> int | None:
        """Roughly, if the rate stays as it is. Near 0 an interval shrinks with the clips, elsewhere with their root."""
        rate, gap = self.rate, abs(self.limit - self.rate.value)
        is_cut_off = rate.high == 1 if rate.value < self.limit else rate.low == 0
        if self.has_seeds or is_cut_off or not rate.has_interval or gap < 1e-9:
            return None
        too_wide = (rate.high - rate.value if rate.value < self.limit else rate.value - rate.low) / gap
        return math.ceil(self.clips * too_wide ** (2 if rate.value else 1))


class BeatsGuessing(Requirement):
    """Whatever ignores the audio has errors that add up to 1. `limit` is what the other error leaves of that."""

    @property
    def is_met(self) -> bool:
        return not self.is_broken

    @property
    def is_broken(self) -> bool:
        return self.rate.high >= self.limit


def requirements_of(results: Results) -> list[Requirement]:
    """Any detector meets a limit on one error by giving up the other. So that one must meet its target, if it has one,
    and beat guessing. It is listed only where it does not.
    """
    deployment = results.record.deployment
    if deployment is None or not (limits := deployment.require.given()):
        return []
    averaged = set(results.seeds["detector"])
    found = []
    for row in from_table(DeploymentRow, results.deployment):
        has_seeds = row.detector in averaged
        for error, other in (ERRORS, ERRORS[::-1]):
            if error in limits:
                found.append(Requirement(row, error, limits[error], has_seeds))
                continue
            implied = [
                Requirement(row, error, deployment.given().get(error, 1), has_seeds),
                BeatsGuessing(row, error, 1 - getattr(row, other).value, has_seeds),
            ]
            found += [each for each in implied if each.is_broken][:1]
    return found
