"""`detect`."""

from pathlib import Path
from typing import Any

from spoofgauge.cli.output import print_json, print_table
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.process_tuning import reuse_freed_memory
from spoofgauge.progress import say
from spoofgauge.project.deployed import open_named


def detect(
    files: list[Path], detector: str, params: Path, threshold: float | None, json: bool, **settings: Any
) -> None:
    reuse_freed_memory()
    deployed = open_named(detector, {name: value for name, value in settings.items() if value is not None}, params)
    with deployed.detector:
        scores, faults = deployed.score_files(files)
    threshold = deployed.detector.threshold if threshold is None else threshold
    rows = [
        (str(file), score, None if threshold is None else "genuine" if score >= threshold else "fake")
        for file, score in scores
    ]
    if json:
        print_json([{"file": name, "score": score, "verdict": verdict} for name, score, verdict in rows])
    else:
        print_table((f"{score:+8.3f}", verdict or "-", name) for name, score, verdict in rows)
    if threshold is None:
        say("There are no verdicts, because this detector has no validation threshold. Give one with --threshold.")
    if faults:
        raise SpoofgaugeError("\n       ".join(faults))
