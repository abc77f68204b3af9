"""`detect`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from spoofgauge.cli.output import print_json, print_table
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.operating import CLASS_WORDS
from spoofgauge.process_tuning import reuse_freed_memory
from spoofgauge.progress import say
from spoofgauge.project.deployed import ScoredFile, open_named
from spoofgauge.project.track_record import ErrorRecord


def detect(
    files: list[Path], detector: str, params: Path, threshold: float | None, json: bool, **settings: Any
) -> None:
    reuse_freed_memory()
    deployed = open_named(detector, {name: value for name, value in settings.items() if value is not None}, params)
    meaning, source = deployed.detector.meaning, deployed.threshold_source if threshold is None else "user"
    with deployed.detector:
        threshold = deployed.detector.threshold if threshold is None else meaning.threshold(threshold)
        scores, faults = deployed.score_files(files)
    records = [] if threshold is None else deployed.track_records(threshold)
    if json:
        shared = {"track_record": list(map(asdict, records))} if records else {}
        print_json(
            [vars(one) | {"file": str(one.file), "verdict": _verdict(one, threshold)} | shared for one in scores]
        )
    else:
        verdicts = ((one, _verdict(one, threshold) or ("-" if one.has_speech else "no speech")) for one in scores)
        print_table((f"{one.score:+8.3f}", verdict, str(one.file)) for one, verdict in verdicts)
    if threshold is None:
        say("There are no verdicts, because this detector has no validation threshold. Give one with --threshold.")
    elif records:
        own = meaning.on_own_scale(threshold)
        as_given = f" On the detector's own scale, that is {own:.4g}." * (own != threshold)
        say(f"Genuine from the log-odds {threshold:+.3f} up (from: {source}).{as_given}")
    for record in records:
        for error in record.errors:
            say(f"On {record.corpus}, {_wrong(error)}.")
    if records and source == "deployment test":
        say(
            "The threshold was set on test clips. tables/deployment.csv has its errors on clips that had no part in it."
        )
    if faults:
        raise SpoofgaugeError("\n       ".join(faults))


def _verdict(scored: ScoredFile, threshold: float | None) -> str | None:
    if threshold is None or not scored.has_speech:
        return None
    return "genuine" if scored.score >= threshold else "fake"


def _wrong(record: ErrorRecord) -> str:
    verb = "rejected" if record.error == "miss_rate" else "accepted"
    worst = f"{record.worst:.1%} at worst ({record.worst_condition})"
    return f"it {verb} {record.clean:.1%} of {record.clips:,} {CLASS_WORDS[record.error]} when clean, and {worst}"
