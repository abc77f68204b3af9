"""Whether results are those of the project as it stands. A run that fails leaves the earlier ones in place."""

import json

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project.params import Params
from spoofgauge.project.planner.project import Project
from spoofgauge.project.planner.report import shown_identities
from spoofgauge.study.privacy import public_settings, public_text
from spoofgauge.study.results import Record


def changed_since(record: Record, params: Params) -> list[str]:
    """The sections of the parameters that differ from the record's, or else the inputs, such as `model mine`."""
    settings = public_settings(json.loads(params.as_json()))
    if sections := [name for name in settings | record.params if settings.get(name) != record.params.get(name)]:
        return sections
    project = Project(params)
    if faults := project.probe_here():
        raise SpoofgaugeError("\n".join(faults))
    now = {(public_text(name), found) for name, found in shown_identities(project.plan(estimate=True)).items()}
    return sorted({name for name, _ in now ^ set(record.identities)})
