"""Whether results are those of the project as it stands. A run that fails leaves the earlier ones in place."""

import json
from contextlib import suppress

from spoofgauge.detectors.probes import probe
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError
from spoofgauge.project.params import Params
from spoofgauge.project.planner.project import Project
from spoofgauge.project.planner.report import shown_identities
from spoofgauge.project.tasks.detectors import Probed
from spoofgauge.study.privacy import public_settings, public_text
from spoofgauge.study.results import Record


def changed_since(record: Record, params: Params) -> list[str]:
    """The sections of the parameters that differ from the record's, or else the inputs, such as `model mine`."""
    settings = public_settings(json.loads(params.as_json()))
    if sections := [name for name in settings | record.params if settings.get(name) != record.params.get(name)]:
        return sections
    project = Project(params)
    for name, planned in project.plan(estimate=True).detectors.items():
        if planned.settings.is_own_code() and not planned.absence:  # only its scores show new weights
            try:
                with suppress(DetectorAbsent), planned.settings.open() as detector:
                    project.probed[name] = Probed(behaviour=probe(detector))
            except SpoofgaugeError as error:
                raise SpoofgaugeError(f"probing {name}: {error}") from None
    now = {(public_text(name), found) for name, found in shown_identities(project.plan(estimate=True)).items()}
    return sorted({name for name, _ in now ^ set(record.identities)})
