"""A project as it stands on this machine. Planning reads it, and changes nothing but this machine's working state."""

from collections.abc import Callable
from pathlib import Path

from spoofgauge.corpora.export import ExportCorpus
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project.identities import Identities, recipe_inputs
from spoofgauge.project.known_models import KnownModels
from spoofgauge.project.manifests import Listing
from spoofgauge.project.params import Params
from spoofgauge.project.planner.checks import check_corpora
from spoofgauge.project.planner.detectors import detector_inputs, detector_rate, plan_detector
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.steps import MissingWork
from spoofgauge.project.tasks.detectors import Probed

_PARAMS_FILE = "parameters "


def params_files_used() -> list[Path]:
    names = (name for name in Identities().remembered if name.startswith(_PARAMS_FILE))
    return [path for name in names if (path := Path(name.removeprefix(_PARAMS_FILE))).is_file()]


class Project:
    def __init__(self, params: Params, needs_detectors: bool = True, only_rate: int | None = None) -> None:
        """Without `needs_detectors`, one that cannot be found is left out: its audio can be made all the same."""
        self.params, self.identities, self.models = params, Identities(), KnownModels()
        self.listings = {
            name: Listing(name, settings, params.seed, self.identities.remembered)
            for name, settings in params.corpora.items()
        }
        self.probed: dict[str, Probed] = {}
        self._only_rate = only_rate
        self._found = self._identify(needs_detectors)

    def plan(self, estimate: bool = False) -> Plan:
        """With `estimate`, a large corpus that has not been inspected is only sampled."""
        params, identities = self.params, self.identities
        manifests = {name: each.estimate() if estimate else each.manifest() for name, each in self.listings.items()}
        check_corpora(params, manifests)
        detectors = {
            name: plan_detector(name, params, identities, manifests, self.models, self.probed.get(name))
            for name in self._found
        }
        rates = {name: detector_rate(name, params, identities) for name in self._found}
        identities.keep_digests()
        return Plan(params, identities, manifests, detectors, rates, self._only_rate)

    def probe_here(self) -> list[str]:
        """Probe outside a run. Returns the faults of the detectors that are here and fail."""
        faults = []
        for name, planned in self.plan(estimate=True).detectors.items():
            if planned.needs_probe:
                found = Probed.of(planned.settings)
                if found.behaviour:
                    self.probed[name] = found
                elif not found.is_absent:
                    faults.append(f"probing {name}: {found.fault}")
        return faults

    def missing(self, work_of: Callable[[Plan], MissingWork], estimate: bool = False) -> MissingWork:
        """Whatever that work needs is then here, or its absence is an error."""
        while True:
            work = work_of(self.plan(estimate))
            absent = {name for step in work.steps for name in step.inputs} & self.identities.absent.keys()
            if not absent:
                return work
            self.identities.require(absent)  # which may bring other content than was remembered, and so other keys

    def save(self, plan: Plan, params_file: Path | None) -> None:
        if params_file:
            self.identities.remembered[f"{_PARAMS_FILE}{params_file}"] = ""
        for manifest in plan.manifests.values():
            manifest.save()
        for detector in plan.detectors.values():
            if detector.model and (detector.training or detector.probed.behaviour):
                self.models.note(detector.key, detector.model)
            if detector.model and detector.model.behaviour and (detector.probed.behaviour or detector.absence):
                self.models.note_for_inputs(detector.key, detector.inputs, detector.model)
        self.identities.save()
        self.models.save()

    def _identify(self, needs_detectors: bool) -> list[str]:
        """Find every missing input at once, before the audio is read. Returns the detectors that were found."""
        params, faults, found = self.params, [], []
        for corpus in params.tested_corpora:
            for recipe in () if isinstance(params.corpora[corpus], ExportCorpus) else params.recipes_of(corpus):
                try:
                    list(map(self.identities.of, recipe_inputs(recipe)))
                except SpoofgaugeError as error:
                    faults.append(str(error))
        for name in params.detectors:
            try:
                list(map(self.identities.of, detector_inputs(name, params, self.identities)))
                found.append(name)
            except SpoofgaugeError as error:
                faults += [f"detectors.{name}: {error}"] * needs_detectors
        self.identities.keep_digests()
        if faults:
            raise SpoofgaugeError("\n".join(dict.fromkeys(faults)))
        return found
