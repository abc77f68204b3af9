"""`metrics`."""

import math
from itertools import groupby
from operator import itemgetter
from typing import Any

from spoofgauge.cli.output import print_json, print_table
from spoofgauge.progress import say
from spoofgauge.study.trials import TrialResults, TrialSettings, evaluate_trials

RATES = {"eer": "EER", "accuracy": "Accuracy", "false_accept_rate": "Fakes accepted", "miss_rate": "Genuine rejected"}
NUMBERS = {"auroc": "AUROC", "min_dcf": "minDCF", "act_dcf": "actDCF", "cllr": "Cllr"}
BROKEN_DOWN = ("eer", "false_accept_rate", "miss_rate")


def metrics(json: bool, **options: Any) -> None:
    results = evaluate_trials(TrialSettings(**options))
    if json:
        print_json(results.figures | {"breakdowns": results.breakdowns})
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
        undefined = "undefined: it needs trials of the other class"
        source = found["threshold_source"]
        print(f"The two error rates are at the log-odds {found['fixed_threshold']:.4g} (from: {source}).\n")
    print_table((title, _figure(found, name) or undefined) for name, title in (RATES | NUMBERS).items())
    for by, rows in groupby(results.breakdowns, itemgetter("by")):
        if by != "speaker":  # there are often hundreds; --json has them
            lines = [(row["name"], *(_figure(row, name) or "undefined" for name in BROKEN_DOWN)) for row in rows]
            print()
            print_table([(by.capitalize(), *(RATES[name] for name in BROKEN_DOWN)), *lines])


def _figure(row: dict[str, Any], name: str) -> str:
    """Empty where it is undefined."""
    form = ".2%" if name in RATES else ".4f"
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    interval = "" if math.isnan(low) else f" [{low:{form}}, {high:{form}}]"
    return "" if math.isnan(value) else f"{value:{form}}{interval}"
