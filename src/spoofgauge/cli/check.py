"""`check`."""

import sys
from pathlib import Path

from spoofgauge.report.results import load_results

NOT_PASSED = 3  # 1 is an error, and 2 a wrong command line


def check(results: Path | None, against: Path | None, detector: str | None) -> None:
    outcome = load_results(results or _projects_results()).check(against, detector)
    print(outcome)
    if not outcome.passed:
        sys.exit(NOT_PASSED)


def _projects_results() -> Path:
    if not Path("params.yaml").is_file():
        return Path("results")
    from spoofgauge.project.params import read_params

    return read_params(Path("params.yaml")).results_folder
