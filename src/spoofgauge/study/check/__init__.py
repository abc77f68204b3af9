"""A gate for releases: whether results meet what a deployment requires, and are no worse than earlier ones."""

from dataclasses import dataclass

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.study.check.matching import Matching, match
from spoofgauge.study.check.regressions import Regressions, find_regressions
from spoofgauge.study.check.requirements import Requirement, requirements_of
from spoofgauge.study.results import Results
from spoofgauge.study.settings import require_known


@dataclass(frozen=True)
class Check:
    requirements: list[Requirement]
    matching: Matching | None  # both are there if there were earlier results
    regressions: Regressions | None

    @property
    def passed(self) -> bool:
        """What could not be decided or compared does not pass."""
        has_lost = self.matching is not None and bool(self.matching.lost)
        has_worsened = self.regressions is not None and bool(self.regressions.worse)
        return all(each.is_met for each in self.requirements) and not has_lost and not has_worsened


def run_check(results: Results, against: Results | None = None, detector: str | None = None) -> Check:
    require_known("check", "detector", [detector] if detector else [], results.detectors["detector"].to_list())
    requirements = [each for each in requirements_of(results) if detector in (None, each.row.detector)]
    if against is not None:
        matching = match(results, against, detector)
        return Check(requirements, matching, find_regressions(results, against, matching))
    if not requirements:
        raise SpoofgaugeError(
            "there is nothing to check. Run the study with `require` in its `deployment`, or give earlier results "
            "to check against."
        )
    return Check(requirements, None, None)
