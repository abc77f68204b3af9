"""`metrics`."""

import math
from pathlib import Path
from typing import Any

from spoofgauge.cli.output import print_json, print_table
from spoofgauge.corpora.key_files import read_keys
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.score_files import read_scores
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.intervals import RESAMPLES, Bootstrap
from spoofgauge.metrics.rates import evaluate
from spoofgauge.progress import say
from spoofgauge.study.breakdowns import Breakdowns
from spoofgauge.study.thresholds import LabelledScores, fixed_threshold

RATES = {"eer": "EER", "accuracy": "Accuracy", "false_accept_rate": "Fakes accepted", "miss_rate": "Genuine rejected"}
NUMBERS = {"auroc": "AUROC", "min_dcf": "minDCF", "act_dcf": "actDCF", "cllr": "Cllr"}


def metrics(scores: Path, keys: Path, json: bool, genuine_label: str | None, resample_by: str, **meaning: Any) -> None:
    settings = ScoresSettings.check({"scores": str(scores), **meaning}, "metrics")
    trials = read_keys(keys, genuine_label)
    ids, is_genuine = trials["id"].to_list(), (trials["label"] == GENUINE).to_numpy()
    values = settings.log_odds(read_scores(scores, ids), ids)
    if (trials[resample_by] == "").any():
        raise SpoofgaugeError(f"{keys} does not name every trial's speaker. Leave out --resample-by.")
    point = evaluate(values[is_genuine], values[~is_genuine])
    threshold = fixed_threshold(user=settings.threshold_in_log_odds(), clean_test=LabelledScores(values, is_genuine))
    fixed, source = threshold.log_odds, threshold.source
    bootstrap = Bootstrap(trials[resample_by].rank("dense").to_numpy(), is_genuine, RESAMPLES, seed=0)
    found: dict[str, Any] = vars(point) | bootstrap.metric_columns(bootstrap.measure(values, fixed))
    found |= {
        "fixed_threshold": fixed,
        "threshold_source": source,
        "breakdowns": list(Breakdowns(trials).rows(values, fixed)),
    }
    print_json(found) if json else _print(found)
    if point.auroc < 0.5:
        say("These scores do worse than chance. If higher means fake, add --higher-means fake.")
    if settings.output == "log_odds" and values.min() >= 0 and values.max() <= 1:
        say("All scores lie between 0 and 1. If they are probabilities, actDCF and Cllr need --output probability.")


def _print(found: dict[str, Any]) -> None:
    print(f"{found['n_genuine']:,} genuine and {found['n_fake']:,} fake trials. Brackets give 95 % intervals.")
    print(
        f"The two error rates are at the log-odds {found['fixed_threshold']:.4g} (from: {found['threshold_source']}).\n"
    )
    lines = [(title, _figure(found, name, ".2%")) for name, title in RATES.items()]
    print_table(lines + [(title, _figure(found, name, ".4f")) for name, title in NUMBERS.items()])
    if generators := [row for row in found["breakdowns"] if row["by"] == "generator"]:
        print()
        lines_by_generator = [
            (r["name"], _figure(r, "eer", ".2%"), _figure(r, "false_accept_rate", ".2%")) for r in generators
        ]
        print_table([("Generator", "EER", "Fakes accepted"), *lines_by_generator])


def _figure(row: dict[str, Any], name: str, form: str) -> str:
    if math.isnan(row[name]):
        return "undefined: it needs trials of the other class"
    interval = "" if math.isnan(row[f"{name}_low"]) else f" [{row[f'{name}_low']:{form}}, {row[f'{name}_high']:{form}}]"
    return f"{row[name]:{form}}{interval}"
