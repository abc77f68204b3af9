"""Load the weights that pending jobs will use, so that a wrong file stops the run before any costly work.

It runs in a process of its own, which keeps torch out of the scheduler's, and once for each set of weights.
"""

import subprocess
import sys

from spoofgauge.detectors.kinds.huggingface import HuggingFaceSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.project.params import Params
from spoofgauge.project.plan import Plan
from spoofgauge.project.process_tuning import spare_full_collections
from spoofgauge.storage.files import key, write_text

_CHECKED = paths.STATE / "checked"


def check_weights(plan: Plan) -> None:
    unchecked = {}
    for job in plan.pending():
        settings = plan.params.detectors.get(job.detector)
        identities = [plan.identities[name] for name in job.sources]
        if job.rule == "corrupt_neural":
            unchecked[key(job.corruption, identities)] = f"corruptions.{job.corruption}"
        elif settings and (getattr(settings, "checkpoint", None) or isinstance(settings, HuggingFaceSettings)):
            unchecked[key(settings.model_dump(), identities)] = f"detectors.{job.detector}"
    unchecked = {marker: name for marker, name in unchecked.items() if not (_CHECKED / marker).exists()}
    if unchecked:
        command = [sys.executable, "-m", __name__, *unchecked.values()]
        params = plan.params.model_dump_json(exclude_unset=True)
        done = subprocess.run(command, input=params, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SpoofgaugeError(
                done.stdout.strip() or done.stderr.strip() or "checking the weights ran out of memory."
            )
        for marker in unchecked:
            write_text(_CHECKED / marker, "")


def _load(params: Params, place: str) -> None:
    section, _, name = place.partition(".")
    if section == "detectors":
        params.detectors[name].open()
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
