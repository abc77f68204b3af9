"""`metrics`."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from spoofgauge.cli.output import print_json, print_table
from spoofgauge.metrics.estimates import Estimate
from spoofgauge.metrics.operating import CLASS_WORDS, ERRORS, OTHER
from spoofgauge.progress import say
from spoofgauge.study.columns import to_table
from spoofgauge.study.rows import OperatingPointRow
from spoofgauge.study.trials import TrialResults, TrialSettings, evaluate_trials

RATES = {"eer": "EER", "accuracy": "Accuracy", "false_accept_rate": "Fakes accepted", "miss_rate": "Genuine rejected"}
NUMBERS = {"auroc": "AUROC", "min_dcf": "minDCF", "act_dcf": "actDCF", "cllr": "Cllr"}
BROKEN_DOWN = ("eer", "false_accept_rate", "miss_rate")


def metrics(json: bool, **options: Any) -> None:
    results = evaluate_trials(TrialSettings(**options))
    if json:
        points = to_table(OperatingPointRow, results.operating_points).drop("corpus", "detector", "condition")
        curve = [dict(zip(ERRORS, point, strict=True)) for point in results.det_curve]
        tables = {"operating_points": points.to_dicts(), "det_points": curve, "breakdowns": results.breakdowns}
        print_json(results.figures | tables)
    else:
        _print(results)
    for note in results.notes:
        say(note)


def _print(results: TrialResults) -> None:
    found = results.figures
    print(f"{found['n_genuine']:,} genuine and {found['n_fake']:,} fake trials. Brackets give 95 % intervals.")
    if results.are_verdicts:
        undefined = "undefined"
        print("The file holds verdicts, and every figure but the two error rates needs scores.\n")
    else:
        undefined = "undefined" + ": it needs trials of the other class" * (0 in (found["n_genuine"], found["n_fake"]))
        source = found["threshold_source"]
        print(f"The two error rates are at the log-odds {found['fixed_threshold']:.4g} (from: {source}).\n")
    print_table((title, _figure(found, name) or undefined) for name, title in (RATES | NUMBERS).items())
    if results.operating_points and found["n_genuine"] and found["n_fake"]:
        print()
        print_table(map(_operating_point, results.operating_points))
    for by, rows in groupby(results.breakdowns, itemgetter("by")):
        if by != "speaker":  # there are often hundreds; --json has them
            lines = [(row["name"], *(_figure(row, name) or "undefined" for name in BROKEN_DOWN)) for row in rows]
            print()
            print_table([(by.capitalize(), *(RATES[name] for name in BROKEN_DOWN)), *lines])


def _operating_point(row: OperatingPointRow) -> tuple[str, str]:
    title = f"{RATES[OTHER[row.held]]} at {row.target:.0%} {RATES[row.held].lower()}"
    if row.clips < row.clips_needed:
        return title, f"undefined: it needs {row.clips_needed} {CLASS_WORDS[row.held]}, and there are {row.clips}"
    return title, _shown(row.rate, ".2%")


def _figure(row: dict[str, Any], name: str) -> str:
    """Empty where it is undefined."""
    return _shown(Estimate(*(row[name + end] for end in ("", "_low", "_high"))), ".2%" if name in RATES else ".4f")


def _shown(figure: Estimate, form: str) -> str:
    interval = f" [{figure.low:{form}}, {figure.high:{form}}]" if figure.has_interval else ""
    return f"{figure.value:{form}}{interval}" if figure.is_defined else ""
