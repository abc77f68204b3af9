"""Load the weights that pending work will use, so that a wrong file stops the run before any of it.

It runs in a process of its own, which keeps torch out of the scheduler's, and once for each set of weights.
"""

import os
import subprocess
import sys

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.process_tuning import spare_full_collections
from spoofgauge.project import paths
from spoofgauge.project.params import Params
from spoofgauge.project.planner.steps import MissingWork
from spoofgauge.project.tasks.audio import Corrupt
from spoofgauge.storage.files import write_text

_CHECKED = paths.STATE / "checked"


def check_weights(work: MissingWork) -> None:
    params, unchecked = work.plan.params, {}
    for step in work.steps:
        for variant in (task.units[0].variant for task in step.tasks if isinstance(task, Corrupt)):
            if params.recipes[variant.corruption].is_neural:
                unchecked[variant.key] = f"corruptions.{variant.corruption}"
        for detector, _, _ in step.scores:
            if not (detector.settings.is_own_code() or detector.training):  # own code is probed, in a job
                unchecked[detector.key] = f"detectors.{detector.name}"
    unchecked = {marker: name for marker, name in unchecked.items() if not (_CHECKED / marker).exists()}
    if unchecked:
        command = [sys.executable, "-m", __name__, *dict.fromkeys(unchecked.values())]
        on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}  # the cards are the jobs'
        done = subprocess.run(command, input=params.as_json(), capture_output=True, text=True, env=on_cpu, check=False)
        if done.returncode:
            raise SpoofgaugeError(
                done.stdout.strip() or done.stderr.strip() or "checking the weights ran out of memory."
            )
        for marker in unchecked:
            write_text(_CHECKED / marker, "")


def _load(params: Params, place: str) -> None:
    section, _, name = place.partition(".")
    if section == "detectors":
        params.detectors[name].open().close()
    else:
        from spoofgauge.corruptions.neural import load_codec

        for step in params.recipes[name].steps:
            if step.entry.weights:
                load_codec(step.corruption, step.entry.weights_from(step.options).fetch())


if __name__ == "__main__":
    spare_full_collections()
    given = Params.model_validate_json(sys.stdin.read())
    for argument in sys.argv[1:]:
        try:
            _load(given, argument)
        except SpoofgaugeError as error:
            print(f"{argument}: {error}")
            sys.exit(1)
