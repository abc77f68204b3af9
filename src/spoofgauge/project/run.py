"""A run: rounds of jobs, each planned from what the last one found out."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from filelock import BaseFileLock

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.project import inspections, paths
from spoofgauge.project.goals import Goal, Shards
from spoofgauge.project.job import PLANNED_PARAMS, Job
from spoofgauge.project.lock import ON_CLUSTER, take_lock
from spoofgauge.project.machine import Machine
from spoofgauge.project.outlook import Outlook, is_quick
from spoofgauge.project.params import Params
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.packing import pack
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.project import Project
from spoofgauge.project.planner.report import report_job, report_needs
from spoofgauge.project.planner.search_steps import MissingSearch
from spoofgauge.project.planner.steps import MissingWork, Step
from spoofgauge.project.preflight import check_weights
from spoofgauge.project.results_folder import ResultsFolder
from spoofgauge.project.tasks.audio import Inspect
from spoofgauge.project.tasks.detectors import Probe
from spoofgauge.project.upgrade.steps import conversions
from spoofgauge.report.summary import print_summary
from spoofgauge.storage.files import remove, remove_partial_files, write_text


class Run:
    """Making one checks the parameters, the corpora and the weights. It changes the project only once it starts."""

    def __init__(
        self,
        params: Params,
        goal: Goal,
        machine: Machine | None = None,
        params_file: Path | None = None,
        only_rate: int | None = None,
    ) -> None:
        self.params, self.goal, self.machine, self._params_file = params, goal, machine or Machine(), params_file
        self.folder = paths.RUNS / uuid.uuid4().hex[:12]
        if goal.reports:
            ResultsFolder(params).refuse_clashes()
        self.project = Project(params, goal.scores_any, only_rate)
        self.outlook = self._outlook()

    def foresee(self) -> None:
        """For a dry run. A detector that fails here may still work on a cluster's node."""
        for fault in self.project.probe_here() if self.goal.scores_any else ():
            say(f"The estimate may leave out a detector that failed here, {fault}")
        if self.project.probed:
            self.outlook = self._outlook()
        self.announce()

    def announce(self) -> None:
        self.outlook.refuse_too_large()
        say(str(self.outlook))

    def start(self) -> None:
        """For a caller that holds the lock."""
        if any(paths.RUNS.glob("*")):  # a run that did not end well
            for top in (paths.MANIFESTS, paths.SHARDS, paths.QUALITY, paths.CHECKPOINTS, paths.SCORES, paths.STATE):
                for folder in list(top.glob("**/")):
                    remove_partial_files(folder)
        remove(paths.RUNS)
        inspections.merge_parts()
        write_text(self.folder / PLANNED_PARAMS, self.params.as_json())
        if self.machine.is_cluster:
            (self.folder / ON_CLUSTER).touch()

    def rounds(self) -> Iterator[list[Job]]:
        """The caller does each round's jobs before it asks for the next."""
        project = self.project
        probes = self._probes(project.plan(estimate=True))
        yield self._packed([*self._inspections(), *probes.values()])
        project.probed = {name: Probe(detector=name).outcome(self.folder) for name in probes}
        plan = project.plan()
        if old_work := conversions(project, plan):
            project.save(project.plan(), self._params_file)
            yield self._packed(old_work)
        work = project.missing(self._work)
        self._say_absences(work.plan)
        project.save(work.plan, self._params_file)
        for folder in (paths.SHARDS, paths.QUALITY, paths.CHECKPOINTS, paths.SCORES):
            folder.mkdir(parents=True, exist_ok=True)  # DVC wants every declared output
        yield self._packed(work.steps)
        if work.faults:
            raise SpoofgaugeError(self.failures([f"probing {name}: {fault}" for name, fault in work.faults.items()]))
        self.plan = project.plan() if work.steps else work.plan
        for rule in ("search", "transfer") if self.params.search and self.goal.scores_any else ():
            search = project.missing(self._search)
            self.plan = search.plan
            if not search.steps:
                break
            yield self._packed([step for step in search.steps if step.rule == rule and step.tasks])
        project.save(self.plan, self._params_file)
        if self.goal.reports:
            job, fingerprint = report_job(self.plan)
            yield [] if ResultsFolder(self.params).is_current(fingerprint) else [job]

    def do_all_here(self, while_quick: bool = False, lock: BaseFileLock | None = None) -> bool:
        """Do the jobs one after another, in this process. With `while_quick`, give up at a round that is not."""
        self.outlook.refuse_too_large()
        with nullcontext() if lock else take_lock():
            self.start()
            for jobs in self.rounds():
                if while_quick and not is_quick(jobs):
                    return False
                self._do_here(jobs)
            self.finish()
        return True

    def _do_here(self, jobs: list[Job]) -> None:
        failed: set[tuple[str, int]] = set()
        for job in jobs:
            has_card = job.needs.gpu and self.machine.cards > 0
            if failed & set(job.after) or not job.run(self.params, self.folder, job.needs.threads, has_card):
                failed.add((job.rule, job.number))
        if failed:
            raise SpoofgaugeError(self.failures())

    def failures(self, others: Sequence[str] = ()) -> str:
        of_jobs = (line for file in self.folder.glob("*.failed") for line in file.read_text().split("\0"))
        messages = sorted([*others, *of_jobs])
        # One fault usually fails many jobs. Each message starts with the job's name.
        causes = {message.partition(": ")[2]: message for message in reversed(messages)}
        kept = (
            f"the run is incomplete, and {self.params.results} is as it was. Finished work is kept; run again to go on."
        )
        return "\n  ".join([kept, *sorted(causes.values())])

    def finish(self) -> None:
        remove(paths.AUDIO_IN_FLIGHT)
        remove(self.folder)
        if self.goal.reports:
            print_summary(self.params.results_folder)
        elif isinstance(self.goal, Shards) and not self.params.detectors:
            say("The audio and its quality are stored. For results, add `detectors` to the parameters.")

    def _work(self, plan: Plan) -> MissingWork:
        return MissingWork(plan, self.machine.cards > 0, self.goal)

    def _search(self, plan: Plan) -> MissingWork:
        return MissingSearch(plan, self.machine.cards > 0, self.goal)

    def _outlook(self) -> Outlook:
        plan = self.project.plan(estimate=True)
        first = [*self._inspections(), *self._probes(plan).values()]
        if old_work := conversions(self.project, plan):
            return Outlook([*first, *old_work], self._packed([*first, *old_work]), self.machine, is_upgrade=True)
        work = self.project.missing(self._work, estimate=True)
        check_weights(work)
        steps = [*first, *work.steps, *self._search(work.plan).steps]
        if self.goal.reports:
            steps.append(Step("report", report_needs(work.plan)))
        return Outlook(steps, self._packed(steps), self.machine)

    def _inspections(self) -> Iterator[Step]:
        for listing in self.project.listings.values():
            files = listing.uninspected()
            for first in range(0, len(files), inspections.SAVED_EVERY):
                task = Inspect(files=files[first : first + inspections.SAVED_EVERY], channel=listing.settings.channel)
                yield Step("inspect", costs.of_inspection(len(task.files)), [task])

    def _probes(self, plan: Plan) -> dict[str, Step]:
        return {
            name: Step("probe", costs.of_probing(detector, self.machine.cards > 0), [Probe(detector=name)], group=name)
            for name, detector in plan.detectors.items()
            if self.goal.scores_any and detector.needs_probe
        }

    def _packed(self, steps: list[Step]) -> list[Job]:
        return pack(steps, self.machine, self.project.identities)

    def _say_absences(self, plan: Plan) -> None:
        for name, detector in plan.detectors.items():
            if self.goal.scores_any and detector.absence:
                say(f"Detector {name} is not on this machine, so its stored scores are used: {detector.absence}")
