"""Copy the current results to their fixed names, and sum them up. This runs every time, so they are never stale."""

import shutil
from pathlib import Path

from spoofgauge.models.checkpoint_info import CURVES
from spoofgauge.project import paths
from spoofgauge.project.plan import Plan
from spoofgauge.report.summary import print_summary
from spoofgauge.storage.files import PARTIAL_PREFIX, atomic, remove, safe_name, write_text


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
    print_summary(paths.RESULTS)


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
