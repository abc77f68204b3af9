"""Copy the current results to their fixed names, and sum them up. This runs every time, so they are never stale."""

import json
import shutil
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spoofgauge.models.checkpoint_info import CURVES
from spoofgauge.project import paths
from spoofgauge.project.plan import Plan
from spoofgauge.storage.files import PARTIAL_PREFIX, atomic, remove, safe_name, write_text

COLUMNS = {
    "clean_eer": "Clean EER",
    "mean_eer": "Mean EER",
    "mean_fixed_error": "Fixed-threshold error",
    "evasion_rate": "Evasion",
}


def publish(plan: Plan) -> None:
    current = Path(plan.goal.output)
    for left_over in paths.RESULTS.glob(f"{PARTIAL_PREFIX}*"):
        remove(left_over)
    for source in current.glob("[!.]*"):
        with atomic(paths.RESULTS / source.name, folder=source.is_dir()) as partial:
            shutil.copytree(source, partial, dirs_exist_ok=True) if source.is_dir() else shutil.copyfile(
                source, partial
            )
    _publish_curves(plan)
    console = Console(highlight=False)
    for corpus, detectors in json.loads((current / "summary.json").read_bytes()).items():
        table = Table("Detector", title=Text(corpus), caption="Means are over conditions with ViSQOL of 3 or more.")
        for heading in COLUMNS.values():
            table.add_column(heading, justify="right")
        for name, figures in detectors.items():
            table.add_row(Text(name), *(f"{figures[key]:.1%}" if key in figures else "undefined" for key in COLUMNS))
        console.print(table)
    print((current / "notes.txt").read_text(encoding="utf-8"), end="")
    print(f"Report: {(paths.RESULTS / 'report.html').resolve()}")


def _publish_curves(plan: Plan) -> None:
    """The curves of a checkpoint that was not pulled stay as git has them."""
    folder = paths.RESULTS / "training"
    folder.mkdir(exist_ok=True)
    current = {folder / f"{safe_name(job.detector)}.csv": Path(job.output) / CURVES for job in plan.of_rule("train")}
    for stale in set(folder.glob("*.csv")) - current.keys():
        remove(stale)
    for published, curves in current.items():
        if curves.is_file():
            write_text(published, curves.read_text())
