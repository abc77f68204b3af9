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
    with deployed.detector:
        used = deployed.threshold(threshold)
        scores, faults = deployed.score_files(files)
    threshold, records = (used.threshold.log_odds, deployed.track_records(used)) if used else (None, [])
    if json:
        shared = {"track_record": list(map(asdict, records))} if records else {}
        print_json(
            [vars(one) | {"file": str(one.file), "verdict": _verdict(one, threshold)} | shared for one in scores]
        )
    else:
        verdicts = ((one, _verdict(one, threshold) or ("-" if one.has_speech else "no speech")) for one in scores)
        print_table((f"{one.score:+8.3f}", verdict, str(one.file)) for one, verdict in verdicts)
    if used is None:
        say("There are no verdicts, because this detector has no validation threshold. Give one with --threshold.")
    elif records:
        own = deployed.detector.meaning.on_own_scale(used.threshold.log_odds)
        as_given = f" On the detector's own scale, that is {own:.4g}." * (own != threshold)
        say(f"Genuine from the log-odds {threshold:+.3f} up (from: {used.threshold.source}).{as_given}")
    for record in records:
        for error in record.errors:
            say(f"On {record.corpus}, {_wrong(error)}.")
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
