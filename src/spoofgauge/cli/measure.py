"""`measure`."""

from pathlib import Path
from typing import Any

from spoofgauge.corruptions.levels import label
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.measuring import Measuring
from spoofgauge.process_tuning import reuse_freed_memory
from spoofgauge.report.names import CURVES_FOLDER, RECORD, planned_files
from spoofgauge.report.summary import print_summary
from spoofgauge.storage.ownership import SharedFolder


def measure(corpus: Path, detectors: list[str], chosen: list[str], results: Path, **settings: Any) -> None:
    if (results / CURVES_FOLDER).is_dir() and (results / RECORD).is_file():  # only a project leaves both
        raise SpoofgaugeError(f"{results} holds the results of a project. Name another folder with --results.")
    reuse_freed_memory()
    given = {name: value for name, value in settings.items() if value is not None}
    study = Measuring(detectors, corpus, given | ({"corruptions": _corruptions(chosen)} if chosen else {}))
    SharedFolder(results).refuse_clashes(planned_files(study.settings, study.corpora))
    study.run().save(results)
    print_summary(results)


def _corruptions(chosen: list[str]) -> dict[str, dict[str, Any]]:
    """From words such as mp3, mp3:8,16 and background_noise:10,folder=noises."""
    corruptions: dict[str, dict[str, Any]] = {}
    for word in chosen:
        head, *parts = word.split(",")
        name, _, first = head.partition(":")
        options = dict(part.split("=", 1) for part in parts if "=" in part)
        levels = [level for level in (first, *parts) if level and "=" not in level]
        levels = levels or list(map(label, make_recipe(name, None, options).levels))
        earlier = corruptions.get(name, options)
        if {option: value for option, value in earlier.items() if option != "levels"} != options:
            raise SpoofgaugeError(f"{name} is given with two kinds of settings. Keep one, or name each in params.yaml.")
        corruptions[name] = options | {"levels": [*earlier.get("levels", ()), *levels]}
    return corruptions
