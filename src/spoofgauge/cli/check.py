"""`check`."""

import sys
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.report.results import Results, load_results

NOT_PASSED = 3  # 1 is an error, and 2 a wrong command line


def check(results: Path | None, against: Path | None, detector: str | None) -> None:
    folder, found = (results, load_results(results)) if results else _projects_results()
    if against and against.expanduser().resolve() == folder.expanduser().resolve():
        raise SpoofgaugeError(
            f"--against names {against}, the very results that are checked. Copy the old ones elsewhere before the run."
        )
    outcome = found.check(against, detector)
    print(outcome)
    if not outcome.passed:
        sys.exit(NOT_PASSED)


def _projects_results() -> tuple[Path, Results]:
    """Outdated ones would let a new model pass on the old one's figures."""
    if not Path("params.yaml").is_file():
        return Path("results"), load_results("results")
    from spoofgauge.project.params import read_params
    from spoofgauge.project.staleness import changed_since

    params = read_params(Path("params.yaml"))
    results = load_results(params.results_folder)
    if changed := changed_since(results.record, params):
        raise SpoofgaugeError(
            f"{params.results} is out of date: {some(changed)} changed after it was made. Call `spoofgauge run` "
            "first, or name the folder to check it as it is."
        )
    return params.results_folder, results
