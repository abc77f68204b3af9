"""The work that a plan still lacks, in the smallest steps that a job can take."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project.goals import Goal
from spoofgauge.project.job import AnyTask, Needs, Rule
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.grids import Column, Grid
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.sharding import Shard
from spoofgauge.project.tasks.audio import Assess, Corrupt, Decode, Import
from spoofgauge.project.tasks.detectors import ImportScores, Train
from spoofgauge.project.units import Unit


@dataclass
class Step:
    rule: Rule
    needs: Needs
    tasks: list[AnyTask] = field(default_factory=list)
    # Kept apart from the tasks, so that a job loads each detector once: the detector, the clean unit and the unit.
    scores: list[tuple[PlannedDetector, Unit, Unit]] = field(default_factory=list)
    makes: list[Unit | Path] = field(default_factory=list)  # audio, or a checkpoint's folder
    uses: list[Unit | Path] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    kept_bytes: int = 0
    passing_bytes: int = 0  # of audio that is only in flight
    group: str = ""  # steps of different groups never share a job

    def absorb(self, other: "Step") -> None:
        self.needs = costs.in_turn([self.needs, other.needs])
        self.rule = other.rule if other.scores else self.rule
        self.tasks += other.tasks
        self.scores += other.scores
        self.uses += other.uses
        self.inputs += other.inputs
        self.kept_bytes += other.kept_bytes


@dataclass
class MissingWork:
    plan: Plan
    has_gpu: bool
    goal: Goal

    def __post_init__(self) -> None:
        self.faults: dict[str, str] = {}  # by detector
        self.steps: list[Step] = []
        self._costs = costs.Costs(self.has_gpu)
        self._for_training: set[Grid] = set()
        detectors = self.plan.detectors.values() if self.goal.scores_any else ()
        # Detectors that differ only in name share their work.
        self._working = list({(d.key, d.model and d.model.id): d for d in reversed(list(detectors))}.values())
        for detector in self._working:
            if detector.probed.fault and not detector.absence:
                self.faults[detector.name] = detector.probed.fault
        untrained = (d for d in self._working if d.training and d.model is None and self.goal.trains)
        for detector in {d.training: d for d in untrained}.values():
            self.steps.append(self._training(detector))
        for grid in self.plan.grids.values():
            listeners = [d for d in self.plan.listeners(grid) if d in self._working and d.name not in self.faults]
            for detector in (d for d in listeners if not isinstance(d.settings, Listening)):
                self.steps += self._imported_scores(grid, detector)
            for shard in grid.shards:
                self.steps += self._of_shard(grid, shard, [d for d in listeners if isinstance(d.settings, Listening)])

    def _of_shard(self, grid: Grid, shard: Shard, listeners: list[PlannedDetector]) -> list[Step]:
        clean = grid.unit(grid.clean, shard)
        by_corruption: dict[tuple[str, bool], list[Column]] = defaultdict(list)
        for column in grid.columns[1:]:
            by_corruption[column.variant.corruption, column.is_imported].append(column)
        steps = [step for levels in by_corruption.values() for step in self._of_levels(grid, shard, levels, listeners)]
        is_used = grid in self._for_training or any(clean in step.uses for step in steps)
        return [*self._of_levels(grid, shard, [grid.clean], listeners, is_used), *steps]

    def _of_levels(
        self, grid: Grid, shard: Shard, levels: list[Column], listeners: list[PlannedDetector], is_used: bool = False
    ) -> list[Step]:
        clean, units = grid.unit(grid.clean, shard), {column: grid.unit(column, shard) for column in levels}
        scoring = [
            self._scoring(detector, shard, clean, unit)
            for detector in listeners
            for unit in units.values()
            if self._lacks(detector, unit) and self._can_score(detector)
        ]
        unassessed = [
            unit
            for column, unit in units.items()
            if grid.split == "test" and unit.shard not in column.quality and self.goal.wants_quality(unit)
        ]
        used = {*unassessed, *(step.scores[0][2] for step in scoring)}
        unmade = {
            column: unit
            for column, unit in units.items()
            if unit.shard not in column.audio and (is_used or unit in used or self.goal.wants_audio(unit))
        }
        steps = [self._making(grid, shard, clean, unmade)] if unmade else []
        if unassessed:
            needs = self._costs.of_quality(shard, unassessed)
            tasks: list[AnyTask] = [Assess(clean=clean, units=few) for few in _few_at_once(unassessed, needs)]
            steps.append(Step("quality", needs, tasks, uses=[clean, *unassessed]))
            steps[-1].kept_bytes = len(unassessed) * costs.table_bytes(shard)
        if unmade and steps[0].passing_bytes:  # whatever uses that audio must be in the job that makes it
            whole = costs.in_turn([step.needs for step in steps + scoring])
            if whole.seconds > costs.LONGEST_JOB_S and len(levels) > 1:
                return [step for level in levels for step in self._of_levels(grid, shard, [level], listeners)]
            for step in steps[1:] + scoring:
                steps[0].absorb(step)
            return steps[:1]
        if len(steps) == 2 and not steps[0].needs.gpu:  # a card is not kept waiting for ViSQOL
            steps[0].absorb(steps.pop())
        return steps + scoring

    def _making(self, grid: Grid, shard: Shard, clean: Unit, unmade: dict[Column, Unit]) -> Step:
        first, units = next(iter(unmade)), list(unmade.values())
        step = Step("clean" if first is grid.clean else "corrupt", self._costs.of_audio(shard, units), makes=[*units])
        if first.recipe and not first.is_imported:
            step.rule = "corrupt_neural" if first.recipe.is_neural else "corrupt"
            step.needs = self._costs.of_audio(shard, units, first.recipe)
            step.tasks = [Corrupt(clean=clean, units=few) for few in _few_at_once(units, step.needs)]
            step.uses = [clean]
            step.inputs = [name for column in unmade for name in column.inputs]
        elif grid.manifest.has_source:
            task = Import if first.is_imported else Decode
            step.tasks = [task(manifest=grid.manifest.path, unit=unit) for unit in units]
        else:
            raise SpoofgaugeError(
                f"corpus {grid.corpus}: {units[0].tar} is needed, and the corpus's audio is not here to make it from. "
                "Fetch the shards with `dvc pull`, or put the corpus back."
            )
        size = len(units) * costs.audio_bytes(shard, grid.sample_rate)
        step.kept_bytes, step.passing_bytes = (size, 0) if units[0].keeps_audio else (0, size)
        return step

    def _lacks(self, detector: PlannedDetector, unit: Unit) -> bool:
        return not detector.stored_as(unit) and self.goal.wants_scores(unit, detector.folder)

    def _can_score(self, detector: PlannedDetector) -> bool:
        """One that only lacks inputs is planned, so that they are fetched."""
        if detector.absence and detector.training:
            raise SpoofgaugeError(
                f"{detector.training} is needed and missing, but some of its scores are here. Fetch it with "
                f"`dvc pull`, or delete {detector.folder} to train and score anew."
            )
        if detector.probed.is_absent:
            self.faults[detector.name] = detector.probed.fault
        return not detector.probed.is_absent

    def _scoring(self, detector: PlannedDetector, shard: Shard, clean: Unit, unit: Unit) -> Step:
        step = Step("score", self._costs.of_scoring(detector, shard), scores=[(detector, clean, unit)])
        step.uses = [clean, unit, *filter(None, [detector.training])]
        step.inputs = [] if detector.training else [*detector.inputs]
        step.group, step.kept_bytes = detector.name, costs.table_bytes(shard)
        return step

    def _imported_scores(self, grid: Grid, detector: PlannedDetector) -> Iterator[Step]:
        for column in grid.columns:
            if units := [unit for shard in grid.shards if self._lacks(detector, unit := grid.unit(column, shard))]:
                task = ImportScores(
                    detector=detector.name, folder=detector.folder, manifest=grid.manifest.path, units=units
                )
                needs = costs.of_tables(len(grid.manifest.corpus.clips))
                yield Step("score", needs, [task], inputs=detector.inputs, group=detector.name)

    def _training(self, detector: PlannedDetector) -> Step:
        assert detector.training is not None
        grids = self.plan.training_grids(detector.name)
        self._for_training.update(grids)
        train, validation = ([grid.unit(grid.clean, shard) for shard in grid.shards] for grid in grids)
        task = Train(detector=detector.name, folder=detector.training, train=train, validation=validation)
        weights_bytes = sum(Path(file).stat().st_size for file in self.plan.identities.stamps_of(detector.inputs))
        needs = self._costs.of_training(self.plan.params, detector.name, grids, weights_bytes)
        step = Step("train", needs, [task], makes=[detector.training], uses=[*train, *validation])
        step.inputs, step.kept_bytes, step.group = detector.inputs, weights_bytes, detector.name
        return step


def _few_at_once(levels: list[Unit], needs: Needs) -> list[list[Unit]]:
    """Levels that are done together share two fifths of their work, but a kill loses them all."""
    count = max(1, int(len(levels) * costs.MOST_IN_HAND_S / needs.seconds))
    return [levels[start : start + count] for start in range(0, len(levels), count)]
